import { stat } from 'node:fs/promises'
import pLimit from 'p-limit'
import { checksumOf, openToRead } from '../store/file-lines.ts'
import { unlessMissing } from '../store/files.ts'
import { retrying } from '../store/retry.ts'
import { journalPath } from './format.ts'

/** Each checksum takes a large buffer. */
const oneAtATime = pLimit(1)

/** The part of a day's file that the projections have seen. */
export interface DayRecord {
  day: string
  bytes: number
  /** The CRC-32 of those bytes. */
  checksum: number
  /** The file's size, time and inode when the checksum last matched. While they stay, it need not be read again. */
  signature?: string
  /** The running numbers at which lines are missing or unreadable. */
  gaps: number[]
}

/** How much of the journal the projections have seen. */
export interface Progress {
  lastN: number
  /** The last line was unreadable. */
  endsDamaged: boolean
  /** Oldest first. */
  days: DayRecord[]
}

export function emptyDay(day: string): DayRecord {
  return { day, bytes: 0, checksum: 0, gaps: [] }
}

export function gapsOf({ days }: Progress): number[] {
  return days.flatMap(({ gaps }) => gaps)
}

/** Whether the file still holds what the record describes, and if so, notes the file's signature in the record. */
export async function verifyDay(folder: string, record: DayRecord, mayHaveGrown: boolean): Promise<boolean> {
  const path = journalPath(folder, record.day)
  const stats = await unlessMissing(retrying(() => stat(path, { bigint: true })))
  if (!stats || stats.size < record.bytes || (stats.size > record.bytes && !mayHaveGrown)) return false
  const signature = [stats.size, stats.mtimeNs, stats.ino].join()
  if (signature === record.signature) return true
  const checksum = await oneAtATime(async () => {
    const file = await openToRead(path)
    return file && checksumOf(file, record.bytes).finally(() => file.close())
  })
  if (checksum === record.checksum) record.signature = signature
  return checksum === record.checksum
}
