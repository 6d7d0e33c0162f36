import { once } from 'node:events'
import ndjson from 'ndjson'
import { blocksOf, openToRead } from '../store/file-lines.ts'
import { listDays } from '../store/files.ts'
import type { Entry } from './entries.ts'
import { asEntry, JOURNAL_FILES, journalPath } from './format.ts'
import type { Projections } from './projection.ts'
import { searchNewestFirst } from './search.ts'

export { JOURNAL_FILES }

export interface Replay {
  lastN: number
  lastDay?: string
  /** The running numbers at which lines are missing or unreadable. */
  gaps: number[]
  endsDamaged: boolean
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
    await readDay(journalPath(folder, day), (entry) => visit(entry, day), bytes)
  }
  return replay
}

/** All entries whose line contains `needle`, oldest first. It reads all history, which `searchNewestFirst` need not. */
export async function searchJournal(folder: string, needle: string): Promise<Entry[]> {
  const found: Entry[] = []
  for await (const entry of searchNewestFirst(folder, needle)) found.push(entry)
  return found.reverse()
}

async function readDay(path: string, visit: (entry: Entry | undefined) => void, end: number): Promise<void> {
  const file = await openToRead(path)
  if (!file) return
  const values: unknown[] = []
  // Not in a `pipeline`, which waits for a `close` event that ndjson's stream never emits.
  const parser = lineParser().on('data', ({ value }: { value: unknown }) => values.push(value))
  const visitParsed = (): void => values.splice(0).forEach((value) => visit(asEntry(value, path)))
  try {
    for await (const block of blocksOf(file, 0, end)) {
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
function lineParser(): NodeJS.ReadWriteStream {
  const parser = ndjson.parse({ strict: false }) as ReturnType<typeof ndjson.parse> & { mapper(line: string): unknown }
  const parse = parser.mapper.bind(parser)
  parser.mapper = (line) => (line.trim() ? { value: parse(line.trim()) } : undefined)
  return parser
}
