import type { Entry } from '../journal/entries.ts'
import type { Projection } from '../journal/projection.ts'

/** The files that went into the outbox. */
export class SentFiles implements Projection<Set<string>> {
  #sources = new Set<string>()

  apply({ out = [] }: Entry): void {
    for (const { file } of out) if (file) this.#sources.add(file.source)
  }

  save(): Set<string> {
    return this.#sources
  }

  restore(saved: Set<string>): void {
    this.#sources = saved
  }
}
