import { rm } from 'node:fs/promises'
import { dayPath, listDays, localDay, type DayFiles } from '../store/files.ts'
import { JOURNAL_FILES } from './reader.ts'
import type { Journal } from './journal.ts'
import { LOG_FILES } from '../store/log.ts'

const DAY_MS = 86_400_000

/** Removes day files past their age, oldest first. Gives the number of journal files removed. */
export async function removeExpired(journal: Journal, retentionDays: number): Promise<number> {
  const oldestYoung = localDay(Date.now() - retentionDays * DAY_MS)
  const oldestNeeded = journal.oldestNeededDay()
  // What finished a message must be on disk before the file that began it goes.
  await journal.synced()
  await removeBefore(journal.folder, LOG_FILES, oldestYoung)
  return removeBefore(journal.folder, JOURNAL_FILES, oldestNeeded < oldestYoung ? oldestNeeded : oldestYoung)
}

async function removeBefore(folder: string, files: DayFiles, firstKept: string): Promise<number> {
  const expired = (await listDays(folder, files)).filter((day) => day < firstKept)
  for (const day of expired) await rm(dayPath(folder, files, day), { force: true })
  return expired.length
}
