/** What the outbox keeps in the journal. These fields are a stored format: see docs/journal.md. */
import { randomBytes } from 'node:crypto'

/**
 * `answer`: an answer or the notice in its place; these keep their order. `reply` and `prompt` go ahead of them.
 * `notification`: the agent's own word, rationed by the hour. `aside-notice`: says that something was set aside.
 * `progress`: of passing use. Prompts and progress live in memory only.
 */
export type OutgoingKind = 'answer' | 'reply' | 'prompt' | 'notification' | 'aside-notice' | 'progress'

export interface OutgoingFile {
  name: string
  /** The snapshot that is sent. */
  path: string
  /** Where the agent left it. */
  source: string
  size: number
}

/** One text or one file to send. Any journal line may carry some, as `out`. */
export interface Outgoing {
  /** Its identity, and the `client_id` of its first bubble. */
  key: string
  to: string
  kind: OutgoingKind
  /** The id of the message that it answers. */
  message?: string
  text?: string
  file?: OutgoingFile
  /** The key of the text that must go first. */
  after?: string
}

/** How far a bubble takes one outgoing text. */
export interface Part {
  key: string
  end: number
  message?: string
}

export interface Bubble {
  to: string
  clientId: string
  parts: Part[]
  /** Exactly what is sent: the text, or for a file the item that refers to its upload. */
  text?: string
  item?: object
  file?: OutgoingFile
  /** The length of the line at the end of `text` that says the budget is spent. */
  noteLength?: number
}

/**
 * Four are refusals, and say what follows: `refused` holds the mailbox; `outdated` is tried again at once, as the
 * user has written since; `halved` is tried again at half the length; `aside` waits for /next.
 * `dropped` is a prompt or progress notice that went stale while its outcome was unknown.
 */
export type BubbleOutcome = 'accepted' | 'unconfirmed' | 'refused' | 'outdated' | 'halved' | 'aside' | 'dropped'

export interface Sent {
  to: string
  clientId: string
  parts: Part[]
  outcome: BubbleOutcome
  messageId?: string
  code?: string
}

export type OutboxChange =
  | { type: 'post' }
  | ({ type: 'bubble' } & Bubble)
  | ({ type: 'sent' } & Sent)
  | { type: 'upload-failed'; to: string; key: string; message?: string; code: string }
  | { type: 'set-aside' | 'release'; to: string }

export function newClientId(): string {
  return `dsh-wechat-queue:${Date.now()}-${randomBytes(4).toString('hex')}`
}
