import { isArrival } from '../journal/entries.ts'
import type { Outgoing, OutgoingFile } from '../journal/outbox-entries.ts'
import { dueItems, holdOf, isRationed, type Hold } from './budget.ts'
import { newClientId } from './client-id.ts'
import { expireItems } from './expiry.ts'
import { countAnswers, isAnswer, isPassing, isUnconfirmed, refTo, type Item } from './item.ts'
import { add, emptyMailbox, itemsOf, keptItems, type Mailbox } from './mailbox.ts'
import type { OutboxSetup } from './ports.ts'
import { Senders } from './senders.ts'
import { removeSnapshot } from './snapshots.ts'

/** Why something has not been sent. */
export type Obstacle = Hold['reason'] | 'rationed' | 'network' | 'disk'

export type Fate = 'sent' | 'unconfirmed' | 'failed' | 'waiting' | Obstacle

export interface Letter extends Pick<Outgoing, 'to' | 'kind' | 'message' | 'session'> {
  text: string
  files?: OutgoingFile[]
}

export interface PassingLetter extends Omit<Letter, 'files'>, Pick<Outgoing, 'document'> {
  kind: 'prompt' | 'progress' | 'disk-notice'
}

export interface MailboxStatus {
  /** Texts and files that wait, apart from those set aside. */
  held: number
  /** Texts and files that /next would continue. */
  aside: number
  /** Answers that WeChat did not confirm, and that have not been resent. */
  unconfirmed: number
  /** The latest sends of any kind that WeChat did not confirm. */
  unconfirmedInARow: number
  /** Files that could not be sent, and that have not been resent. */
  missingFiles: number
  obstacle?: Obstacle
  code?: string
}

/** A letter as the fields of a journal line. It is in the outbox once that line is appended. */
export function enclose({ text, files = [], ...address }: Letter): { out: Outgoing[] } {
  // WeChat takes no empty bubble, which a blank text or a blank end would make.
  const words = text.trim() ? [{ key: newClientId(), ...address, text: text.trimEnd() }] : []
  return { out: [...words, ...files.map((file) => ({ key: newClientId(), ...address, file, after: words[0]?.key }))] }
}

/** Everything that the bridge says goes through here. */
export class Outbox {
  readonly #setup: OutboxSetup
  readonly #senders: Senders

  constructor(setup: OutboxSetup) {
    const { journal, mailboxes } = setup
    this.#setup = setup
    this.#senders = new Senders(setup)
    const leftOver = mailboxes.all().flatMap(keptItems).filter(isPassing)
    this.#expire()
    journal.on('day', () => this.#expire())
    journal.on('fault', () => this.#senders.changed())
    journal.on('entry', (entry) => {
      // A message that gets through is a good moment to try again.
      if (isArrival(entry)) this.#senders.resends.delete(entry.from)
      this.#senders.changed()
    })
    // After the caller's wiring, and before any sender runs.
    queueMicrotask(() => {
      for (const item of leftOver) this.#withdraw(item)
      this.wake()
    })
  }

  /** Call this when a connection, its health or who is admitted has changed. What has failed is retried at once. */
  wake(): void {
    this.#expire()
    this.#senders.retryNow()
  }

  /** Journals a letter that ends no message. */
  post(letter: Letter): Item[] {
    const { out } = enclose(letter)
    this.#setup.journal.append({ type: 'post', out })
    return itemsOf(this.#mailbox(letter.to), out)
  }

  /** Journals a text that is withdrawn when `signal` aborts, or else at the next start. */
  postPassing(letter: PassingLetter, signal: AbortSignal): Item {
    const { to } = letter
    const outgoing = { key: newClientId(), ...letter, text: letter.text.trimEnd() }
    if (!signal.aborted && !this.#senders.isClosed) {
      this.#setup.journal.append({ type: 'post', out: [outgoing] })
      signal.addEventListener('abort', () => this.#withdraw(outgoing), { once: true })
    }
    return this.#mailbox(to).items.get(outgoing.key) ?? { ...add(emptyMailbox(to), outgoing, '', 0), failed: true }
  }

  /** Makes one attempt to answer someone who must not be in the journal. */
  postUnjournaled({ to, text, contextToken }: { to: string; text: string; contextToken?: string }): void {
    const carrier = this.#setup.carrier(to)
    if (!carrier || this.#senders.isClosed) return
    const cut = this.#setup.cutter(text)
    for (let offset = 0; offset < text.length;) {
      const bubble = cut(offset, this.#setup.limits.bubbleChars)
      this.#senders.of(carrier.bot).sendOnce(carrier, { to, contextToken, clientId: newClientId(), text: bubble.text })
      offset = bubble.end
    }
  }

  /** Sets the unsent answers aside. Gives whether there were any. */
  setAside(to: string): boolean {
    const answers = [...this.#mailbox(to).items.values()].filter((item) => item.kind === 'answer' && !item.aside)
    return this.#record('set-aside', to, answers)
  }

  /** Continues what was last cut off. Gives whether anything is now on its way. */
  release(to: string): boolean {
    const mailbox = this.#mailbox(to)
    const latest = [...mailbox.items.values()].filter((item) => item.aside === 'latest')
    this.#record('release', to, latest)
    return dueItems(mailbox, Date.now()).some((item) => !isPassing(item))
  }

  /**
   * Sends again the answers that WeChat did not confirm and the files that could not be sent. Given a message, it does
   * so for that message only, and includes what is set aside. Gives whether there was any.
   */
  resend(to: string, message?: string): boolean {
    const mailbox = this.#mailbox(to)
    const items = keptItems(mailbox).filter((item) => {
      const isUndelivered = mailbox.undelivered.has(item.key)
      if (message === undefined) return isUndelivered || (item.aside && isUnconfirmed(item))
      return item.message === message && (isUndelivered || item.aside)
    })
    return this.#record('resend', to, items)
  }

  /** Lets go of those that match, among all that is set aside or could be resent. */
  dropUndelivered(to: string, matches: (item: Item) => boolean): void {
    const mailbox = this.#mailbox(to)
    const items = keptItems(mailbox).filter(
      (item) => (item.aside || mailbox.undelivered.has(item.key)) && matches(item),
    )
    this.#record('withdraw', to, items)
    for (const { file } of items) if (file) removeSnapshot(this.#setup, file)
  }

  contextToken(to: string): string | undefined {
    return this.#mailbox(to).window?.contextToken
  }

  /** An item that was withdrawn before all of it had gone counts as `failed`. */
  fateOf(item: Item): Fate {
    const mailbox = this.#mailbox(item.to)
    if (!mailbox.items.has(item.key)) return item.failed ? 'failed' : isUnconfirmed(item) ? 'unconfirmed' : 'sent'
    const text = (item.after && mailbox.items.get(item.after)) || item
    const isOverRation = isRationed(text) && !dueItems(mailbox, Date.now()).includes(text)
    return this.#obstacleOf(mailbox) ?? (isOverRation ? 'rationed' : 'waiting')
  }

  /** Whether WeChat has taken all of it, with or without confirming that. */
  hasLeft(item: Item): boolean {
    return ['sent', 'unconfirmed'].includes(this.fateOf(item))
  }

  /** Whether some of it has gone, or is with WeChat at this moment. */
  hasBegun(item: Item): boolean {
    const isPending = this.#mailbox(item.to).pending.some(({ parts }) => parts.some(({ key }) => key === item.key))
    return this.hasLeft(item) || item.offset > 0 || isPending
  }

  /** Waits until `isDone` holds, checking whenever a fate may have changed, for `atMostMs` or until the outbox closes. */
  async until(isDone: () => boolean, atMostMs = Infinity): Promise<void> {
    const deadline = performance.now() + atMostMs
    while (!isDone() && !this.#senders.isClosed && performance.now() < deadline) {
      await this.#senders.progress.wait(deadline - performance.now())
    }
  }

  status(to: string): MailboxStatus {
    const mailbox = this.#mailbox(to)
    const held = [...mailbox.items.values()].filter((item) => !isPassing(item) && !item.aside)
    const kept = keptItems(mailbox).filter(isAnswer)
    const isOverRation = held.some(isRationed) && dueItems(mailbox, Date.now()).length === 0
    return {
      held: held.length,
      aside: kept.filter((item) => item.aside === 'latest').length,
      unconfirmed: countAnswers(kept.filter(isUnconfirmed)),
      unconfirmedInARow: mailbox.unconfirmedInARow,
      missingFiles: kept.filter(({ file, failed }) => file && failed).length,
      obstacle: this.#obstacleOf(mailbox) ?? (isOverRation ? 'rationed' : undefined),
      code: this.#senders.resends.get(to)?.code ?? mailbox.refusal?.code,
    }
  }

  close(): Promise<void> {
    return this.#senders.close()
  }

  #mailbox(user: string): Mailbox {
    return this.#setup.mailboxes.of(user)
  }

  /** Journals a change to these items, and gives whether there are any. */
  #record(type: 'withdraw' | 'set-aside' | 'release' | 'resend', to: string, items: Item[]): boolean {
    if (items.length > 0) this.#setup.journal.append({ type, to, items: items.map(refTo) })
    return items.length > 0
  }

  #withdraw(outgoing: Outgoing): void {
    const { to } = outgoing
    if (!this.#senders.isClosed) this.#record('withdraw', to, itemsOf(this.#mailbox(to), [outgoing]))
    this.#senders.changed()
  }

  #expire(): void {
    if (!this.#senders.isClosed) expireItems(this.#setup)
  }

  #obstacleOf(mailbox: Mailbox): Obstacle | undefined {
    const { journal, limits } = this.#setup
    if (journal.fault) return 'disk'
    const hold = holdOf(mailbox, this.#setup.carrier(mailbox.to)?.bot, limits.sendBudget, Date.now())
    return hold?.reason ?? (this.#senders.resends.has(mailbox.to) ? 'network' : undefined)
  }
}
