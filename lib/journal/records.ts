/** What the journal's entries about one message add up to. */
import { randomBytes } from 'node:crypto'
import type { Stamp } from './entries.ts'
import type { Extras } from './extras.ts'
import type { Arrival, Attempt, DatedMaterial, Ending, Failure, Redo, StateChange, Target } from './message-entries.ts'

/** `writtenAt` rests on the server's time, which comes over a network. */
const TIME_DOUBT_MS = 10_000

export interface MessageRecord {
  readonly id: string
  readonly arrival: Arrival & Stamp
  readonly day: string
  state: StateChange['state']
  /** When it entered this state. */
  since: string
  /** How long it has waited while the bridge was off, asleep or offline. */
  downMs: number
  /** Set once it has been queued. */
  extras?: Extras
  /** The session of the bubble that it quotes, or of the goal that it controls. */
  session?: string
  /** On a retry: the request that it took over, and what it runs. */
  retried?: Unanswered
  redo?: Redo
  attempt?: Attempt & Stamp
  outcome?: Ending
  /** An entry that may have been about this message is missing. */
  inDoubt?: boolean
}

/** A request that went without an answer, and can be run again. */
export interface Unanswered {
  /** The id of the record that led its latest try. */
  id: string
  /** That record's place in the journal. */
  n: number
  /** The messages as the user sent them. */
  sources: MessageRecord[]
  /** What the latest retry ran, with the attachments that it had fetched again. */
  materials?: DatedMaterial[]
  failure: Failure
  endedAt: number
  target?: Target
  /** Its conversation was settled, so a command ahead of it in the queue does not change that. */
  isPinned: boolean
  /** The agent had begun with it. */
  wasRunning: boolean
  /** Another request has been answered since. */
  isSuperseded: boolean
}

/** When the user sent a message, by this computer's clock. */
export function writtenAt({ arrival }: MessageRecord): number {
  return Date.parse(arrival.at) - (arrival.lagMs ?? 0)
}

/** Whether the user had sent `record` when they sent `command`, which WeChat may have delivered much later. */
export function precedes(record: MessageRecord, command: MessageRecord): boolean {
  const isNewer = isLate(command) && writtenAt(record) > writtenAt(command) + TIME_DOUBT_MS
  return record.arrival.n < command.arrival.n && !isNewer
}

/** Whether a message had to wait at WeChat. */
export function isLate({ arrival }: MessageRecord): boolean {
  return (arrival.lagMs ?? 0) > TIME_DOUBT_MS
}

export function isStale({ downMs }: MessageRecord, staleAfterMs: number): boolean {
  return staleAfterMs > 0 && downMs >= staleAfterMs
}

/** The id of the record that leads the turn which this one is part of. */
export function leadOf(record: MessageRecord): string {
  return record.attempt?.with ?? record.outcome?.with ?? record.id
}

/** All that the agent is to be told of a record. */
export function materialsOf(record: MessageRecord): DatedMaterial[] {
  const { arrival, attempt, extras, redo } = record
  const own = { text: arrival.text, ...extras, writtenAt: new Date(writtenAt(record)).toISOString() }
  return attempt?.redo ?? redo?.materials ?? [own]
}

/** The user took it back before the agent began. */
export function isWithdrawn({ failure, wasRunning }: Unanswered): boolean {
  return !wasRunning && failure.state === 'stopped' && (failure.reason === 'user' || failure.reason === 'panel')
}

export function wentStale({ failure }: Unanswered): boolean {
  return failure.state === 'stopped' && (failure.reason === 'stale' || failure.reason === 'history')
}

/** Nobody stopped it on purpose. */
export function isMishap(request: Unanswered): boolean {
  return request.failure.state !== 'stopped' || wentStale(request)
}

/** The id of a record that did not come from WeChat. */
export function newRecordId(kind: 'turn' | 'retry'): string {
  return `${kind}-${randomBytes(6).toString('hex')}`
}
