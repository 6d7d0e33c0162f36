import { appendFile } from 'node:fs/promises'
import { dayPath, FILE_MODE, listDays, localDay, readText, removeFile, type DayFiles } from '../store/files.ts'
import { LOG_FILES } from '../store/log.ts'
import { retrying } from '../store/retry.ts'
import { addDays, isClockBehind, isFarAfter, trustedDay } from './calendar.ts'
import { JOURNAL_FILES, REPLACED_FILES, RESTORING_FILES } from './format.ts'
import type { Journal } from './journal.ts'

/** Removes day files past their age, oldest first. Gives the number of journal files removed. */
export async function removeExpired(journal: Journal, retentionDays: number): Promise<number> {
  const { folder } = journal
  const oldestNeeded = journal.oldestNeededDay()
  // What finished a message must be on disk before the file that began it goes.
  try {
    await journal.synced()
  } catch {
    return 0 // The journal was closed first. The next start removes them.
  }
  const logDays = await listDays(folder, LOG_FILES)
  const today = await trustedDay(folder, [...logDays, ...(await listDays(folder, JOURNAL_FILES))])
  const oldestYoung = addDays(today, -retentionDays)
  await mergeFutureLogs(folder, logDays)
  for (const files of [LOG_FILES, REPLACED_FILES, RESTORING_FILES]) await removeBefore(folder, files, oldestYoung)
  return journal.removeBefore(oldestNeeded < oldestYoung ? oldestNeeded : oldestYoung)
}

async function removeBefore(folder: string, files: DayFiles, firstKept: string): Promise<void> {
  for (const day of await listDays(folder, files)) if (day < firstKept) await removeFile(dayPath(folder, files, day))
}

/** What was logged while the clock was far ahead would pass for the log's end, and not expire, until that date. */
async function mergeFutureLogs(folder: string, days: string[]): Promise<void> {
  const today = localDay(Date.now())
  const future = days.filter((day) => isFarAfter(day, today))
  if (future.length === 0 || (await isClockBehind(folder))) return
  for (const path of future.map((day) => dayPath(folder, LOG_FILES, day))) {
    const text = (await readText(path)) ?? ''
    await retrying(() => appendFile(dayPath(folder, LOG_FILES, today), text, { mode: FILE_MODE }))
    await removeFile(path)
  }
}
