/** Pages of all the messages that the journal holds. Each reads back only as far as it must. */
import { isMessageEntry, type MessageEntry } from '../journal/entries.ts'
import { JOURNAL_FILES, journalPath, parseLine } from '../journal/format.ts'
import type { MessageRecord } from '../journal/records.ts'
import { patternOf, searchNewestFirst } from '../journal/search.ts'
import { Ledger } from '../queue/ledger.ts'
import { findLinesBackward } from '../store/file-lines.ts'
import { listDays } from '../store/files.ts'
import { isCommand, rowOf, type Row } from './row.ts'

const PAGE_ROWS = 20
/** A shorter word is more likely a figure in a message than the ending of an id. */
const SHORTEST_ID_ENDING = 6

export interface Query {
  /** All of them must be in the message, in the names of its files, or in its answer. An id's ending will do too. */
  words?: string
  from?: string
  /** A word that begins with a slash finds commands even without this. */
  withCommands?: boolean
  /** The `next` of the page before. */
  before?: number
}

export interface Page {
  /** Newest first. */
  rows: Row[]
  /** Absent on the last page. */
  next?: number
}

/** Given `among`, only those messages are looked at. */
export async function readHistory(folder: string, query: Query, among?: string[]): Promise<Page> {
  const { from, before = Infinity } = query
  const words = fold(query.words ?? '')
    .split(/\s+/)
    .filter(Boolean)
  const withCommands = query.withCommands === true || words.some((word) => word.startsWith('/'))
  const isWanted = (entry: MessageEntry): boolean => {
    if (entry.state !== 'received') return words.length > 0 && isTo(entry, from) && hasWords(entry, words)
    const isListed = withCommands || among !== undefined || !isCommand(entry) || isIdOf(entry, words)
    return isListed && (!from || entry.from === from) && hasWords(entry, words)
  }
  const needle = words.join(' ') || (from ? `"from":${JSON.stringify(from)}` : '"state":"received"')
  const entries = among
    ? await entriesOf(folder, among)
    : searchNewestFirst(folder, needle, { before, typed: words.length > 0 })

  const ids = new Set<string>()
  let next: number | undefined
  for await (const entry of entries) {
    if (entry.n >= before || !isMessageEntry(entry) || ids.has(entry.id) || !isWanted(entry)) continue
    if (ids.size === PAGE_ROWS) {
      next = entry.n + 1
      break
    }
    ids.add(entry.id)
  }
  const rows = await turnsOf(folder, ids)
  return { rows: rows.filter((row) => !from || row.from === from), next }
}

function fold(text: string): string {
  return text.normalize('NFKC').toLowerCase()
}

function isTo({ out }: MessageEntry, person: string | undefined): boolean {
  return !person || !out || out.some(({ to }) => to === person)
}

function isIdOf({ id }: MessageEntry, [word = '', other]: string[]): boolean {
  return !other && word.length >= SHORTEST_ID_ENDING && id.toLowerCase().endsWith(word)
}

function hasWords(entry: MessageEntry, words: string[]): boolean {
  const answers = entry.out?.filter(({ kind }) => kind === 'answer') ?? []
  const texts = [
    entry.state === 'received' ? entry.text : '',
    ...(entry.state === 'queued' ? (entry.extras?.files ?? []).map(({ name }) => name) : []),
    ...answers.map(({ text, file }) => text ?? file?.name),
  ]
  const all = words.length > 0 ? fold(texts.join('\n')) : ''
  return words.every((word) => all.includes(word)) || (entry.state === 'received' && isIdOf(entry, words))
}

/** The changes of state of these messages and of those that shared their turns, back to the earliest arrival. */
async function entriesOf(folder: string, ids: string[]): Promise<MessageEntry[]> {
  const entries: MessageEntry[] = []
  const awaited = new Set(ids)
  const pattern = new RegExp(`"(?:id|with|joins)":"(?:${ids.map(patternOf).join('|')})"`)
  for (const day of ids.length > 0 ? (await listDays(folder, JOURNAL_FILES)).reverse() : []) {
    const path = journalPath(folder, day)
    for await (const line of findLinesBackward(path, (bytes) => pattern.test(bytes.toString('latin1')))) {
      const entry = parseLine(line, path)
      if (!entry || !isMessageEntry(entry)) continue
      entries.push(entry)
      if (entry.state === 'received') awaited.delete(entry.id)
      if (awaited.size === 0) return entries
    }
  }
  return entries
}

/** These messages and the rest of their turns, newest first: a caption is found with its photo. */
async function turnsOf(folder: string, ids: Set<string>): Promise<Row[]> {
  const entries = await entriesOf(folder, [...ids])
  const rows = rowsFrom(entries)
  const related = new Set([...ids, ...entries.map(({ id }) => id), ...rows.map(({ lead }) => lead)])
  return related.size === ids.size ? rows : rowsFrom(await entriesOf(folder, [...related]))
}

/** Both are newest first. */
function rowsFrom(entries: MessageEntry[]): Row[] {
  const ledger = new Ledger()
  const records: MessageRecord[] = []
  for (const entry of entries.toReversed()) {
    try {
      // The journal may be damaged in between, and an ending is believed all the same.
      ledger.gap()
      ledger.apply(entry, '')
      const arrived = entry.state === 'received' && ledger.open.get(entry.id)
      if (arrived) records.unshift(arrived)
    } catch {
      // A line that makes no sense is as good as a missing one.
    }
  }
  return records.map(rowOf)
}
