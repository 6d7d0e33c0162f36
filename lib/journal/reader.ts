import { StoredDataError } from '../store/errors.ts'
import { JOURNAL_VERSION, type Entry } from './entries.ts'
import type { Projections } from './projection.ts'
import { readLines } from './file-lines.ts'
import { dayPath, listDays, unlessMissing, type DayFiles } from '../store/files.ts'

export const JOURNAL_FILES: DayFiles = { prefix: 'queue-', suffix: '.jsonl' }

export interface Replay {
  lastN: number
  lastDay?: string
  /** The running numbers at which lines are missing or unreadable. */
  gaps: number[]
  endsDamaged: boolean
}

/** Gives nothing for a damaged line. Trimming also takes off a CR and a byte-order mark. */
export function parseLine(line: string, path: string): Entry | undefined {
  try {
    return asEntry(JSON.parse(line.trim()), path)
  } catch (error) {
    if (error instanceof SyntaxError) return undefined
    throw error
  }
}

function asEntry(value: unknown, path: string): Entry | undefined {
  const { v, n, at } = (value ?? {}) as Partial<Entry>
  if (typeof v === 'number' && v > JOURNAL_VERSION) throw new StoredDataError('NEWER_FORMAT', path)
  const isDated = typeof at === 'string' && !Number.isNaN(Date.parse(at))
  return v === JOURNAL_VERSION && Number.isSafeInteger(n) && isDated ? (value as Entry) : undefined
}

/**
 * Feeds the whole journal to the projections, but of the newest file only the first `newestBytes`. It writes nothing,
 * so it is safe beside a running bridge.
 */
export async function replayJournal(folder: string, named: Projections, newestBytes = Infinity): Promise<Replay> {
  const projections = Object.values(named)
  const replay: Replay = { lastN: 0, gaps: [], endsDamaged: false }
  const reportGap = (n: number): void => {
    replay.gaps.push(n)
    for (const projection of projections) projection.gap?.()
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
    await readDay(dayPath(folder, JOURNAL_FILES, day), '', (entry) => visit(entry, day), bytes)
  }
  return replay
}

/** The lines that contain `needle`, oldest first. Other lines are not parsed, which keeps this quick. */
export async function searchJournal(folder: string, needle: string): Promise<Entry[]> {
  const found: Entry[] = []
  for (const day of await listDays(folder, JOURNAL_FILES)) {
    await readDay(dayPath(folder, JOURNAL_FILES, day), needle, (entry) => entry && found.push(entry))
  }
  return found
}

async function readDay(
  path: string,
  needle: string,
  visit: (entry: Entry | undefined) => unknown,
  bytes = Infinity,
): Promise<void> {
  // Retention may remove a file between the listing and the read.
  await unlessMissing(readLines(path, needle, bytes, (line) => line.trim() && visit(parseLine(line, path))))
}
