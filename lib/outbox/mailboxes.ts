import type { Entry, Projection } from '../store/journal-reader.ts'
import type { OutboxLine } from './lines.ts'
import { Mailbox } from './mailbox.ts'

/** The outbox's state, as the journal has it. */
export class Mailboxes implements Projection {
  readonly #byUser = new Map<string, Mailbox>()
  /** When the latest send ended, so that a restart keeps the pace. */
  lastSentAt = 0

  of(user: string): Mailbox {
    let mailbox = this.#byUser.get(user)
    if (!mailbox) this.#byUser.set(user, (mailbox = new Mailbox(user)))
    return mailbox
  }

  /** Unlike `of`, it keeps nothing of someone who is not in the journal. */
  find(user: string): Mailbox | undefined {
    return this.#byUser.get(user)
  }

  all(): Mailbox[] {
    return [...this.#byUser.values()]
  }

  apply(entry: Entry, day: string): void {
    const line = entry as OutboxLine
    switch (line.type) {
      case undefined:
        if (line.state === 'received' && line.bot) {
          const at = Date.parse(line.at)
          this.of(line.from).heard(line.bot, line.contextToken, at - (line.lagMs ?? 0), at)
        }
        break
      case 'bubble':
        this.of(line.to).tried(line)
        break
      case 'sent':
        this.lastSentAt = Date.parse(line.at)
        this.of(line.to).settle(line, this.lastSentAt)
        break
      case 'upload-failed':
        this.of(line.to).discard(line.key)
        break
      case 'set-aside':
      case 'release':
        this.of(line.to).setAside(line.type === 'set-aside')
    }
    for (const outgoing of line.out ?? []) this.of(outgoing.to).add(outgoing, day)
  }

  gap(): void {
    // Nothing to mend: a `sent` line says by itself how far its bubble went, and without one the text goes again.
  }

  oldestDay(): string | undefined {
    const days = this.all().flatMap((mailbox) => [...mailbox.items.values()].flatMap(({ day }) => day ?? []))
    return days.sort()[0]
  }
}
