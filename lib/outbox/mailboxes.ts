import type { Entry } from '../journal/entries.ts'
import type { Projection } from '../journal/projection.ts'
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

  apply(line: Entry, day: string): void {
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

  save(): object {
    return {
      mailboxes: this.all().map((mailbox) => Object.fromEntries(Object.entries(mailbox))),
      lastSentAt: this.lastSentAt,
    }
  }

  restore({ mailboxes, lastSentAt }: { mailboxes: Mailbox[]; lastSentAt: number }): void {
    for (const saved of mailboxes) Object.assign(this.of(saved.to), saved)
    this.lastSentAt = lastSentAt
  }

  oldestDay(): string | undefined {
    const days = this.all().flatMap((mailbox) => [...mailbox.items.values()].flatMap(({ day }) => day ?? []))
    return days.sort()[0]
  }
}
