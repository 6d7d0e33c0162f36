import { EventEmitter, once } from 'node:events'
import { open, truncate, type FileHandle } from 'node:fs/promises'
import { setImmediate as endOfTick } from 'node:timers/promises'
import { faultOf, type Fault } from '../store/errors.ts'
import { dayPath, FILE_MODE, listDays, localDay, syncFolder } from '../store/files.ts'
import { JOURNAL_FILES, replayJournal, type Replay } from './reader.ts'
import { JOURNAL_VERSION, type Change, type Entry } from './entries.ts'
import type { Projection, Projections } from './projection.ts'
import { inspectTail, mendTail } from './tail.ts'
import { Wakeup } from '../store/wakeup.ts'

const RETRY_MS = 1000

interface JournalEvents {
  /** A line was appended and applied. It is not durable yet. */
  entry: [Entry]
  /** Writing began to fail, or works again. */
  fault: [Fault | undefined]
  /** The first line of a new day's file is durable. */
  day: []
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
  readonly #progress = new Wakeup()
  readonly #retry = new Wakeup()
  #unwritten: Entry[] = []
  #lastN: number
  #syncedN: number
  #day: string
  #syncedDay: string
  #file: { handle: FileHandle; day: string } | undefined
  /** Where the newest file's last good write ended; a failed one is cut back to here. */
  #sound: { day: string; size: number } | undefined
  #writing: Promise<void> | undefined
  #closed = false

  static async open(folder: string, projections: Projections): Promise<Journal> {
    const newest = (await listDays(folder, JOURNAL_FILES)).at(-1)
    const tail = newest ? await inspectTail(dayPath(folder, JOURNAL_FILES, newest)) : undefined
    const replay = await replayJournal(folder, projections, tail?.soundBytes)
    // Only now is it known that no line is of a newer format.
    if (tail) await mendTail(tail)
    if (replay.endsDamaged) {
      // Skipping the damaged line's number makes it show as a gap at every later start too.
      replay.gaps.push(++replay.lastN)
      for (const projection of Object.values(projections)) projection.gap?.()
    }
    return new Journal(folder, Object.values(projections), replay, tail?.tornBytes ?? 0)
  }

  private constructor(folder: string, projections: Projection[], replay: Replay, tornBytes: number) {
    super()
    this.folder = folder
    this.gaps = replay.gaps
    this.tornBytes = tornBytes
    this.#projections = projections
    this.#lastN = this.#syncedN = replay.lastN
    this.#day = this.#syncedDay = replay.lastDay ?? ''
  }

  append(change: Change): void {
    if (this.#closed) throw new Error('the journal is closed')
    const now = Date.now()
    const today = localDay(now)
    // A clock that is set back must not reopen an older file, and one write never spans two.
    if (today > this.#day && !this.#writing) this.#day = today
    const entry = { v: JOURNAL_VERSION, n: this.#lastN + 1, at: new Date(now).toISOString(), ...change }
    for (const projection of this.#projections) projection.apply(entry, this.#day)
    this.#lastN = entry.n
    this.#unwritten.push(entry)
    this.#writing ??= this.#writeAll()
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
    while (this.#syncedN < n) {
      if (this.#closed && !this.#writing) throw new Error('the journal is closed')
      await this.#progress.wait()
    }
  }

  /** Like `synced`, but gives `false` as soon as writing is known to fail. */
  async trySync(): Promise<boolean> {
    const n = this.#lastN
    while (this.#syncedN < n && !this.fault) await this.#progress.wait()
    return this.#syncedN >= n
  }

  /** Waits until `isDone` holds, checking after each entry. */
  async until(isDone: () => boolean, signal: AbortSignal): Promise<void> {
    while (!isDone()) await once(this, 'entry', { signal })
  }

  /** Files of this day and later must stay: they hold something unfinished, or the running number. */
  oldestNeededDay(): string {
    const days = this.#projections.map((projection) => projection.oldestDay?.() ?? this.#day)
    return days.reduce((oldest, day) => (day < oldest ? day : oldest), this.#day)
  }

  async close(): Promise<void> {
    this.#closed = true
    this.#retry.notify()
    await this.#writing
    await this.#release()
  }

  async #writeAll(): Promise<void> {
    await endOfTick()
    while (this.#unwritten.length > 0) {
      const fault = await this.#writeBatch().then(() => undefined, faultOf)
      if (fault) await this.#release()
      if (fault?.code !== this.fault?.code) this.emit('fault', (this.fault = fault))
      this.#progress.notify()
      if (fault && this.#closed) break
      if (fault) await this.#retry.wait(RETRY_MS)
    }
    this.#writing = undefined
    this.#progress.notify()
  }

  async #writeBatch(): Promise<void> {
    const day = this.#day
    const handle = await this.#handleFor(day)
    const batch = this.#unwritten.slice()
    const bytes = Buffer.from(batch.map((entry) => JSON.stringify(entry) + '\n').join(''))
    await handle.appendFile(bytes)
    await handle.datasync()
    this.#sound = { day, size: (this.#sound?.size ?? 0) + bytes.length }
    this.#unwritten = this.#unwritten.slice(batch.length)
    this.#syncedN += batch.length
    if (day === this.#syncedDay) return
    this.#syncedDay = day
    this.emit('day')
  }

  async #handleFor(day: string): Promise<FileHandle> {
    if (this.#file?.day === day) return this.#file.handle
    await this.#release()
    const path = dayPath(this.folder, JOURNAL_FILES, day)
    const handle = await open(path, 'a', FILE_MODE)
    this.#file = { handle, day }
    const { size } = await handle.stat()
    const soundSize = this.#sound?.day === day ? Math.min(this.#sound.size, size) : size
    // By path, as Windows does not truncate through a handle opened for appending.
    if (soundSize < size) await truncate(path, soundSize)
    this.#sound = { day, size: soundSize }
    await syncFolder(this.folder)
    return handle
  }

  async #release(): Promise<void> {
    const handle = this.#file?.handle
    this.#file = undefined
    await handle?.close().catch(() => undefined) // Whatever was not synced is written again.
  }
}
