import { forEachPaced, piecesOf } from './paced.ts'

export interface Mention {
  /** One path, or several if the text does not tell them apart. */
  paths: string[]
  /** How many of the folders above the text leaves out, where it is most exact. */
  omitted: number
}

/** One way of writing a file's path: its name, with none, some or all of the folders above it. */
interface Spelling {
  path: string
  written: string
  /** How many of the folders above are left out. */
  omitted: number
}

interface Index {
  /** By how they are written, in lower case. */
  spellings: Map<string, Spelling[]>
  /** For each last character, the lengths of the spellings that end in it, longest first. */
  lengths: Map<string, number[]>
}

interface Hit {
  start: number
  written: string
}

// Chinese and Japanese put no spaces around a name, so their letters do not count as a continuation of it.
const LETTER = String.raw`[[\p{L}\p{N}\p{M}]--[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{No}\uFE0F\u20E3]]`
const CONTINUES_BEFORE = new RegExp(String.raw`(?:${LETTER}|${LETTER}\.|[\p{L}\p{N}][_\-]|/)$`, 'v')
const CONTINUES_AFTER = new RegExp(String.raw`^(?:[._\-]?${LETTER}|[_\/][\p{L}\p{N}])`, 'v')
const LIST_NUMBER = /(?:^|\s)\d{1,3}\.$/
/** What may stand for the folders that a path leaves out. */
const ABBREVIATION = /(?:(?<![./])\.|\.{3}|[~…]|sandbox:|file:)\/$/

/** Undoes the escapes of a URL, and leaves any other `%` alone. */
export function decodePercents(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString())
}

/**
 * One form for the ways of writing a path, applied to the text and to the paths alike. A backslash before `_` or
 * a bracket may be a separator or a Markdown escape, so no separator is kept there.
 */
function canonical(text: string): string {
  return decodePercents(text)
    .normalize()
    .replace(/[\\/]+/g, '/')
    .replace(/\/(?=[_*()[\] ])/g, '')
}

/** Keeps every position, which `toLowerCase` on the whole text does not. */
const foldCase = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase())

/** `a/b/c` gives `a/b/c`, `b/c` and `c`. */
function endingsOf(path: string): string[] {
  return path.split(/[\\/]/).map((_, i, segments) => segments.slice(i).join('/'))
}

function startsName(text: string, start: number): boolean {
  const before = text.slice(Math.max(0, start - 10), start)
  return !CONTINUES_BEFORE.test(before) || LIST_NUMBER.test(before) || ABBREVIATION.test(before)
}

/** Scans once, looking up only the lengths of the spellings that end in the character at hand. */
function findHits(text: string, { spellings, lengths }: Index, leads: string[]): Hit[] {
  const folded = foldCase(text)
  const follows = (lead: string, start: number): boolean =>
    folded.endsWith(lead, start) && startsName(folded, start - lead.length)
  const namesFile = (start: number, end: number): boolean => {
    const found = start >= 0 ? spellings.get(folded.slice(start, end)) : undefined
    if (!found) return false
    return startsName(folded, start) || (found[0]?.omitted === 0 && leads.some((lead) => follows(lead, start)))
  }

  const hits: Hit[] = []
  for (let end = 1; end <= text.length; end++) {
    const candidates = lengths.get(folded.charAt(end - 1))
    if (!candidates || CONTINUES_AFTER.test(folded.slice(end, end + 3))) continue
    const length = candidates.find((each) => namesFile(end - each, end))
    if (length === undefined) continue
    const start = end - length
    // `report` is not mentioned by `report (1).pdf`.
    while ((hits.at(-1)?.start ?? -1) >= start) hits.pop()
    hits.push({ start, written: text.slice(start, end) })
  }
  return hits
}

/** Of the files that some words could mean: those in the same letter case, and then those nearest the top. */
function likeliest(candidates: Spelling[], written: string): Spelling[] {
  const exact = candidates.filter((each) => each.written === written)
  const pool = exact.length > 0 ? exact : candidates
  const least = pool.reduce((min, each) => Math.min(min, each.omitted), Infinity)
  return pool.filter((each) => each.omitted === least)
}

async function indexOf(paths: string[]): Promise<Index> {
  const index: Index = { spellings: new Map(), lengths: new Map() }
  await forEachPaced(paths, (path) => {
    for (const [omitted, ending] of endingsOf(path).entries()) {
      const written = canonical(ending)
      const key = foldCase(written)
      const alike = index.spellings.get(key) ?? []
      alike.push({ path, written, omitted })
      index.spellings.set(key, alike)
      const lengths = index.lengths.get(key.slice(-1)) ?? []
      if (!lengths.includes(key.length))
        index.lengths.set(
          key.slice(-1),
          [...lengths, key.length].sort((a, b) => b - a),
        )
    }
  })
  return index
}

/**
 * The files that a text mentions, in order of first mention. `paths` are relative to one folder, and `roots` are
 * that folder's absolute paths.
 */
export async function findMentions(text: string, paths: string[], roots: string[]): Promise<Mention[]> {
  if (paths.length === 0) return []
  const index = await indexOf(paths)
  const leads = roots.flatMap(endingsOf).map((ending) => foldCase(canonical(`${ending}/`)))
  const found = new Map<string, Spelling[]>()
  // In `[a.pdf](new/a.pdf)` the bare name means the file that the path spells out, not another `a.pdf`.
  const spelledOut = new Set<string>()
  await forEachPaced(piecesOf(text), (piece) => {
    for (const { written } of findHits(canonical(piece), index, leads)) {
      if (found.has(written)) continue
      const candidates = index.spellings.get(foldCase(written)) ?? []
      found.set(written, candidates)
      if (written.includes('/')) for (const { path } of likeliest(candidates, written)) spelledOut.add(path)
    }
  })

  const mentions = new Map<string, Mention>()
  await forEachPaced(found, ([written, candidates]) => {
    const known = candidates.filter((each) => spelledOut.has(each.path) && each.written === written)
    const meant = likeliest(known.length > 0 ? known : candidates, written)
    const group = meant.map((each) => each.path)
    const id = group.join('\0')
    mentions.set(id, { paths: group, omitted: Math.min(meant[0]?.omitted ?? 0, mentions.get(id)?.omitted ?? Infinity) })
  })
  return [...mentions.values()]
}
