import { isMessageEntry, type Entry, type MessageEntry, type Stamp } from '../journal/entries.ts'
import type { Arrival, Attempt, Ending, Extras } from '../journal/message-entries.ts'
import type { Projection } from '../journal/projection.ts'
import { advance, IllegalTransitionError, isState, isTerminal, type State } from './machine.ts'

const RECENT_MESSAGES = 100
/** `writtenAt` rests on the server's time, which comes in whole seconds and over a network. */
const TIME_DOUBT_MS = 10_000

/** Where one message is. */
export interface MessageRecord {
  readonly id: string
  readonly arrival: Arrival & Stamp
  readonly day: string
  state: State
  /** When it entered this state. */
  since: string
  /** Set once it has been queued. */
  extras?: Extras
  attempt?: Attempt
  outcome?: Ending
  /** A journal line that may have been about this message is missing. */
  inDoubt?: boolean
}

/** When the user sent a message, by this computer's clock. */
export function writtenAt({ arrival }: MessageRecord): number {
  return Date.parse(arrival.at) - (arrival.lagMs ?? 0)
}

/** Whether the user had sent `record` when they sent `command`, which WeChat may have delivered much later. */
export function precedes(record: MessageRecord, command: MessageRecord): boolean {
  const isLate = (command.arrival.lagMs ?? 0) > TIME_DOUBT_MS
  return record.arrival.n < command.arrival.n && !(isLate && writtenAt(record) > writtenAt(command) + TIME_DOUBT_MS)
}

/** The id of the message that leads the turn this one is part of. */
export function leadOf(record: MessageRecord): string {
  return record.attempt?.with ?? record.outcome?.with ?? record.id
}

interface LaneState {
  sender: string
  records: Set<MessageRecord>
  unanswered: MessageRecord[]
  latestTurn?: string
}

/** The state of every message, as the journal has it. Of a finished message, little more than its id is kept. */
export class Ledger implements Projection {
  /** Unfinished messages, oldest first. */
  readonly open = new Map<string, MessageRecord>()
  /** The latest finished messages, oldest first. */
  readonly recent: MessageRecord[] = []
  readonly totals = { replied: 0, failed: 0, timeout: 0, stopped: 0 }

  readonly #lanes = new Map<string, LaneState>()

  save(): object {
    return { open: this.open, recent: this.recent, totals: this.totals, lanes: this.#lanes }
  }

  restore({ lanes, ...rest }: { lanes: Map<string, LaneState> }): void {
    Object.assign(this, rest)
    for (const [sender, lane] of lanes) this.#lanes.set(sender, lane)
  }

  /** The id of the message that led the latest turn handed to the sender's agent. */
  latestTurn(sender: string): string | undefined {
    return this.#lanes.get(sender)?.latestTurn
  }

  /** A sender's unfinished messages that take their turn, oldest first. */
  lane(sender: string): ReadonlySet<MessageRecord> {
    return this.#lanes.get(sender)?.records ?? new Set()
  }

  /** The messages of the sender's latest turn that went without an answer, until they are retried. */
  lastUnanswered(sender: string): readonly MessageRecord[] {
    return this.#lanes.get(sender)?.unanswered ?? []
  }

  apply(entry: Entry, day: string): void {
    if (!isMessageEntry(entry)) return
    // A damaged first line must show as a gap, and not pass for a later line of a message that has expired.
    if (!isState(entry.state)) throw new IllegalTransitionError(`there is no state ${entry.state}`)
    if (entry.state === 'received') return this.#receive(entry, day)
    const record = this.open.get(entry.id)
    if (record) this.#change(record, entry)
    else if (this.recent.some(({ id }) => id === entry.id))
      throw new IllegalTransitionError(`message ${entry.id} has ended`)
    // Otherwise the message's first line has expired.
  }

  gap(): void {
    for (const record of this.open.values()) record.inDoubt = true
  }

  oldestDay(): string | undefined {
    return this.open.values().next().value?.day
  }

  #receive(arrival: Arrival & Stamp, day: string): void {
    const { id, from, text } = arrival as Partial<Arrival>
    if (typeof id !== 'string' || typeof from !== 'string' || typeof text !== 'string') {
      throw new TypeError('a received line lacks its id, sender or text')
    }
    if (this.open.has(id)) throw new IllegalTransitionError(`message ${id} was already received`)
    const record: MessageRecord = { id, arrival, day, state: 'received', since: arrival.at }
    const lane = this.#lanes.get(from) ?? { sender: from, records: new Set(), unanswered: [] }
    this.#lanes.set(from, lane)
    if (arrival.kind !== 'control') lane.records.add(record)
    this.open.set(id, record)
  }

  #change(record: MessageRecord, line: Exclude<MessageEntry, { state: 'received' }>): void {
    try {
      record.state = advance(record.state, line.state)
    } catch (error) {
      if (!record.inDoubt) throw error
      // The step between is the missing line. An ending is believed; anything else leaves the doubt.
      if (!isTerminal(line.state)) return
      record.state = line.state
    }
    record.since = line.at
    if (line.state === 'running') return
    record.inDoubt = false
    if (line.state === 'queued') record.extras = line.extras ?? {}
    else if (line.state === 'delivered') this.#deliver(record, line)
    else this.#finish(record, line)
  }

  #deliver(record: MessageRecord, attempt: Attempt): void {
    record.attempt = attempt
    const lane = this.#lanes.get(record.arrival.from)
    const retryOf = attempt.retryOf ?? record.arrival.retryOf
    if (!lane) return
    lane.latestTurn = leadOf(record)
    if (lane.unanswered.some(({ id }) => id === retryOf)) lane.unanswered = []
  }

  #finish(record: MessageRecord, outcome: Ending): void {
    record.outcome = outcome
    this.open.delete(record.id)
    this.totals[outcome.state]++
    if (this.recent.push(record) > RECENT_MESSAGES) this.recent.shift()
    const lane = this.#lanes.get(record.arrival.from)
    if (!lane?.records.delete(record) || outcome.state === 'replied') return
    if (record.arrival.kind === 'command' && !record.attempt) return
    lane.unanswered = [...lane.unanswered.filter((other) => leadOf(other) === leadOf(record)), record]
  }
}
