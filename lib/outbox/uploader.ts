import { access, mkdir, rm, writeFile } from 'node:fs/promises'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import pTimeout from 'p-timeout'
import { faultOf } from '../store/errors.ts'
import { safeName } from '../store/file-names.ts'
import { FILE_MODE, FOLDER_MODE } from '../store/files.ts'
import { nextUpload, refTo, type Item, type UploadKind } from './item.ts'
import { failureNotice } from './notices.ts'
import type { Carrier, OutboxSetup } from './ports.ts'
import { snapshotFolder, snapshotPath } from './snapshots.ts'

/** With the delays below: nine minutes for a file, and one minute for a text, which someone is waiting to read. */
const ATTEMPTS: Record<UploadKind, number> = { file: 15, 'long-text': 7, document: 7 }
const FIRST_RETRY_MS = 1000
const LONGEST_RETRY_MS = 60_000
/** A prompt cannot be answered without its document, so all attempts together get this long. */
const DOCUMENT_DEADLINE_MS = 60_000
const FINAL_ERRORS = ['refused', 'untrusted-host', 'too-large', 'ENOENT', 'TimeoutError']
/** Without it, phones read Chinese text in a legacy encoding. */
const BYTE_ORDER_MARK = '\uFEFF'

export interface Upload {
  name: string
  /** What a bubble holds to show the file. */
  item: object
}

/**
 * One bot's uploads. They run beside the sender, so that no text waits for them, and one of each kind at a time, so
 * that files keep their order and a prompt does not wait for a video. Times are on the monotonic clock.
 */
export class Uploader {
  readonly #setup: OutboxSetup
  readonly #onDone: () => void
  readonly #finished = new WeakMap<Item, Upload>()
  readonly #running = new Map<UploadKind, { item: Item; abort: AbortController; done: Promise<void> }>()
  readonly #deadlines = new WeakMap<Item, number>()
  #retryAt = new WeakMap<Item, number>()

  constructor(setup: OutboxSetup, onDone: () => void) {
    this.#setup = setup
    this.#onDone = onDone
  }

  resultFor(item: Item): Upload | undefined {
    return this.#finished.get(item)
  }

  /** An upload serves one bubble: how long WeChat keeps it is not known. */
  forget(item: Item): void {
    this.#finished.delete(item)
  }

  retryNow(): void {
    this.#retryAt = new WeakMap()
  }

  /** Begins the uploads that these items need next. Gives the time until a failed one is due again. */
  serve(items: Item[], carrier: Carrier): number {
    let waitMs = Infinity
    for (const item of items) {
      const kind = nextUpload(item)
      if (!kind || this.#finished.has(item) || this.#running.has(kind)) continue
      const retryMs = (this.#retryAt.get(item) ?? 0) - performance.now()
      if (retryMs > 0) waitMs = Math.min(waitMs, retryMs)
      else this.#begin(item, kind, carrier)
    }
    return waitMs
  }

  /** Ends the uploads of items that have been set aside or withdrawn. */
  abortUnwanted(): void {
    for (const { item, abort } of this.#running.values()) {
      if (item.aside || this.#setup.mailboxes.of(item.to).items.get(item.key) !== item) abort.abort()
    }
  }

  async close(): Promise<void> {
    const running = [...this.#running.values()]
    for (const { abort } of running) abort.abort()
    await Promise.all(running.map(({ done }) => done))
  }

  #begin(item: Item, kind: UploadKind, carrier: Carrier): void {
    const abort = new AbortController()
    const deadline = this.#deadlines.get(item) ?? performance.now() + DOCUMENT_DEADLINE_MS
    this.#deadlines.set(item, deadline)
    const milliseconds = kind === 'document' ? Math.max(1, deadline - performance.now()) : Infinity
    const done = pTimeout(this.#upload(item, carrier, abort.signal), { milliseconds })
      .then(
        (upload) => void this.#finished.set(item, upload),
        (error: unknown) => (abort.signal.aborted ? undefined : this.#recordFailure(item, kind, carrier.bot, error)),
      )
      .catch((error: unknown) => this.#setup.log.error('upload failure not recorded', error))
      .finally(() => {
        abort.abort()
        this.#running.delete(kind)
        this.#onDone()
      })
    this.#running.set(kind, { item, abort, done })
  }

  async #upload(item: Item, carrier: Carrier, signal: AbortSignal): Promise<Upload> {
    const { journal, wording } = this.#setup
    const send = async (name: string, path: string): Promise<Upload> => {
      await access(path)
      signal.throwIfAborted()
      return { name, item: await carrier.upload({ name, path }, item.to, signal) }
    }
    if (item.file) return send(item.file.name, snapshotPath(journal.folder, item.file))

    const { name, text = '' } = item.document ?? { name: wording.fullTextName, text: item.text }
    const path = join(snapshotFolder(journal.folder), randomUUID())
    try {
      await mkdir(snapshotFolder(journal.folder), { recursive: true, mode: FOLDER_MODE })
      await writeFile(path, BYTE_ORDER_MARK + text, { mode: FILE_MODE })
      return await send(safeName(name.replace(/(\.txt)?$/i, '.txt')) ?? wording.fullTextName, path)
    } finally {
      await rm(path, { force: true }).catch(() => undefined) // The next start removes it.
    }
  }

  #recordFailure(item: Item, kind: UploadKind, bot: string, error: unknown): void {
    const { journal, log, wording } = this.#setup
    const carrier = this.#setup.carrier(item.to)
    const { code, message: reason } = faultOf(error)
    // An outage or a logout uses up no attempt. `retryNow` is called when it is over.
    if (kind !== 'document' && (carrier?.bot !== bot || carrier.isOffline)) {
      log.info('upload interrupted', { id: item.message, code })
      this.#retryAt.set(item, Infinity)
      return
    }
    const attempt = (item.uploadFailures ?? 0) + 1
    const failure = { to: item.to, ...refTo(item), code }
    if (FINAL_ERRORS.includes(code) || attempt >= ATTEMPTS[kind]) {
      log.error('upload failed', error, { id: item.message, attempt })
      journal.append({ type: 'upload-failed', ...failure, out: failureNotice([item], wording) })
    } else {
      const retryInMs = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** (attempt - 1))
      log.warn('upload will be retried', { id: item.message, attempt, code, reason, retryInMs })
      this.#retryAt.set(item, performance.now() + retryInMs)
      journal.append({ type: 'upload-retry', ...failure })
    }
  }
}
