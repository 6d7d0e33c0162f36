/** How bubbles and uploads move a mailbox's items on. Only `Mailboxes.apply` calls these. */
import type { Bubble, Part, Sent } from '../journal/outbox-entries.ts'
import { DAY_MS } from '../store/clock.ts'
import { isRationed } from './budget.ts'
import { charactersLeft, isAnswer, isPassing, isUnconfirmed, nextUpload, type Item } from './item.ts'
import { add, itemsOf, setAside, type Mailbox } from './mailbox.ts'

export function applyBubble(mailbox: Mailbox, bubble: Bubble): void {
  for (const item of itemsOf(mailbox, bubble.parts)) item.tried = true
  mailbox.pending = [...mailbox.pending.filter(({ urgent }) => urgent !== bubble.urgent), bubble]
}

export function applySent(mailbox: Mailbox, sent: Sent, at: number): void {
  const bubble = mailbox.pending.find(({ clientId }) => clientId === sent.clientId)
  const items = itemsOf(mailbox, sent.parts)
  mailbox.pending = mailbox.pending.filter((other) => other !== bubble)
  mailbox.lastSentAt = at
  // Again, in case the bubble's own line is damaged: WeChat would swallow another text under the same id.
  for (const item of items) item.tried = true
  switch (sent.outcome) {
    case 'accepted':
    case 'unconfirmed':
      mailbox.refusal = undefined
      mailbox.isBudgetSpent = bubble?.noteLength !== undefined
      mailbox.unconfirmedInARow = sent.outcome === 'accepted' ? 0 : mailbox.unconfirmedInARow + 1
      mailbox.spent.push(at)
      for (const item of items) noteTaken(mailbox, item, sent.outcome === 'accepted', at)
      for (const part of sent.parts) advance(mailbox, part, at)
      break
    case 'outdated':
      return
    case 'dropped':
      mailbox.spent.push(at)
      break
    case 'refused':
      mailbox.refusal = { at, count: (mailbox.refusal?.count ?? 0) + 1, code: sent.code }
      if (mailbox.isFresh) for (const item of items) item.strikes++
      break
    case 'halved':
      for (const item of items) item.limit = bubble?.text ? bubble.text.length >> 1 : undefined
      break
    case 'aside':
      // Without the bubble's own line there is nothing to keep aside, so its text stays in line.
      if (bubble) skipBubble(mailbox, bubble, items, at)
  }
  mailbox.isFresh = false
}

/** A long text goes on as bubbles. A file of an answer is kept for a resend, if its snapshot still exists. */
export function giveUpFile(mailbox: Mailbox, item: Item, code?: string): void {
  item.strikes = 0
  if (item.asFile) {
    item.asFile = false
    return
  }
  item.failed = true
  mailbox.items.delete(item.key)
  if (isAnswer(item) && code !== 'ENOENT') mailbox.undelivered.set(item.key, item)
}

function noteTaken(mailbox: Mailbox, item: Item, isConfirmed: boolean, at: number): void {
  item.strikes = 0
  if (isRationed(item)) mailbox.notified = [...mailbox.notified.filter((time) => time > at - DAY_MS && time <= at), at]
  if (isConfirmed) return
  item.unconfirmedFrom ??= item.offset
  if (item.kind === 'resend-notice') for (const other of mailbox.undelivered.values()) other.resendOffered = false
}

function advance(mailbox: Mailbox, { key, end, opening }: Part, at: number): void {
  const item = mailbox.items.get(key)
  if (!item) return
  const isDocumentLeft = item.document !== undefined && !nextUpload(item)
  item.offset = end
  if (opening) item.asFile = true
  if (charactersLeft(item) > 0 || isDocumentLeft) return
  mailbox.items.delete(key)
  if (!isUnconfirmed(item) && !item.failed) item.confirmedAt = at
  if (isUnconfirmed(item) && isAnswer(item)) mailbox.undelivered.set(key, item)
}

/** A refused text becomes an item of its own, set aside, so that the rest of its answer can go on without it. */
function skipBubble(mailbox: Mailbox, bubble: Bubble, items: Item[], at: number): void {
  if (bubble.text === undefined) return items.forEach((item) => giveUpFile(mailbox, item))
  const kept = items.find((item) => !isPassing(item))
  if (kept) {
    const { to, message, session, day } = kept
    const text = bubble.text.slice(0, bubble.text.length - (bubble.noteLength ?? 0))
    const outgoing = { key: `${bubble.clientId}-aside`, to, message, session, text, after: kept.key }
    const item = add(mailbox, { ...outgoing, kind: 'answer' }, day, at)
    item.isRefusedPart = true
    // A refused notice must not push aside the text that it is about.
    if (isAnswer(kept)) setAside(mailbox, [item])
    else item.aside = 'latest'
  }
  for (const item of items) Object.assign(item, { strikes: 0, failed: true })
  for (const part of bubble.parts) advance(mailbox, part, at)
}
