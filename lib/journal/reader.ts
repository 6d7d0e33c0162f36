import { once } from 'node:events'
import type { Transform } from 'node:stream'
import { crc32 } from 'node:zlib'
import ndjson from 'ndjson'
import { blocksOf, openToRead } from '../store/file-lines.ts'
import { listDays } from '../store/files.ts'
import { Checkpoint } from './checkpoint.ts'
import type { Entry } from './entries.ts'
import { asEntry, JOURNAL_FILES, journalPath } from './format.ts'
import { emptyDay, gapsOf, type DayRecord, type Progress } from './progress.ts'
import type { Projection, Projections } from './projection.ts'

/** Brings empty projections up to date, from the checkpoint if it fits. It writes nothing, so a bridge may be running. */
export async function replayJournal(folder: string, projections: Projections): Promise<{ gaps: number[] }> {
  const days = await listDays(folder, JOURNAL_FILES)
  const restored = await new Checkpoint(folder, projections).restore(days, Infinity, false)
  return { gaps: gapsOf(await replayRest(folder, days, Object.values(projections), restored)) }
}

/** Feeds the projections what follows `progress` in the files of `days`, but of the newest only up to `newestBytes`. */
export async function replayRest(
  folder: string,
  days: string[],
  projections: Projection[],
  progress: Progress = { lastN: 0, endsDamaged: false, days: [] },
  newestBytes = Infinity,
): Promise<Progress> {
  const visit = (entry: Entry | undefined, { day, gaps }: DayRecord): void => {
    const reportGap = (n: number): void => {
      gaps.push(n)
      for (const projection of projections) projection.gap?.()
    }
    const followsDamage = progress.endsDamaged
    progress.endsDamaged = !entry
    if (!entry) return
    if (progress.lastN > 0 && entry.n !== progress.lastN + 1) reportGap(progress.lastN + 1)
    // Retention decides where the numbers begin, so only the damage itself shows that a first line is missing.
    if (progress.lastN === 0 && followsDamage && entry.n > 1) reportGap(entry.n - 1)
    progress.lastN = entry.n
    try {
      for (const projection of projections) projection.apply(entry, day)
    } catch {
      // Valid JSON that makes no sense here is as good as a missing line.
      reportGap(entry.n)
    }
  }
  const unfinished = progress.days.slice(-1)
  const unread = days.slice(progress.days.length).map(emptyDay)
  progress.days.push(...unread)
  for (const record of [...unfinished, ...unread]) {
    const end = record.day === days.at(-1) ? newestBytes : Infinity
    await readDay(journalPath(folder, record.day), record, end, (entry) => visit(entry, record))
  }
  return progress
}

/** Reads on from where `record` ends, and adds to it what was read. */
async function readDay(
  path: string,
  record: DayRecord,
  end: number,
  visit: (entry: Entry | undefined) => void,
): Promise<void> {
  const file = await openToRead(path)
  if (!file) return
  const values: unknown[] = []
  // Not in a `pipeline`, which waits for a `close` event that ndjson's stream never emits.
  const parser = lineParser().on('data', ({ value }: { value: unknown }) => values.push(value))
  const visitParsed = (): void => values.splice(0).forEach((value) => visit(asEntry(value, path)))
  try {
    for await (const block of blocksOf(file, record.bytes, end)) {
      record.bytes += block.length
      record.checksum = crc32(block, record.checksum)
      record.signature = undefined
      await new Promise((resolve) => parser.write(block, resolve))
      visitParsed()
    }
    await once(parser.end(), 'end')
    visitParsed()
  } finally {
    await file.close()
  }
}

/**
 * Gives `{ value }` for each line that is not blank, with no value for a damaged one. Left to itself, ndjson would drop
 * such a line unseen, take a `null` line for the end, and lose the line after a byte-order mark.
 */
function lineParser(): Transform {
  const parser = ndjson.parse({ strict: false }) as unknown as Transform & { mapper(line: string): unknown }
  const parse = parser.mapper.bind(parser)
  parser.mapper = (line) => (line.trim() ? { value: parse(line.trim()) } : undefined)
  return parser
}
