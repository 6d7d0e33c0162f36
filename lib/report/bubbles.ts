import type { Entry } from '../journal/entries.ts'
import type { ItemRef } from '../journal/outbox-entries.ts'
import { isPassing, type Item } from '../outbox/item.ts'
import { itemsOf } from '../outbox/mailbox.ts'
import { Mailboxes } from '../outbox/mailboxes.ts'
import { excerpt } from '../text/format.ts'
import type { BubbleFate } from '../text/wording/report.ts'

const EXCERPT_CHARACTERS = 40

export interface TraceBubble {
  /** The beginning of this message's share of the bubble, or a file's name. */
  text: string
  fate: BubbleFate
  at?: string
  code?: string
}

/** Lists every try of a message's bubbles, and then what is still to go, by replaying the entries that mention it. */
export function traceBubbles(id: string, entries: Entry[]): TraceBubble[] {
  const mailboxes = new Mailboxes()
  const bubbles = new Map<string, TraceBubble>()
  const isOurs = (item: Item): boolean => item.message === id && !isPassing(item)
  const ours = (to: string, refs: ItemRef[]): Item[] => itemsOf(mailboxes.of(to), refs).filter(isOurs)

  for (const entry of entries) {
    const { at } = entry
    if (entry.type === 'bubble') {
      const [item] = ours(entry.to, entry.parts)
      const end = entry.parts.find(({ key }) => key === item?.key)?.end
      if (item) bubbles.set(entry.clientId, { text: entry.documentName ?? restOf(item, end), fate: 'sending', at })
    } else if (entry.type === 'sent') {
      const bubble = bubbles.get(entry.clientId)
      if (bubble) Object.assign(bubble, { fate: entry.outcome, at, code: entry.code })
    } else if (entry.type === 'upload-failed') {
      const [item] = ours(entry.to, [entry])
      if (item) bubbles.set(String(entry.n), { text: restOf(item), fate: 'upload-failed', at, code: entry.code })
    } else if (entry.type === 'expire') {
      for (const item of ours(entry.to, entry.items)) {
        bubbles.set(`expired ${item.key}`, { text: restOf(item), fate: 'dropped', at })
      }
    }
    mailboxes.apply(entry, '')
  }

  const unsent = mailboxes.all().flatMap(({ items, pending }) =>
    [...items.values()].filter(isOurs).flatMap((item): TraceBubble[] => {
      // What a bubble of unknown outcome holds is listed already.
      const sending = pending.flatMap(({ parts }) => parts).find(({ key }) => key === item.key)
      const text = sending ? (item.text?.slice(sending.end) ?? '') : restOf(item)
      return text ? [{ text, fate: item.aside ? 'set-aside' : 'waiting' }] : []
    }),
  )
  return [...bubbles.values(), ...unsent].map((each) => ({ ...each, text: excerpt(each.text, EXCERPT_CHARACTERS) }))
}

function restOf({ file, text = '', offset }: Item, end?: number): string {
  return file?.name ?? text.slice(offset, end)
}
