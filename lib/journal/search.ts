import { findLinesBackward } from '../store/file-lines.ts'
import { listDays } from '../store/files.ts'
import type { Entry } from './entries.ts'
import { JOURNAL_FILES, journalPath, parseLine } from './format.ts'

const FULL_WIDTH_OFFSET = 0xfee0

export interface SearchOptions {
  /** Only entries whose running number is lower. A page's last `n` gives the next page. */
  before?: number
  /** The needle is words as a person types them: each must be in the line, in any letter case and width. */
  typed?: boolean
  signal?: AbortSignal
}

/**
 * The entries whose line contains `needle`, newest first. It reads a block at a time and only as far as the caller
 * iterates. A match may lie in any field, so the caller checks the one that it means.
 */
export async function* searchNewestFirst(
  folder: string,
  needle = '',
  { before = Infinity, typed = false, signal }: SearchOptions = {},
): AsyncGenerator<Entry> {
  const contains = typed ? containsTyped(needle) : (bytes: Buffer) => bytes.includes(needle)
  const test = (bytes: Buffer): boolean => {
    signal?.throwIfAborted()
    return (before === Infinity || firstNumber(bytes) < before) && contains(bytes)
  }
  const days = await listDays(folder, JOURNAL_FILES)
  for (let day = days.pop(); day; day = days.pop()) {
    const earlier = days.at(-1)
    if (earlier && before < Infinity && (await lastNumber(journalPath(folder, earlier))) >= before) continue
    const path = journalPath(folder, day)
    for await (const line of findLinesBackward(path, test)) {
      const entry = parseLine(line, path)
      if (entry && entry.n < before) yield entry
    }
  }
}

/** The running number that some lines begin with, or 0 if it is not where the writer puts it. */
function firstNumber(bytes: Buffer): number {
  return Number(/^\{"v":\d+,"n":(\d+),/.exec(bytes.toString('latin1', 0, 40))?.[1] ?? 0)
}

async function lastNumber(path: string): Promise<number> {
  for await (const line of findLinesBackward(path, () => true)) return parseLine(line, path)?.n ?? 0
  return 0
}

/** Matches a text within a JSON string, in UTF-8 bytes that are read as Latin-1, which is many times quicker. */
export function patternOf(text: string): string {
  return Buffer.from(JSON.stringify(text).slice(1, -1)).toString('hex').replace(/../g, '\\x$&')
}

function containsTyped(words: string): (bytes: Buffer) => boolean {
  const widen = (text: string): string =>
    text.replace(/[!-~]/g, (ascii) => String.fromCharCode(ascii.charCodeAt(0) + FULL_WIDTH_OFFSET))
  const groupOf = (character: string): string => {
    const plain = character.normalize('NFKC')
    const cases = [character, plain.toLowerCase(), plain.toUpperCase()]
    return `(?:${[...new Set([...cases, ...cases.map(widen)])].map(patternOf).join('|')})`
  }
  const patterns = words.split(/\s+/).map((word) => new RegExp(Array.from(word, groupOf).join('')))
  return (bytes) => {
    const text = bytes.toString('latin1')
    return patterns.every((pattern) => pattern.test(text))
  }
}
