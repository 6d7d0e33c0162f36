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
        this.#tried(line)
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
    // Nothing to mend: both lines of a bubble say how far it goes, so either can stand in for the other.
  }

  oldestDay(): string | undefined {
    const days = this.all().flatMap((mailbox) => [...mailbox.items.values()].flatMap(({ day }) => day ?? []))
    return days.sort()[0]
  }

  #tried(line: Extract<OutboxLine, { type: 'bubble' }>): void {
    const mailbox = this.of(line.to)
    const earlier = mailbox.pending
    // The sender only moves on from a bubble that has an outcome, so that line is missing. Unless the same
    // part is being tried again, the bubble went out.
    const isRetry = earlier?.parts.some(({ key, end }) =>
      line.parts.some((part) => part.key === key && part.end <= end),
    )
    if (earlier && !isRetry) mailbox.settle({ ...earlier, outcome: 'accepted' }, Date.parse(line.at))
    mailbox.tried(line)
  }
}
