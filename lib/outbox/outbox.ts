import { dueItems, holdOf, isRationed, type Hold } from './budget.ts'
import { newClientId, type Outgoing, type OutgoingFile } from '../journal/outbox-entries.ts'
import type { Item, Mailbox } from './mailbox.ts'
import type { OutboxSetup } from './ports.ts'
import { Sender } from './sender.ts'
import type { UnjournaledLetter } from './unjournaled.ts'

/** Why something has not been sent. */
export type Obstacle = Hold['reason'] | 'rationed' | 'network' | 'disk'

export type Fate = 'sent' | 'unconfirmed' | 'failed' | 'waiting' | Obstacle

export interface Letter extends Pick<Outgoing, 'to' | 'kind' | 'message'> {
  text: string
  files?: OutgoingFile[]
}

export interface MailboxStatus {
  /** Answers and files that wait, apart from those set aside. */
  held: number
  aside: number
  unconfirmed: number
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
  readonly #sender: Sender
  #closed = false

  constructor(setup: OutboxSetup) {
    this.#setup = setup
    this.#sender = new Sender(setup)
    setup.journal.on('fault', () => this.wake())
    setup.journal.on('entry', (line) => {
      // A message that gets through is a good moment to try again.
      if (line.type === undefined && line.state === 'received') this.#sender.resends.delete(this.#mailbox(line.from))
      this.#sender.wake()
    })
  }

  /** Call this when the link or who is admitted has changed. */
  wake(): void {
    this.#sender.wake()
    this.#sender.progress.notify()
  }

  /** Journals a letter that ends no message. */
  post(letter: Letter): Item[] {
    const { out } = enclose(letter)
    this.#setup.journal.append({ type: 'post', out })
    const { items } = this.#mailbox(letter.to)
    return out.flatMap(({ key }) => items.get(key) ?? [])
  }

  /** Adds a text that is only worth sending until `signal` is aborted, and not after a restart. */
  postPassing(letter: Letter & { kind: 'prompt' | 'progress' }, signal: AbortSignal): Item {
    const mailbox = this.#mailbox(letter.to)
    // The newest word on progress replaces any that has not gone yet.
    for (const { key, kind } of mailbox.items.values()) {
      if (kind === 'progress' && letter.kind === 'progress') mailbox.items.delete(key)
    }
    const item = mailbox.add({ key: newClientId(), ...letter, text: letter.text.trimEnd() })
    signal.addEventListener('abort', () => {
      mailbox.items.delete(item.key)
      this.wake()
    })
    if (signal.aborted) mailbox.items.delete(item.key)
    this.#sender.wake()
    return item
  }

  /** Sends a text without the journal: because that cannot be written, or the reader may not be in it. */
  postUnjournaled(letter: UnjournaledLetter): void {
    this.#sender.unjournaled.add(letter)
    this.#sender.wake()
  }

  /** Keeps journaled items from being sent before `until` settles. */
  defer(out: Outgoing[], until: Promise<void>): void {
    for (const { key } of out) this.#sender.deferred.add(key)
    void until.finally(() => {
      for (const { key } of out) this.#sender.deferred.delete(key)
      this.#sender.wake()
    })
  }

  /** Sets the unsent answers aside until `release`. Gives whether there were any. */
  setAside(to: string): boolean {
    const hasAny = [...this.#mailbox(to).items.values()].some((item) => item.kind === 'answer' && !item.aside)
    if (hasAny) this.#setup.journal.append({ type: 'set-aside', to })
    return hasAny
  }

  /** Brings back what was set aside. Gives whether anything is now on its way. */
  release(to: string): boolean {
    if (this.status(to).aside > 0) this.#setup.journal.append({ type: 'release', to })
    return dueItems(this.#mailbox(to), Date.now()).some((item) => item.day)
  }

  contextToken(to: string): string | undefined {
    return this.#setup.mailboxes.find(to)?.window?.contextToken
  }

  /** When the first send of an item began. */
  beganAt(item: Item): number | undefined {
    return this.#sender.began.get(item)
  }

  fateOf(item: Item): Fate {
    const mailbox = this.#mailbox(item.to)
    if (!mailbox.items.has(item.key)) return item.failed ? 'failed' : item.unconfirmed ? 'unconfirmed' : 'sent'
    const text = (item.after && mailbox.items.get(item.after)) || item
    const isOverRation = isRationed(text) && !dueItems(mailbox, Date.now()).includes(text)
    return this.#obstacleOf(mailbox) ?? (isOverRation ? 'rationed' : 'waiting')
  }

  /** Waits until `isDone` holds, checking after every send, for `atMostMs` or until the outbox closes. */
  async until(isDone: () => boolean, atMostMs = Infinity): Promise<void> {
    const deadline = performance.now() + atMostMs
    while (!isDone() && !this.#closed && performance.now() < deadline) {
      await this.#sender.progress.wait(deadline - performance.now())
    }
  }

  status(to: string): MailboxStatus {
    const mailbox = this.#mailbox(to)
    const items = [...mailbox.items.values()].filter((item) => item.day)
    const aside = items.filter((item) => item.aside).length
    const isOverRation = items.some(isRationed) && dueItems(mailbox, Date.now()).length === 0
    const obstacle = this.#obstacleOf(mailbox) ?? (isOverRation ? 'rationed' : undefined)
    const code = this.#sender.resends.get(mailbox)?.code ?? mailbox.refusal?.code
    return { held: items.length - aside, aside, unconfirmed: mailbox.unconfirmed, obstacle, code }
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#sender.close()
  }

  #mailbox(user: string): Mailbox {
    return this.#setup.mailboxes.of(user)
  }

  #obstacleOf(mailbox: Mailbox): Obstacle | undefined {
    const { journal, limits } = this.#setup
    if (journal.fault) return 'disk'
    const hold = holdOf(mailbox, this.#setup.carrier()?.bot, limits.sendBudget, Date.now())
    return hold?.reason ?? (this.#sender.resends.has(mailbox) ? 'network' : undefined)
  }
}
