import { faultOf } from '../store/errors.ts'
import { newClientId, type Outgoing, type OutgoingFile } from '../journal/outbox-entries.ts'
import type { Item } from './mailbox.ts'
import type { Carrier, OutboxSetup } from './ports.ts'
import { removeSnapshot, snapshotPath } from './snapshots.ts'

/** Uploads one file at a time beside the sender, so that no text waits for it. A restart begins an upload anew. */
export class Uploader {
  readonly #setup: OutboxSetup
  readonly #onDone: () => void
  readonly #finished = new WeakMap<Item, { bot: string; item: object }>()
  #current: { item: Item; abort: AbortController; done: Promise<void> } | undefined

  constructor(setup: OutboxSetup, onDone: () => void) {
    this.#setup = setup
    this.#onDone = onDone
  }

  resultFor(item: Item, bot: string): object | undefined {
    const upload = this.#finished.get(item)
    return upload?.bot === bot ? upload.item : undefined
  }

  /** An upload serves one bubble: how long WeChat keeps it is not known. */
  forget(item: Item): void {
    this.#finished.delete(item)
  }

  /** Begins the first upload that these items need, unless one is under way. */
  serve(items: Item[], carrier: Carrier): void {
    if (this.#current?.item.aside) this.#current.abort.abort()
    const item = items.find((candidate) => candidate.file && !this.resultFor(candidate, carrier.bot))
    if (this.#current || !item?.file) return
    const abort = new AbortController()
    const done = this.#upload(item, item.file, carrier, abort.signal).finally(() => {
      this.#current = undefined
      this.#onDone()
    })
    this.#current = { item, abort, done }
  }

  async close(): Promise<void> {
    this.#current?.abort.abort()
    await this.#current?.done
  }

  async #upload(item: Item, file: OutgoingFile, carrier: Carrier, signal: AbortSignal): Promise<void> {
    const { journal, log, wording } = this.#setup
    const { to, key, message } = item
    try {
      const snapshot = { ...file, path: snapshotPath(journal.folder, file) }
      this.#finished.set(item, { bot: carrier.bot, item: await carrier.upload(snapshot, to, signal) })
    } catch (error) {
      // A file whose link went away is not at fault, and waits for the next one.
      if (signal.aborted || this.#setup.carrier()?.bot !== carrier.bot) return
      log.error('upload failed', error, { id: message })
      const out = [failureNotice(item, wording.fileNotSent(file.name, file.source))]
      journal.append({ type: 'upload-failed', to, key, message, code: faultOf(error).code, out })
      removeSnapshot(this.#setup, file)
    }
  }
}

export function failureNotice({ to, message }: Item, text: string): Outgoing {
  return { key: newClientId(), to, kind: 'aside-notice', message, text }
}
