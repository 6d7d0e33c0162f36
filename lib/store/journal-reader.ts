import { createReadStream } from 'node:fs'
import { open } from 'node:fs/promises'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import ndjson from 'ndjson'
import { StoredDataError } from './errors.ts'
import { dayPath, listDays, unlessMissing, type DayFiles } from './files.ts'

export const JOURNAL_FILES: DayFiles = { prefix: 'queue-', suffix: '.jsonl' }
export const JOURNAL_VERSION = 1

const CHUNK_BYTES = 1024 * 1024

/** What every line of the journal carries. */
export interface Entry {
  v: number
  n: number
  at: string
  /** The next line belongs to the same write, and this one counts only together with it. */
  more?: true
}

/** State that is built from the journal alone, line by line, in the same way at start and while running. */
export interface Projection {
  /** Throws if the line cannot follow those before it. */
  apply(entry: Entry, day: string): void
  /** Lines are missing at this point. */
  gap(): void
  /** The oldest day whose file holds something unfinished. */
  oldestDay(): string | undefined
}

export interface Replay {
  lastN: number
  lastDay?: string
  /** The running numbers at which lines are missing or unreadable. */
  gaps: number[]
  endsDamaged: boolean
}

export function asEntry(value: unknown, path: string): Entry | undefined {
  const { v, n, at } = (value ?? {}) as Partial<Entry>
  if (typeof v === 'number' && v > JOURNAL_VERSION) throw new StoredDataError('NEWER_FORMAT', path)
  const isDated = typeof at === 'string' && !Number.isNaN(Date.parse(at))
  return v === JOURNAL_VERSION && Number.isSafeInteger(n) && isDated ? (value as Entry) : undefined
}

/**
 * Feeds the whole journal to the projections, but of the newest file only the first `newestBytes`. It writes nothing,
 * so it is safe beside a running bridge.
 */
export async function replayJournal(
  folder: string,
  projections: Projection[],
  newestBytes = Infinity,
): Promise<Replay> {
  const replay: Replay = { lastN: 0, gaps: [], endsDamaged: false }
  const reportGap = (n: number): void => {
    replay.gaps.push(n)
    for (const projection of projections) projection.gap()
  }
  const visit = (entry: Entry | undefined, day: string): void => {
    const followsDamage = replay.endsDamaged
    replay.endsDamaged = !entry
    if (!entry) return
    if (replay.lastN > 0 && entry.n !== replay.lastN + 1) reportGap(replay.lastN + 1)
    // Retention decides where the numbers begin, so only the damage itself shows that a first line is missing.
    if (replay.lastN === 0 && followsDamage && entry.n > 1) reportGap(entry.n - 1)
    replay.lastN = entry.n
    try {
      for (const projection of projections) projection.apply(entry, day)
    } catch {
      // Valid JSON that makes no sense here is as good as a missing line.
      reportGap(entry.n)
    }
  }
  const days = await listDays(folder, JOURNAL_FILES)
  replay.lastDay = days.at(-1)
  for (const day of days) {
    const bytes = day === replay.lastDay ? newestBytes : Infinity
    if (bytes > 0) await readDay(dayPath(folder, JOURNAL_FILES, day), '', (entry) => visit(entry, day), bytes)
  }
  return replay
}

/** The lines that contain `needle`, oldest first. Other lines are not parsed, which keeps this quick. */
export async function searchJournal(folder: string, needle: string): Promise<Entry[]> {
  const found: Entry[] = []
  const sought = Buffer.from(needle)
  // One for all files: fresh buffers by the megabyte would set off collections of DSH's whole heap.
  const chunk = Buffer.alloc(CHUNK_BYTES + sought.length)
  for (const day of await listDays(folder, JOURNAL_FILES)) {
    const path = dayPath(folder, JOURNAL_FILES, day)
    if (await unlessMissing(mentions(path, sought, chunk)))
      await readDay(path, needle, (entry) => entry && found.push(entry))
  }
  return found
}

/** Looking through bytes is much quicker than decoding them, and most days do not have what is sought. */
async function mentions(path: string, needle: Buffer, chunk: Buffer): Promise<boolean> {
  const file = await open(path)
  try {
    // The chunks overlap, so that a needle cannot hide across two.
    for (let position = 0; ; position += chunk.length - needle.length) {
      const { bytesRead } = await file.read({ buffer: chunk, position })
      if (chunk.subarray(0, bytesRead).includes(needle)) return true
      if (bytesRead < chunk.length) return false
    }
  } finally {
    await file.close()
  }
}

type RowParser = ReturnType<typeof ndjson.parse> & { mapper(row: string): unknown }

async function readDay(
  path: string,
  needle: string,
  visit: (entry: Entry | undefined) => unknown,
  bytes = Infinity,
): Promise<void> {
  const options = { strict: false, decodeStrings: false }
  const parser = Object.assign(ndjson.parse(options) as RowParser, { matcher: '\n' })
  const parseRow = parser.mapper.bind(parser)
  // Left to itself, ndjson hides bad rows and stops at `null`.
  parser.mapper = (row) => {
    const line = row.trim()
    if (line && line.includes(needle)) visit(asEntry(parseRow(line), path))
  }
  const text = Readable.from(decode(createReadStream(path, { end: bytes - 1 })))
  // Retention may remove a file between the listing and the read.
  await unlessMissing(pipeline(text, parser.resume()))
}

/** On Chinese text this is several times quicker than the decoder that ndjson would use. */
async function* decode(chunks: AsyncIterable<Buffer>): AsyncIterable<string> {
  const decoder = new TextDecoder()
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true })
}
