import type { ItemRef, Outgoing } from '../journal/outbox-entries.ts'

/** An outgoing text or file, and how far it has come. */
export interface Item extends Outgoing {
  /** The day of the journal file that holds it. */
  day: string
  postedAt: number
  /** Where in the text the next bubble begins. */
  offset: number
  /** Its key has served as a `client_id`. */
  tried?: boolean
  /** How often it was refused as the first send after a message from the user. */
  strikes: number
  /** A shorter bubble length, once it is suspected of being too long. */
  limit?: number
  /** Its opening has gone, and the whole text follows as a file. */
  asFile?: boolean
  uploadFailures?: number
  /** /next continues the `latest` that was set aside. What is `earlier` can only be resent from the panel. */
  aside?: 'latest' | 'earlier'
  /** It is one refused bubble, whose notice has offered /next. */
  isRefusedPart?: boolean
  /** A part of it was refused, could not be uploaded, or was withdrawn. */
  failed?: boolean
  /** The offset of the first bubble that WeChat took without returning a message id. */
  unconfirmedFrom?: number
  /** A notice has offered to resend it. */
  resendOffered?: boolean
  /** When WeChat had returned a message id for every bubble of it and for its document, on the local clock. */
  confirmedAt?: number
}

export type UploadKind = 'file' | 'long-text' | 'document'

/** What the item's next bubble needs uploaded, or nothing if that bubble is text. */
export function nextUpload(item: Item): UploadKind | undefined {
  if (item.file) return 'file'
  if (item.asFile) return 'long-text'
  return item.document && charactersLeft(item) === 0 ? 'document' : undefined
}

export function charactersLeft({ text = '', offset }: Item): number {
  return text.length - offset
}

/** Whether it is only worth sending for a while, and never after a restart. */
export function isPassing({ kind }: Outgoing): boolean {
  return kind === 'prompt' || kind === 'progress' || kind === 'disk-notice'
}

/** Whether it is an answer or a notification, which the user must get however late. */
export function isAnswer({ kind }: Outgoing): boolean {
  return kind === 'answer' || kind === 'notification'
}

export function isUnconfirmed(item: Item): boolean {
  return item.unconfirmedFrom !== undefined
}

/** The same for a text and the files that go with it. */
export function answerId({ message, after, key }: Outgoing): string {
  return message ?? after ?? key
}

export function countAnswers(items: Item[]): number {
  return new Set(items.map(answerId)).size
}

export function refTo({ key, message }: ItemRef): ItemRef {
  return { key, message }
}
