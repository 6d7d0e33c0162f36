import type { Entry } from '../journal/entries.ts'
import type { Projection } from '../journal/projection.ts'
import { add, emptyMailbox, itemsOf, keptItems, release, remove, renewWindow, resend, setAside } from './mailbox.ts'
import type { Mailbox } from './mailbox.ts'
import { applyBubble, applySent, giveUpFile } from './progress.ts'

/** The outbox's state, as the journal has it. */
export class Mailboxes implements Projection<Map<string, Mailbox>> {
  #byUser = new Map<string, Mailbox>()

  /** For reading only. Someone who is not in the journal gets an empty one, which is not kept. */
  of(user: string): Mailbox {
    return this.#byUser.get(user) ?? emptyMailbox(user)
  }

  all(): Mailbox[] {
    return [...this.#byUser.values()]
  }

  apply(entry: Entry, day: string): void {
    switch (entry.type) {
      case undefined:
        if (entry.state === 'received' && entry.bot) {
          renewWindow(this.#open(entry.from), entry.bot, entry, Date.parse(entry.at))
        }
        break
      case 'bubble':
        applyBubble(this.#open(entry.to), entry)
        break
      case 'sent':
        applySent(this.#open(entry.to), entry, Date.parse(entry.at))
        break
      case 'upload-retry':
        for (const item of itemsOf(this.of(entry.to), [entry])) item.uploadFailures = (item.uploadFailures ?? 0) + 1
        break
      case 'upload-failed':
        for (const item of itemsOf(this.of(entry.to), [entry])) giveUpFile(this.of(entry.to), item, entry.code)
        break
      case 'set-aside':
        setAside(this.of(entry.to), entry.items)
        break
      case 'release':
        release(this.of(entry.to), entry.items)
        break
      case 'resend':
        resend(this.of(entry.to), entry.items)
        break
      case 'withdraw':
      case 'expire':
        remove(this.of(entry.to), entry.items)
    }
    for (const outgoing of entry.out ?? []) add(this.#open(outgoing.to), outgoing, day, Date.parse(entry.at))
  }

  save(): Map<string, Mailbox> {
    return this.#byUser
  }

  restore(saved: Map<string, Mailbox>): void {
    this.#byUser = saved
  }

  oldestDay(): string | undefined {
    const items = this.all().flatMap(keptItems)
    return items.map(({ day }) => day).sort()[0]
  }

  #open(user: string): Mailbox {
    const mailbox = this.of(user)
    this.#byUser.set(user, mailbox)
    return mailbox
  }
}
