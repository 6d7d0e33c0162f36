import { isPassing } from '../outbox/item.ts'
import type { JournalState } from './state.ts'
import type { MessageRecord } from '../journal/records.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { Outcome, TurnOrigin } from '../journal/message-entries.ts'
import type { State } from '../queue/machine.ts'
import { excerpt } from '../text/format.ts'

const MOST_OPEN = 50
const MOST_RECENT = 20
const EXCERPT_CHARACTERS = 60

/** One message in a list. */
export interface Row {
  id: string
  from: string
  /** Its beginning; empty for a bare attachment. */
  text: string
  state: State
  receivedAt: string
  since: string
  cause?: string
  retryOf?: string
  /** What began it, if it is a turn that no message began. */
  origin?: TurnOrigin
  /** Some of its answer is still in the outbox. */
  unsent: boolean
}

/** The queue at a glance. */
export interface Board {
  /** Oldest first, and only the first few of `openCount`. */
  open: Row[]
  openCount: number
  /** Newest first. */
  recent: Row[]
  /** Texts and files in the outbox. */
  unsentCount: number
  totals: Ledger['totals']
}

export function boardOf({ ledger, mailboxes }: Pick<JournalState, 'ledger' | 'mailboxes'>): Board {
  const unsent = mailboxes.all().flatMap((mailbox) => [...mailbox.items.values()].filter((item) => !isPassing(item)))
  const unsentFor = new Set(unsent.map((item) => item.message))
  const rowOf = (record: MessageRecord): Row => {
    const { id, arrival, attempt, state, since, outcome } = record
    return {
      id,
      from: arrival.from,
      text: excerpt(attempt?.redo?.at(-1)?.text ?? arrival.text, EXCERPT_CHARACTERS),
      state,
      receivedAt: arrival.at,
      since,
      cause: outcome && causeOf(outcome),
      retryOf: attempt?.retryOf ?? arrival.retryOf,
      origin: arrival.origin,
      unsent: unsentFor.has(id),
    }
  }
  // One sender's backlog must not push another's running turn off the list.
  const open = [...ledger.open.values()].filter((record, index) => index < MOST_OPEN || record.attempt)
  return {
    open: open.map(rowOf),
    openCount: ledger.open.size,
    recent: ledger.recent.slice(-MOST_RECENT).reverse().map(rowOf),
    unsentCount: unsent.length,
    totals: ledger.totals,
  }
}

function causeOf(outcome: Outcome): string | undefined {
  return outcome.state === 'failed' ? outcome.error.code : undefined
}
