import { copyFile, open, rename, stat, truncate, type FileHandle } from 'node:fs/promises'
import { crc32 } from 'node:zlib'
import { blocksOf } from '../store/file-lines.ts'
import { dayPath, FILE_MODE, listDays, makeFolder, replaceFile, syncFolder, unlessMissing } from '../store/files.ts'
import { KeptFile } from '../store/kept-file.ts'
import { retrying } from '../store/retry.ts'
import { JOURNAL_FILES, journalPath, REPLACED_FILES, RESTORING_FILES } from './format.ts'
import { emptyDay, type DayRecord, type Progress } from './progress.ts'
import { RecentLines } from './recent-lines.ts'

/** A file that is held open for reading, so that its content outlasts its name. */
interface Held {
  file: FileHandle
  inode: bigint
}

export type Loss = 'deleted' | 'replaced'

/** Appends to the day files, and puts back those in use if they are deleted or replaced. One call at a time. */
export class Writer {
  readonly #folder: string
  readonly #progress: Progress
  readonly #onRestored: (day: string, loss: Loss) => void
  readonly #held = new Map<DayRecord, Held>()
  #recent = new RecentLines()
  #appending: FileHandle | undefined
  /** A write has failed, and may have left some of its bytes. */
  #isTorn = false

  /** It keeps `progress` up to date with what it writes. */
  constructor(folder: string, progress: Progress, onRestored: (day: string, loss: Loss) => void) {
    this.#folder = folder
    this.#progress = progress
    this.#onRestored = onRestored
  }

  /** Holds the files of `firstDay` and later. */
  async open(firstDay: string): Promise<void> {
    for (const record of this.#progress.days) if (record.day >= firstDay) await this.#hold(record)
    const newest = this.#progress.days.at(-1)
    const held = newest && this.#held.get(newest)
    if (held) this.#recent = await RecentLines.read(held.file, newest.bytes)
  }

  /** Resolves once the lines, which end with the number `lastN`, are durable in the file that has the day's name. */
  async write(day: string, lines: Buffer, lastN: number): Promise<void> {
    try {
      let record = await this.#append(day, lines)
      // Side by side, so that the check adds nothing to the wait.
      const [, losses] = await Promise.all([this.#appending?.datasync(), this.#findLosses(lines.length)])
      if (losses.size > 0) {
        await this.#restore(losses)
        record = await this.#append(day, lines)
        await this.#appending?.datasync()
        const { size } = await stat(this.#pathOf(record))
        if (size !== record.bytes + lines.length) throw new Error('another program keeps changing the journal')
      }
      record.bytes += lines.length
      record.checksum = crc32(lines, record.checksum)
      record.signature = undefined
      this.#progress.lastN = lastN
      this.#recent.add(lines)
      this.#isTorn = false
    } catch (error) {
      await this.#stopAppending()
      throw error
    }
  }

  /** Puts back what has been lost since the last write. */
  async check(): Promise<void> {
    await this.#restore(await this.#findLosses())
  }

  async rename(record: DayRecord, day: string): Promise<void> {
    await this.check()
    await this.#stopAppending()
    await retrying(() => rename(this.#pathOf(record), journalPath(this.#folder, day)))
    record.day = day
  }

  /** Lets go of the files before `firstDay`. */
  async release(firstDay: string): Promise<void> {
    for (const record of this.#held.keys()) if (record.day < firstDay) await this.#letGo(record)
  }

  async close(): Promise<void> {
    await this.#stopAppending()
    for (const record of this.#held.keys()) await this.#letGo(record)
  }

  async #append(day: string, lines: Buffer): Promise<DayRecord> {
    let record = this.#progress.days.at(-1)
    if (!this.#appending || record?.day !== day) {
      await this.#stopAppending()
      await this.check()
      // By path, as Windows does not truncate through a handle opened for appending.
      if (record && this.#isTorn) await unlessMissing(truncate(this.#pathOf(record), record.bytes))
      await makeFolder(this.#folder)
      this.#appending = await retrying(() => open(journalPath(this.#folder, day), 'a', FILE_MODE))
      if (record?.day !== day) {
        this.#progress.days.push((record = emptyDay(day)))
        this.#recent = new RecentLines()
        await KeptFile.restoreAll(this.#folder)
      }
      if (!this.#held.has(record)) await this.#hold(record)
      await syncFolder(this.#folder)
    }
    this.#isTorn = true
    await this.#appending.appendFile(lines)
    return record
  }

  /** With `appended`, the newest file must have grown by just that much; without, it must not have shrunk. */
  async #findLosses(appended?: number): Promise<Map<DayRecord, Loss>> {
    const losses = new Map<DayRecord, Loss>()
    for (const [record, { inode }] of this.#held) {
      const stats = await unlessMissing(retrying(() => stat(this.#pathOf(record), { bigint: true })))
      const growth = Number(stats?.size) - record.bytes
      const isResized = record === this.#progress.days.at(-1) && (appended ? growth !== appended : growth < 0)
      if (stats?.ino !== inode || isResized) losses.set(record, stats ? 'replaced' : 'deleted')
    }
    return losses
  }

  async #restore(losses: Map<DayRecord, Loss>): Promise<void> {
    if (losses.size === 0) return
    await this.#stopAppending()
    await KeptFile.restoreAll(this.#folder)
    for (const [record, loss] of losses) {
      const path = this.#pathOf(record)
      await unlessMissing(retrying(() => copyFile(path, dayPath(this.#folder, REPLACED_FILES, record.day))))
      await this.#rewrite(record, path)
      this.#onRestored(record.day, loss)
    }
    // Finished history that went with the folder counts as expired.
    const [firstDay = ''] = await listDays(this.#folder, JOURNAL_FILES)
    this.#progress.days = this.#progress.days.filter(({ day }) => day >= firstDay)
  }

  async #rewrite(record: DayRecord, path: string): Promise<void> {
    const held = this.#held.get(record)
    if (!held) return
    const recent = record === this.#progress.days.at(-1) ? this.#recent : undefined
    const end = (await recent?.startIn(held.file, path, record.bytes, this.#progress.lastN)) ?? record.bytes
    // Windows renames nothing over an open file, so the copy is complete before the old one is closed.
    const copy = dayPath(this.#folder, RESTORING_FILES, record.day)
    await replaceFile(copy, async function* () {
      yield* blocksOf(held.file, 0, end)
      yield* recent?.chunks ?? []
    })
    await this.#letGo(record)
    try {
      await retrying(() => rename(copy, path))
    } catch (error) {
      // No file has this inode, so the next check tries again, from the copy.
      await this.#hold(record, copy, -1n)
      throw error
    }
    await syncFolder(this.#folder)
    await this.#hold(record)
    record.bytes = (await stat(path)).size
    record.signature = undefined
  }

  async #hold(record: DayRecord, path = this.#pathOf(record), inode?: bigint): Promise<void> {
    const file = await retrying(() => open(path))
    this.#held.set(record, { file, inode: inode ?? (await file.stat({ bigint: true })).ino })
  }

  async #letGo(record: DayRecord): Promise<void> {
    const held = this.#held.get(record)
    this.#held.delete(record)
    await held?.file.close()
  }

  async #stopAppending(): Promise<void> {
    const handle = this.#appending
    this.#appending = undefined
    await handle?.close().catch(() => undefined) // Whatever was not synced is written again.
  }

  #pathOf({ day }: DayRecord): string {
    return journalPath(this.#folder, day)
  }
}
