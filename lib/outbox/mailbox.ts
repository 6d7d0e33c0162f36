import type { Bubble, Outgoing, Sent } from '../journal/outbox-entries.ts'

const DAY_MS = 86_400_000

/** An outgoing text or file, and how far it has come. */
export interface Item extends Outgoing {
  /** The day of the journal file that holds it; none if it lives in memory only. */
  day?: string
  /** Where in the text the next bubble begins. */
  offset: number
  /** Its key has served as a `client_id`. */
  tried?: boolean
  /** How often it was refused as the first send after a message from the user. */
  strikes: number
  /** A shorter bubble length, once it is suspected of being too long. */
  limit?: number
  /** It waits for /next. */
  aside?: boolean
  /** A part of it could not be sent, and the user was told. */
  failed?: boolean
  unconfirmed?: boolean
}

/** All that waits for one person, and what is known of the right to send to them. */
export class Mailbox {
  readonly to: string
  /** Oldest first. */
  readonly items = new Map<string, Item>()
  /** The bot that the user last wrote to, and the token of that message. */
  window: { bot: string; contextToken?: string } | undefined
  /** The times of the sends since the user last wrote. */
  spent: number[] = []
  /** The times at which the last day's notifications began to go out. */
  notified: number[] = []
  /** Nothing has been tried since the user last wrote. */
  isFresh = false
  refusal: { at: number; count: number; code?: string } | undefined
  /** The bubble that was tried and whose outcome is not known. */
  pending: Bubble | undefined
  /** How many bubbles in a row WeChat took without confirming them. */
  unconfirmed = 0

  constructor(to: string) {
    this.to = to
  }

  add(outgoing: Outgoing, day?: string): Item {
    const item = { ...outgoing, day, offset: 0, strikes: 0 }
    this.items.set(item.key, item)
    return item
  }

  heard(bot: string, contextToken: string | undefined, writtenAt: number, receivedAt: number): void {
    this.window = {
      bot,
      contextToken: contextToken ?? (this.window?.bot === bot ? this.window.contextToken : undefined),
    }
    // WeChat began its count when the user wrote, which may be a while before the message got here.
    this.spent = this.spent.filter((time) => time > writtenAt && time <= receivedAt)
    this.isFresh = true
    this.refusal = undefined
  }

  tried(bubble: Bubble): void {
    for (const item of this.itemsOf(bubble)) item.tried = true
    this.pending = bubble
  }

  settle(sent: Sent, at: number): void {
    const bubble = this.pending?.clientId === sent.clientId ? this.pending : undefined
    const items = this.itemsOf(sent)
    if (bubble) this.pending = undefined
    // Again, in case the bubble's own line is damaged: WeChat would swallow another text under the same id.
    for (const item of items) item.tried = true
    switch (sent.outcome) {
      case 'accepted':
      case 'unconfirmed':
        this.refusal = undefined
        this.unconfirmed = sent.outcome === 'accepted' ? 0 : this.unconfirmed + 1
        for (const item of items) this.#noteSent(item, sent.outcome === 'unconfirmed', at)
        this.#advance(sent)
        this.spent.push(at)
        break
      case 'outdated':
        return
      case 'dropped':
        this.spent.push(at)
        break
      case 'refused':
        this.refusal = { at, count: (this.refusal?.count ?? 0) + 1, code: sent.code }
        if (this.isFresh) for (const item of items) item.strikes++
        break
      case 'halved':
        for (const item of items) item.limit = bubble?.text ? bubble.text.length >> 1 : undefined
        break
      case 'aside':
        // Without the bubble's own line there is nothing to keep aside, so its text stays in line.
        if (!bubble) break
        this.#keepAside(bubble, items)
        for (const item of items) Object.assign(item, { strikes: 0, failed: true })
        this.#advance(sent)
    }
    this.isFresh = false
  }

  /** Gives up on a file that cannot be uploaded. */
  discard(key: string): void {
    const item = this.items.get(key)
    if (item) item.failed = true
    this.items.delete(key)
  }

  /** Sets the unsent answers aside, or brings back all that was set aside. */
  setAside(aside: boolean): void {
    for (const item of this.items.values()) if (item.kind === 'answer') item.aside = aside
  }

  itemsOf({ parts }: Pick<Bubble, 'parts'>): Item[] {
    return parts.flatMap(({ key }) => this.items.get(key) ?? [])
  }

  #noteSent(item: Item, isUnconfirmed: boolean, at: number): void {
    item.strikes = 0
    item.unconfirmed ||= isUnconfirmed
    if (item.kind !== 'notification' || item.file || item.offset > 0) return
    this.notified = [...this.notified.filter((time) => time > at - DAY_MS), at]
  }

  #advance({ parts }: Sent): void {
    for (const { key, end } of parts) {
      const item = this.items.get(key)
      if (item) item.offset = end
      if (item && end >= (item.text?.length ?? 0)) this.items.delete(key)
    }
  }

  /** The bubble becomes a text of its own, so that the rest of its answer can go on without it. */
  #keepAside(bubble: Bubble, items: Item[]): void {
    const kept = items.find((item) => item.day)
    if (!kept || bubble.text === undefined) return
    const text = bubble.text.slice(0, bubble.text.length - (bubble.noteLength ?? 0))
    const outgoing = {
      key: `${bubble.clientId}-aside`,
      to: this.to,
      kind: 'answer',
      message: kept.message,
      text,
    } as const
    this.add(outgoing, kept.day).aside = true
  }
}
