/** What the outbox keeps in the journal. These fields are a stored format: see docs/journal.md. */

export type OutgoingKind =
  /** An answer, or the notice in its place. These keep their order. */
  | 'answer'
  /** The agent's own word, rationed by the hour. */
  | 'notification'
  /** A command's reply. It goes ahead of answers, as prompts and the three notices do. */
  | 'reply'
  | 'prompt'
  /** Says that WeChat refused a text or a file. */
  | 'aside-notice'
  /** Says that WeChat did not confirm some answers. */
  | 'resend-notice'
  /** Says that the journal cannot be written, so it is sent without waiting for the disk. */
  | 'disk-notice'
  /** Goes last, and only if sends can be spared. A newer one replaces it. */
  | 'progress'

export interface OutgoingFile {
  name: string
  /** The snapshot that is sent. */
  path: string
  /** Where the agent left it. Empty for a sample of the connection test. */
  source: string
  size: number
}

/** A text that is sent as a `.txt` file. */
export interface OutgoingDocument {
  name: string
  text: string
}

/** One text or one file to send. Any journal line may carry some, as `out`. */
export interface Outgoing {
  /** Its identity, and the `client_id` of its first bubble. */
  key: string
  to: string
  kind: OutgoingKind
  /** The id of the message that it answers. */
  message?: string
  /** The DSH session that it came from. */
  session?: string
  text?: string
  /** Follows the text. */
  document?: OutgoingDocument
  file?: OutgoingFile
  /** The key of the text that must go first. */
  after?: string
}

/** Names an outgoing item. The message id is there so that a search for a message finds the entry. */
export interface ItemRef {
  key: string
  message?: string
}

/** How far a bubble takes one outgoing text. */
export interface Part extends ItemRef {
  end: number
  /** This is the opening of a long text, which follows whole as a file. */
  opening?: true
}

export interface Bubble {
  to: string
  clientId: string
  parts: Part[]
  session?: string
  /** Exactly what is sent: the text, or for a file the item that refers to its upload. */
  text?: string
  item?: object
  file?: OutgoingFile
  /** The name of the uploaded file, if that is a document or a long text. */
  documentName?: string
  /** The length of the line at the end of `text` that says the budget is spent. */
  noteLength?: number
  /** It holds a `disk-notice`. */
  urgent?: true
}

/**
 * Four are refusals, and say what follows: `refused` holds the mailbox; `outdated` is tried again at once, as the
 * user has written since; `halved` is tried again at half the length; `aside` waits for /next.
 * `dropped` is a bubble whose texts were withdrawn while its outcome was unknown.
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
  | ({ type: 'upload-retry' | 'upload-failed'; to: string; code: string } & ItemRef)
  /** Without `items`, as earlier releases wrote them, these apply to all answers. */
  | { type: 'set-aside' | 'release'; to: string; items?: ItemRef[] }
  | { type: 'withdraw' | 'expire' | 'resend'; to: string; items: ItemRef[] }
