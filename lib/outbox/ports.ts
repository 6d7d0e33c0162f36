/** What the outbox needs from the outside. */
import type { Journal } from '../journal/journal.ts'
import type { Log } from '../store/log.ts'
import type { Mailboxes } from './mailboxes.ts'

export type SendResult =
  | { outcome: 'accepted'; messageId: string }
  | { outcome: 'unconfirmed' }
  | { outcome: 'logged-out' }
  | { outcome: 'refused' | 'invalid' | 'unknown'; code: string }

/** One send: a text, or the item that an upload gave. */
export interface Envelope {
  to: string
  clientId: string
  contextToken?: string
  text?: string
  item?: object
}

/** Gives the bubble of a text that begins at `offset` and has at most `limit` characters. */
export type Cutter = (offset: number, limit: number) => { text: string; end: number }

/** One login's connection to WeChat. */
export interface Carrier {
  bot: string
  isOffline?: boolean
  /** Never rejects. */
  send(envelope: Envelope, signal: AbortSignal): Promise<SendResult>
  /** One attempt. The `code` of its error says whether another is worth making. */
  upload(file: { path: string; name: string }, to: string, signal: AbortSignal): Promise<object>
}

export interface OutboxWording {
  budgetSpent: string
  partSetAside: string
  fileNotSent(name: string, source: string): string
  fullTextFollows: string
  fullTextName: string
  fullTextNotSent: string
  writtenAt(time: string): string
  offerResend(answers: number): string
}

export interface OutboxSetup {
  journal: Journal
  mailboxes: Mailboxes
  log: Log
  limits: { sendIntervalMs: number; sendBudget: number; bubbleChars: number; retentionDays: number }
  wording: OutboxWording
  cutter(text: string): Cutter
  /** The login that reaches this user; nothing while that is logged out. */
  carrier(user: string): Carrier | undefined
  admits(user: string): boolean
}
