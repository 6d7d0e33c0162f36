/** What the outbox needs from the outside. */
import type { Journal } from '../journal/journal.ts'
import type { Log } from '../store/log.ts'
import type { Cutter } from './compose.ts'
import type { OutgoingFile } from '../journal/outbox-entries.ts'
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

/** A logged-in link to WeChat. */
export interface Carrier {
  bot: string
  /** Never rejects. */
  send(envelope: Envelope, signal: AbortSignal): Promise<SendResult>
  upload(file: OutgoingFile, to: string, signal: AbortSignal): Promise<object>
}

export interface OutboxWording {
  budgetSpent: string
  partSetAside: string
  fileNotSent(name: string, source: string): string
}

export interface OutboxSetup {
  journal: Journal
  mailboxes: Mailboxes
  log: Log
  limits: { sendIntervalMs: number; sendBudget: number; bubbleChars: number }
  wording: OutboxWording
  cutter(text: string): Cutter
  /** Nothing while logged out. */
  carrier(): Carrier | undefined
  admits(user: string): boolean
}
