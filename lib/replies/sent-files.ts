import type { Entry } from '../journal/entries.ts'
import type { Projection } from '../journal/projection.ts'

const MOST_REMEMBERED = 1000

interface SentFile {
  /** Of its item in the outbox. */
  key: string
  size: number
  at: number
}

const idOf = (to: string, source: string): string => `${to}\n${source}`

/** The files that last went into the outbox, and for whom, so that merely naming one does not send it again. */
export class SentFiles implements Projection<Map<string, SentFile>> {
  /** Oldest first. */
  #files = new Map<string, SentFile>()

  apply(entry: Entry): void {
    if (entry.type === 'upload-failed') {
      for (const [id, { key }] of this.#files) if (key === entry.key) this.#files.delete(id)
    }
    for (const { key, to, file } of entry.out ?? []) {
      if (!file) continue
      const id = idOf(to, file.source)
      this.#files.delete(id)
      this.#files.set(id, { key, size: file.size, at: Date.parse(entry.at) })
      const [oldest = ''] = this.#files.keys()
      if (this.#files.size > MOST_REMEMBERED) this.#files.delete(oldest)
    }
  }

  /** Whether this person was sent the file, and it has not changed since. */
  has(to: string, source: string, { size, mtimeMs }: { size: number; mtimeMs: number }): boolean {
    const sent = this.#files.get(idOf(to, source))
    return sent?.size === size && Math.floor(mtimeMs) <= sent.at
  }

  save(): Map<string, SentFile> {
    return this.#files
  }

  restore(saved: Map<string, SentFile>): void {
    this.#files = saved
  }
}
