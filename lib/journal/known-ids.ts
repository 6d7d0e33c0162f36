import type { Entry } from './entries.ts'
import type { Projection } from './projection.ts'

/** The ids and fingerprints of all messages in the journal, so that none is taken twice. */
export class KnownIds implements Projection<Set<string>> {
  #keys = new Set<string>()

  /** With `from`, whether that sender's message has this id; without, whether anyone's has. */
  hasId(id: string, from?: string): boolean {
    return this.#keys.has(`id ${id} ${from ?? ''}`)
  }

  hasFingerprint(fingerprint: string): boolean {
    return this.#keys.has(`fingerprint ${fingerprint}`)
  }

  apply(entry: Entry): void {
    if (entry.type !== undefined || entry.state !== 'received') return
    this.#keys.add(`id ${entry.id} `).add(`id ${entry.id} ${entry.from}`)
    if (entry.fingerprint) this.#keys.add(`fingerprint ${entry.fingerprint}`)
  }

  save(): Set<string> {
    return this.#keys
  }

  restore(saved: Set<string>): void {
    this.#keys = saved
  }
}
