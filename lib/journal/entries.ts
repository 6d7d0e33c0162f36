/** Everything that the journal can hold. These fields are a stored format: see docs/journal.md. */
import type { MessageChange } from './message-entries.ts'
import type { OutboxChange, Outgoing } from './outbox-entries.ts'
import type { TurnChange } from './turn-entries.ts'

export const JOURNAL_VERSION = 2

/** What the writer adds to every entry. */
export interface Stamp {
  v: number
  n: number
  at: string
  /** The next entry belongs to the same write, and this one counts only together with it. */
  more?: true
}

/** Any entry may put texts and files into the outbox, so that an event and its reply are one write. */
export interface Reply {
  out?: Outgoing[]
}

/** Stands in the place of an erased entry. That of a message keeps its digests, so that a repeat is still known. */
export interface Erased {
  type: 'erased'
  digests?: string[]
}

/** A message's change has a `state` and no `type`. */
export type Change = ((MessageChange & { type?: undefined }) | TurnChange | OutboxChange | Erased) & Reply

export type Entry = Stamp & Change

export type MessageEntry = Entry & MessageChange

export function isMessageEntry(entry: Entry): entry is MessageEntry {
  return 'state' in entry && 'id' in entry
}

export function isArrival(entry: Entry): entry is Extract<MessageEntry, { state: 'received' }> {
  return entry.type === undefined && entry.state === 'received'
}
