/** One person's share of the outbox's state. Only `Mailboxes.apply` calls the functions that change it. */
import type { Bubble, ItemRef, Outgoing } from '../journal/outbox-entries.ts'
import { answerId, isAnswer, isUnconfirmed, type Item } from './item.ts'

export type { Item }

/** All that waits for one person, and what is known of the right to send to them. Plain data. */
export interface Mailbox {
  to: string
  /** What is still to be sent, oldest first. */
  items: Map<string, Item>
  /** Answers that WeChat did not confirm and files that could not be sent, until they are resent or expire. */
  undelivered: Map<string, Item>
  /** The bot that the user last wrote to, and the token of that message. */
  window?: { bot: string; contextToken?: string }
  /** When the user last wrote, by WeChat's clock. */
  serverTime?: number
  /** The times of the sends since the user last wrote. */
  spent: number[]
  /** The times at which the last day's notifications began to go out. */
  notified: number[]
  /** When the latest send ended, so that a restart keeps the pace. */
  lastSentAt: number
  /** Nothing has been tried since the user last wrote. */
  isFresh: boolean
  /** The latest bubble said that the budget is spent. */
  isBudgetSpent: boolean
  refusal?: { at: number; count: number; code?: string }
  /** Bubbles whose outcome is not known: at most one ordinary and one urgent. */
  pending: Bubble[]
  unconfirmedInARow: number
}

export function emptyMailbox(to: string): Mailbox {
  return {
    to,
    items: new Map(),
    undelivered: new Map(),
    spent: [],
    notified: [],
    lastSentAt: 0,
    isFresh: false,
    isBudgetSpent: false,
    pending: [],
    unconfirmedInARow: 0,
  }
}

/** Those of the named items that are still to be sent. */
export function itemsOf({ items }: Mailbox, refs: ItemRef[]): Item[] {
  return refs.flatMap(({ key }) => items.get(key) ?? [])
}

/** All that is still to be sent or may be resent. */
export function keptItems({ items, undelivered }: Mailbox): Item[] {
  return [...items.values(), ...undelivered.values()]
}

export function add(mailbox: Mailbox, outgoing: Outgoing, day: string, postedAt: number): Item {
  const { kind } = outgoing
  if (kind === 'progress' || kind === 'resend-notice') remove(mailbox, ofKind(mailbox, kind))
  if (kind === 'resend-notice') for (const item of mailbox.undelivered.values()) item.resendOffered = true
  const item = { ...outgoing, day, postedAt, offset: 0, strikes: 0 }
  mailbox.items.set(item.key, item)
  return item
}

export function remove(mailbox: Mailbox, refs: ItemRef[]): void {
  for (const item of itemsOf(mailbox, refs)) item.failed = true
  for (const { key } of refs) {
    mailbox.items.delete(key)
    mailbox.undelivered.delete(key)
  }
}

/** A message from the user renews the right to send. */
export function renewWindow(
  mailbox: Mailbox,
  bot: string,
  { contextToken, lagMs = 0, raw }: { contextToken?: string; lagMs?: number; raw?: unknown },
  receivedAt: number,
): void {
  const { window } = mailbox
  const held = [...mailbox.items.values()].filter((item) => isAnswer(item) && !item.aside)
  const offered = [...mailbox.items.values()].filter((item) => item.isRefusedPart && item.aside === 'latest')
  if (held.length > 0 && (mailbox.isBudgetSpent || mailbox.refusal)) markLatestCutOff(mailbox, [...held, ...offered])
  mailbox.window = { bot, contextToken: contextToken ?? (window?.bot === bot ? window.contextToken : undefined) }
  // WeChat began its count when the user wrote, which may be a while before the message got here.
  mailbox.spent = mailbox.spent.filter((time) => time > receivedAt - lagMs && time <= receivedAt)
  mailbox.serverTime = Number((raw as { create_time_ms?: unknown } | undefined)?.create_time_ms) || undefined
  mailbox.isFresh = true
  mailbox.isBudgetSpent = false
  mailbox.refusal = undefined
}

export function setAside(mailbox: Mailbox, refs: ItemRef[] = ofKind(mailbox, 'answer')): void {
  const items = itemsOf(mailbox, refs)
  markLatestCutOff(mailbox, items)
  for (const item of items) item.aside = 'latest'
}

/** They go to the end of the line, behind newer answers. */
export function release(mailbox: Mailbox, refs: ItemRef[] = ofKind(mailbox, 'answer')): void {
  for (const item of itemsOf(mailbox, refs)) {
    if (!item.aside) continue
    item.aside = undefined
    mailbox.items.delete(item.key)
    mailbox.items.set(item.key, item)
  }
}

/** Puts items back in line, each from its first bubble that may not have arrived. */
export function resend(mailbox: Mailbox, refs: ItemRef[]): void {
  for (const { key } of refs) {
    const item = mailbox.undelivered.get(key) ?? mailbox.items.get(key)
    if (!item) continue
    const { to, kind, message, session, text, file, after, day, postedAt } = item
    const offset = item.unconfirmedFrom ?? item.offset
    const outgoing = { key, to, kind, message, session, text, file, after }
    const asFile = item.asFile && offset > 0
    mailbox.undelivered.delete(key)
    Object.assign(add(mailbox, outgoing, day, postedAt), { offset, asFile, tried: true })
  }
  if (![...mailbox.undelivered.values()].some(isUnconfirmed)) remove(mailbox, ofKind(mailbox, 'resend-notice'))
}

/** These items are now what /next continues, in place of any other answer that was set aside. */
function markLatestCutOff(mailbox: Mailbox, cutOff: Item[]): void {
  const answers = new Set(cutOff.map(answerId))
  for (const item of mailbox.items.values()) if (item.aside && !answers.has(answerId(item))) item.aside = 'earlier'
}

function ofKind({ items }: Mailbox, kind: Outgoing['kind']): Item[] {
  return [...items.values()].filter((item) => item.kind === kind)
}
