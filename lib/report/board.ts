import { isMishap, type MessageRecord } from '../journal/records.ts'
import { deliveries, type Delivery } from '../outbox/delivery.ts'
import { isPassing } from '../outbox/item.ts'
import type { Ledger } from '../queue/ledger.ts'
import { rowOf, type Row } from './row.ts'
import type { JournalState } from './state.ts'

const MOST_OPEN = 50
const MOST_RECENT = 20

/** The queue at a glance. */
export interface Board {
  /** Oldest first, and only the first few of `openCount`. */
  open: Row[]
  openCount: number
  /** Newest first. */
  recent: Row[]
  /** The answers that are not known to be whole on the phone, by the id of the row that leads their turn. */
  deliveries: Partial<Record<string, Delivery>>
  /** The ids of those, and of the requests that went unanswered against their sender's wish. */
  needAttention: string[]
  /** Texts and files in the outbox. */
  unsentCount: number
  totals: Ledger['totals']
}

/** `waiting` are the messages that will share a turn, which the journal tells only once it has begun. */
export function boardOf(
  { ledger, mailboxes }: Pick<JournalState, 'ledger' | 'mailboxes'>,
  waiting: MessageRecord[][] = [],
): Board {
  const unsent = mailboxes.all().flatMap((mailbox) => [...mailbox.items.values()].filter((item) => !isPassing(item)))
  const undelivered = deliveries(mailboxes)
  const unanswered = [...ledger.senders.values()].flatMap((sender) => sender.unanswered).filter(isMishap)
  // One sender's backlog must not push another's running turn off the list.
  const open = [...ledger.open.values()].filter((record, index) => index < MOST_OPEN || record.attempt)
  const leads = new Map(waiting.flatMap((records) => records.slice(1).map(({ id }) => [id, records[0]?.id] as const)))
  return {
    open: open.map(rowOf).map((row) => ({ ...row, lead: leads.get(row.id) ?? row.lead })),
    openCount: ledger.open.size,
    recent: ledger.recent.slice(-MOST_RECENT).reverse().map(rowOf),
    deliveries: Object.fromEntries(undelivered),
    needAttention: [...new Set([...undelivered.keys(), ...unanswered.map(({ id }) => id)])],
    unsentCount: unsent.length,
    totals: ledger.totals,
  }
}
