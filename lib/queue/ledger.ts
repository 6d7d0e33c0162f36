import { isMessageEntry, type Entry, type MessageEntry, type Stamp } from '../journal/entries.ts'
import type { Arrival, Attempt, Ending, Failure } from '../journal/message-entries.ts'
import type { Projection } from '../journal/projection.ts'
import { leadOf, type MessageRecord, type Unanswered } from '../journal/records.ts'
import { advance, IllegalTransitionError, isState, isTerminal } from './machine.ts'

const MOST_RECENT = 100
const MOST_UNANSWERED = 100

/** A request that failed with one of these would fail in the same way again. */
const NOT_RETRIABLE = ['OWNER_ONLY', 'DESKTOP_ONLY', 'COMMAND_REFUSED']

interface SenderState {
  /** The unfinished messages that take their turn, oldest first. */
  lane: Set<MessageRecord>
  /** Oldest first. */
  unanswered: Unanswered[]
  /** The id of the record that led the latest turn handed to the agent. */
  latestTurn?: string
  /** When the agent last answered. */
  answeredAt?: number
}

type Saved = Pick<Ledger, 'open' | 'recent' | 'totals' | 'senders' | 'lastEntryAt'>

/** The state of every unfinished message and of the latest finished ones, as the journal has it. */
export class Ledger implements Projection<Saved> {
  /** Unfinished records, oldest first. */
  readonly open = new Map<string, MessageRecord>()
  /** The latest finished records, oldest first. */
  readonly recent: MessageRecord[] = []
  readonly totals = { replied: 0, failed: 0, timeout: 0, stopped: 0 }
  readonly senders = new Map<string, SenderState>()
  lastEntryAt: string | undefined

  of(sender: string): Readonly<SenderState> {
    return this.senders.get(sender) ?? { lane: new Set(), unanswered: [] }
  }

  lane(sender: string): ReadonlySet<MessageRecord> {
    return this.of(sender).lane
  }

  apply(entry: Entry, day: string): void {
    this.lastEntryAt = entry.at
    if (entry.type === 'downtime') for (const record of this.open.values()) record.downMs += entry.ms
    if (!isMessageEntry(entry)) return
    // A damaged first entry must show as a gap, and not pass for a later entry of a message that has expired.
    if (!isState(entry.state)) throw new IllegalTransitionError(`there is no state ${entry.state}`)
    if (entry.state === 'received') return this.#receive(entry, day)
    const record = this.open.get(entry.id)
    if (record) this.#change(record, entry)
    else if (this.recent.some(({ id }) => id === entry.id)) throw new IllegalTransitionError(`${entry.id} has ended`)
    // Otherwise the message's first entry has expired.
  }

  gap(): void {
    for (const record of this.open.values()) record.inDoubt = true
  }

  oldestDay(): string | undefined {
    return Array.from(this.open.values(), (record) => (record.retried?.sources[0] ?? record).day).sort()[0]
  }

  save(): Saved {
    const { open, recent, totals, senders, lastEntryAt } = this
    return { open, recent, totals, senders, lastEntryAt }
  }

  restore(saved: Saved): void {
    Object.assign(this, saved)
  }

  #stateOf(sender: string): SenderState {
    const state = this.of(sender)
    this.senders.set(sender, state)
    return state
  }

  #receive(arrival: Arrival & Stamp, day: string): void {
    const { id, from, text, kind, lagMs = 0, retryOf } = arrival as Partial<Arrival>
    if (typeof id !== 'string' || typeof from !== 'string' || typeof text !== 'string') {
      throw new TypeError('a received entry lacks its id, sender or text')
    }
    if (this.open.has(id)) throw new IllegalTransitionError(`message ${id} was already received`)
    const record: MessageRecord = { id, arrival, day, state: 'received', since: arrival.at, downMs: lagMs }
    this.open.set(id, record)
    if (kind !== 'control' && kind !== 'turn') this.#stateOf(from).lane.add(record)
    if (kind === 'retry') this.#takeOver(record, retryOf)
  }

  #change(record: MessageRecord, entry: Exclude<MessageEntry, { state: 'received' }>): void {
    const wasRunning = record.state === 'running'
    try {
      record.state = advance(record.state, entry.state)
    } catch (error) {
      if (!record.inDoubt) throw error
      // The step between is the missing entry. An ending is believed; anything else leaves the doubt.
      if (!isTerminal(entry.state)) return
      record.state = entry.state
    }
    record.since = entry.at
    if (entry.state === 'running') return
    record.inDoubt = false
    if (entry.state === 'queued')
      Object.assign(record, {
        extras: entry.extras ?? {},
        redo: entry.redo,
        session: entry.extras?.quote?.session ?? entry.extras?.session,
      })
    else if (entry.state === 'delivered') this.#deliver(record, entry)
    else this.#finish(record, entry, wasRunning)
  }

  #deliver(record: MessageRecord, attempt: Attempt & Stamp): void {
    record.attempt = attempt
    if (!attempt.joins) this.#stateOf(record.arrival.from).latestTurn = leadOf(record)
    if (attempt.retryOf) this.#takeOver(record, attempt.retryOf)
  }

  #takeOver(retry: MessageRecord, id: string | undefined): void {
    const { unanswered } = this.#stateOf(retry.arrival.from)
    const index = unanswered.findIndex((request) => request.id === id)
    if (index >= 0) retry.retried = unanswered.splice(index, 1)[0]
  }

  #finish(record: MessageRecord, entry: MessageEntry & Ending, wasRunning: boolean): void {
    // The reply stays in the journal and the outbox alone, as it may be megabytes long.
    const outcome = { ...entry, out: undefined }
    record.outcome = outcome
    this.open.delete(record.id)
    this.totals[outcome.state]++
    if (this.recent.push(record) > MOST_RECENT) this.recent.shift()

    const state = this.#stateOf(record.arrival.from)
    const isAnswer = outcome.state === 'replied' && record.attempt !== undefined && !record.attempt.native
    if (isAnswer) state.answeredAt = Date.parse(entry.at)
    if (!state.lane.delete(record)) return
    if (record.arrival.kind === 'command' && !record.attempt) {
      const requests = [...state.unanswered, ...[...state.lane].flatMap(({ retried }) => retried ?? [])]
      const behind = requests.filter(({ n, isPinned }) => n > record.arrival.n && !isPinned)
      for (const request of behind) request.target = outcome.target ?? request.target
    } else if (outcome.state !== 'replied') {
      keepUnanswered(state.unanswered, record, outcome, wasRunning)
    } else if (isAnswer) {
      for (const request of state.unanswered) request.isSuperseded = true
    }
  }
}

function keepUnanswered(
  list: Unanswered[],
  record: MessageRecord,
  failure: Ending & Failure,
  wasRunning: boolean,
): void {
  if (failure.state === 'failed' && NOT_RETRIABLE.includes(failure.error.code)) return
  if (failure.state === 'stopped' && failure.reason === 'revoked') return
  const { arrival, attempt, redo, retried } = record
  const together = list.findLast(({ id }) => id === leadOf(record))
  if (together) return void together.sources.push(record)
  const request: Unanswered = {
    id: record.id,
    n: arrival.n,
    sources: [...(retried?.sources ?? [record])],
    materials: attempt?.redo ?? redo?.materials ?? retried?.materials,
    failure,
    endedAt: Date.parse(record.since),
    target: failure.target ?? (attempt && { session: attempt.session }),
    isPinned: (attempt ?? retried ?? record.session) !== undefined,
    wasRunning,
    isSuperseded: false,
  }
  if (list.push(request) > MOST_UNANSWERED) list.shift()
}
