import { EventEmitter, once } from 'node:events'
import { crc32 } from 'node:zlib'
import pLimit from 'p-limit'
import { faultOf, type Fault } from '../store/errors.ts'
import { listDays, localDay, removeFile } from '../store/files.ts'
import type { LogFields } from '../store/log.ts'
import { retrying } from '../store/retry.ts'
import { Wakeup } from '../store/wakeup.ts'
import { addDays, isClockBehind, isFarAfter } from './calendar.ts'
import { Checkpoint } from './checkpoint.ts'
import { isMessageEntry, JOURNAL_VERSION, type Change, type Entry } from './entries.ts'
import { JOURNAL_FILES, journalPath } from './format.ts'
import { gapsOf, verifyDay, type Progress } from './progress.ts'
import type { Projection, Projections } from './projection.ts'
import { replayRest } from './reader.ts'
import { inspectTail, mendTail } from './tail.ts'
import { Writer } from './writer.ts'

const RETRY_MS = 1000
/** Nothing waits for the line that says that a turn runs, and its fsync would hold up DSH's first request. */
const RUNNING_DELAY_MS = 20
/** About 40 messages, which a start replays in a few milliseconds. */
const CHECKPOINT_EVERY_BYTES = 128 * 1024
/** A checkpoint that is due waits this long, so that it does not hold up the turn whose line made it due. */
const CHECKPOINT_DELAY_MS = 500

interface JournalEvents {
  /** A line was appended and applied. It is not durable yet. */
  entry: [Entry]
  /** Writing began to fail, or works again. */
  fault: [Fault | undefined]
  /** The first line of a new day's file is durable. */
  day: []
  /** Something for the log: a file was put back or renamed, or a checkpoint failed. */
  warning: [event: string, fields: LogFields]
}

/**
 * The append-only record of everything. A line changes the projections at once and reaches the disk with
 * the others of its tick, in one fsync; whatever acts on the world waits for `synced` first. Lines that
 * cannot be written are kept and tried again, so the disk always holds a prefix of what memory knows.
 */
export class Journal extends EventEmitter<JournalEvents> {
  readonly folder: string
  readonly gaps: number[]
  readonly tornBytes: number
  fault: Fault | undefined

  readonly #projections: Projection[]
  readonly #checkpoint: Checkpoint
  /** What is durable. */
  readonly #progress: Progress
  readonly #writer: Writer
  readonly #withWriter = pLimit(1)
  readonly #withCheckpoint = pLimit(1)
  readonly #written = new Wakeup()
  readonly #hurry = new Wakeup()
  readonly #retry = new Wakeup()
  #unwritten: Entry[] = []
  #lastN: number
  #syncedN: number
  #day: string
  #syncedDay: string
  /** The first new name of files that were dated in the future. The projections still know them by the old names. */
  #renamedDay: string | undefined
  #bytesSinceCheckpoint = 0
  #checkpointTimer: NodeJS.Timeout | undefined
  #writing: Promise<void> | undefined
  #closing: Promise<void> | undefined

  static async open(folder: string, named: Projections): Promise<Journal> {
    const projections = Object.values(named)
    const days = await listDays(folder, JOURNAL_FILES)
    const newest = days.at(-1)
    const tail = newest ? await retrying(() => inspectTail(journalPath(folder, newest))) : undefined
    const checkpoint = new Checkpoint(folder, named)
    let journal: Journal | undefined
    try {
      const restored = await checkpoint.restore(days, tail?.soundBytes ?? 0, true)
      const restoredBytes = restored ? bytesOf(restored) : 0
      const progress = await replayRest(folder, days, projections, restored, tail?.soundBytes)
      // Only now is it known that no line is of a newer format.
      if (tail) await retrying(() => mendTail(tail))
      const record = progress.days.at(-1)
      if (record && tail?.lacksNewline) {
        Object.assign(record, { bytes: record.bytes + 1, checksum: crc32('\n', record.checksum), signature: undefined })
      }
      journal = new Journal(folder, projections, checkpoint, progress, tail?.tornBytes ?? 0)
      await journal.#start(bytesOf(progress) - restoredBytes)
      return journal
    } catch (error) {
      await Promise.all([checkpoint.close(), journal && journal.#writer.close()])
      throw error
    }
  }

  private constructor(
    folder: string,
    projections: Projection[],
    checkpoint: Checkpoint,
    progress: Progress,
    tornBytes: number,
  ) {
    super()
    this.folder = folder
    this.gaps = gapsOf(progress)
    this.tornBytes = tornBytes
    this.#projections = projections
    this.#checkpoint = checkpoint
    this.#progress = progress
    this.#writer = new Writer(folder, progress, (day, loss) =>
      this.emit('warning', 'journal file restored', { day, loss }),
    )
    this.#lastN = this.#syncedN = progress.lastN
    this.#day = this.#syncedDay = progress.days.at(-1)?.day ?? ''
  }

  append(change: Change): void {
    if (this.#closing) throw new Error('the journal is closed')
    const now = Date.now()
    const today = localDay(now)
    // A clock that is set back must not reopen an older file, and one write never spans two.
    if (today > this.#day && !this.#writing) this.#day = today
    const entry = { v: JOURNAL_VERSION, n: this.#lastN + 1, at: new Date(now).toISOString(), ...change }
    for (const projection of this.#projections) projection.apply(entry, this.#day)
    this.#lastN = entry.n
    this.#unwritten.push(entry)
    const mayWait = isMessageEntry(entry) && entry.state === 'running'
    if (!mayWait) this.#hurry.notify()
    this.#writing ??= this.#writeAll(mayWait)
    this.emit('entry', entry)
  }

  /** All lines that `change` appends survive a crash together, or none does. */
  atomically<T>(change: () => T): T {
    const first = this.#unwritten.length
    try {
      return change()
    } finally {
      for (const entry of this.#unwritten.slice(first, -1)) entry.more = true
    }
  }

  /** Resolves when every line so far is durable, however long the disk stays full. Rejects if closed before. */
  async synced(): Promise<void> {
    const n = this.#lastN
    this.#hurry.notify()
    while (this.#syncedN < n) {
      if (this.#closing && !this.#writing) throw new Error('the journal is closed')
      await this.#written.wait()
    }
  }

  /** Like `synced`, but gives `false` as soon as writing is known to fail. */
  async trySync(): Promise<boolean> {
    const n = this.#lastN
    this.#hurry.notify()
    while (this.#syncedN < n && !this.fault) await this.#written.wait()
    return this.#syncedN >= n
  }

  /** Waits until `isDone` holds, checking after each entry. */
  async until(isDone: () => boolean, signal: AbortSignal): Promise<void> {
    while (!isDone()) await once(this, 'entry', { signal })
  }

  /** Files of this day and later must stay: they hold something unfinished, or the running number. */
  oldestNeededDay(): string {
    const days = this.#projections.flatMap((projection) => projection.oldestDay?.() ?? [])
    if (days.length > 0 && this.#renamedDay) days.push(this.#renamedDay)
    return days.reduce((oldest, day) => (day < oldest ? day : oldest), this.#day)
  }

  /** Removes the files before `firstKept`, oldest first, and gives their number. */
  async removeBefore(firstKept: string): Promise<number> {
    const expired = (await listDays(this.folder, JOURNAL_FILES)).filter((day) => day < firstKept)
    if (expired.length === 0 || this.#closing) return 0
    const removed = this.#withCheckpoint(async () => {
      await this.#withWriter(() => this.#writer.release(firstKept))
      for (const day of expired) await removeFile(journalPath(this.folder, day))
      this.#progress.days = this.#progress.days.filter(({ day }) => day >= firstKept)
      for (const projection of this.#projections) projection.expire?.(firstKept)
    })
    await Promise.all([removed, this.#saveCheckpoint()])
    return expired.length
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close())
  }

  async #start(replayedBytes: number): Promise<void> {
    this.#bytesSinceCheckpoint = replayedBytes
    await this.#writer.open(this.oldestNeededDay())
    if (replayedBytes >= CHECKPOINT_EVERY_BYTES) await this.#saveCheckpoint()
    if (!this.#progress.endsDamaged) return
    // Skipping the damaged line's number makes it show as a gap at every later start too.
    this.#syncedN = ++this.#lastN
    this.gaps.push(this.#lastN)
    for (const projection of this.#projections) projection.gap?.()
  }

  async #close(): Promise<void> {
    this.#hurry.notify()
    this.#retry.notify()
    await this.#writing
    clearTimeout(this.#checkpointTimer)
    await this.#withWriter(() => this.#writer.check()).catch((error: unknown) => {
      this.emit('warning', 'journal file not restored', { code: faultOf(error).code })
    })
    await this.#withWriter(() => this.#writer.close())
    await this.#saveCheckpoint()
    await this.#checkpoint.close()
  }

  async #writeAll(mayWait: boolean): Promise<void> {
    if (mayWait) await this.#hurry.wait(RUNNING_DELAY_MS)
    await endOfTick()
    while (this.#unwritten.length > 0) {
      const fault = await this.#withWriter(() => this.#writeBatch()).then(() => undefined, faultOf)
      if (fault?.code !== this.fault?.code) this.emit('fault', (this.fault = fault))
      this.#written.notify()
      if (fault && this.#closing) break
      if (fault) await this.#retry.wait(RETRY_MS)
    }
    this.#writing = undefined
    this.#written.notify()
  }

  async #writeBatch(): Promise<void> {
    await this.#leaveFuture()
    const day = this.#day
    const batch = this.#unwritten.slice()
    const lines = Buffer.from(batch.map((entry) => JSON.stringify(entry) + '\n').join(''))
    await this.#writer.write(day, lines, this.#syncedN + batch.length)
    if (this.#progress.endsDamaged) this.#progress.days.at(-1)?.gaps.push(this.#syncedN)
    this.#progress.endsDamaged = false
    this.#unwritten = this.#unwritten.slice(batch.length)
    this.#syncedN += batch.length
    this.#bytesSinceCheckpoint += lines.length
    if (this.#bytesSinceCheckpoint >= CHECKPOINT_EVERY_BYTES) {
      this.#checkpointTimer ??= setTimeout(() => void this.#saveCheckpoint(), CHECKPOINT_DELAY_MS)
    }
    if (day === this.#syncedDay) return
    this.#syncedDay = day
    if (this.#unwritten.length === 0) await this.#writer.release(this.oldestNeededDay())
    this.emit('day')
  }

  /** Once a clock that was far ahead is right again, gives the files of that time the next free dates from today on. */
  async #leaveFuture(): Promise<void> {
    const today = localDay(Date.now())
    if (!isFarAfter(this.#day, today) || (await isClockBehind(this.folder))) return
    let last = addDays(today, -1)
    for (const record of this.#progress.days) {
      const { day } = record
      if (isFarAfter(day, today) && day > addDays(last, 1)) {
        await this.#writer.rename(record, addDays(last, 1))
        this.#renamedDay ??= record.day
        this.emit('warning', 'journal file of a future date renamed', { from: day, to: record.day })
      }
      if (record.day > last) last = record.day
    }
    this.#day = last > today ? last : today
  }

  /** Never rejects: without a checkpoint, the next start only takes longer. */
  #saveCheckpoint(): Promise<void> {
    const save = async (): Promise<void> => {
      const { days } = this.#progress
      // Their signatures spare the next start from reading the files that no longer grow.
      for (const record of this.#closing ? days : days.slice(0, -1)) await verifyDay(this.folder, record, false)
      while (this.#writing && !this.fault) await this.#written.wait()
      clearTimeout(this.#checkpointTimer)
      this.#checkpointTimer = undefined
      this.#bytesSinceCheckpoint = 0
      const matchesFiles = this.#lastN === this.#progress.lastN && !this.#renamedDay
      if (matchesFiles && days.length > 0) await this.#checkpoint.save(this.#progress)
    }
    return this.#withCheckpoint(save).catch((error: unknown) => {
      this.#checkpointTimer = undefined
      this.emit('warning', 'checkpoint not saved', { code: faultOf(error).code })
    })
  }
}

function bytesOf({ days }: Progress): number {
  return days.reduce((sum, { bytes }) => sum + bytes, 0)
}

/** Resolves when no promise is left to run, but before any I/O, which `setImmediate` would let go first. */
async function endOfTick(): Promise<void> {
  await Promise.resolve()
  await new Promise((resolve) => process.nextTick(resolve))
}
