/** The names of the journal's files, and what counts as an entry in them. */
import { StoredDataError } from '../store/errors.ts'
import { dayPath, type DayFiles } from '../store/files.ts'
import { JOURNAL_VERSION, type Entry } from './entries.ts'

export const JOURNAL_FILES: DayFiles = { prefix: 'queue-', suffix: '.jsonl' }

/** What another program had put in the place of a journal file that was in use. */
export const REPLACED_FILES: DayFiles = { prefix: 'replaced-queue-', suffix: '.jsonl' }

/** The copy from which a journal file is put back. A crash can leave it. */
export const RESTORING_FILES: DayFiles = { prefix: 'restoring-', suffix: '.jsonl' }

export function journalPath(folder: string, day: string): string {
  return dayPath(folder, JOURNAL_FILES, day)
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

/** Takes every format up to the current one, and throws on a newer one. */
export function asEntry(value: unknown, path: string): Entry | undefined {
  const { v = 0, n, at } = (value ?? {}) as Partial<Entry>
  if (typeof v === 'number' && v > JOURNAL_VERSION) throw new StoredDataError('NEWER_FORMAT', path)
  const isDated = typeof at === 'string' && !Number.isNaN(Date.parse(at))
  return Number.isInteger(v) && v >= 1 && Number.isSafeInteger(n) && isDated ? (value as Entry) : undefined
}
