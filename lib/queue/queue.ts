import { once, setMaxListeners } from 'node:events'
import { faultOf } from '../store/errors.ts'
import type { Conversation, Turn } from './agent.ts'
import type { Reply } from './desk.ts'
import { Lane } from './lane.ts'
import { leadOf, precedes, type Ledger, type MessageRecord } from './ledger.ts'
import type { Arrival, Extras, Outcome, Setback, StopReason } from '../journal/message-entries.ts'
import { endMessages } from './moves.ts'
import { unrecoverable } from './recovery.ts'
import type { Work, Workshop } from './work.ts'

/** A sender's further messages are refused, each with a notice, while this many wait. */
export const MOST_WAITING = 2000

export interface Stopped {
  records: MessageRecord[]
  /** A turn was under way, and not only messages waiting. */
  wasRunning: boolean
}

/** Every sender's messages, from their arrival to their end. */
export class Queue {
  readonly ledger: Ledger
  readonly #workshop: Workshop
  readonly #closing = new AbortController()
  readonly #lanes = new Map<string, Lane>()
  readonly #preparing = new Map<MessageRecord, AbortController>()

  constructor(workshop: Omit<Workshop, 'closing'>) {
    setMaxListeners(0, this.#closing.signal, workshop.journal)
    this.ledger = workshop.ledger
    this.#workshop = { ...workshop, closing: this.#closing.signal }
  }

  /** Takes up what the journal left unfinished. Call it again whenever more senders may be admitted. */
  resume(): void {
    for (const record of [...this.ledger.open.values()]) {
      if (record.outcome) continue
      if (record.inDoubt) this.giveUp(record, unrecoverable('JOURNAL_GAP', ''))
      else if (record.arrival.kind !== 'control') this.enqueue(record)
    }
  }

  /** Journals a message. Gives nothing if the journal already has it. */
  receive(arrival: Arrival): MessageRecord | undefined {
    const { id: given, from, ...rest } = arrival
    // Two senders' messages may have the same id.
    const { knownIds } = this.#workshop
    const id = knownIds.hasId(given) && !knownIds.hasId(given, from) ? `${given}-${from}` : given
    if (knownIds.hasId(id) || (rest.fingerprint && knownIds.hasFingerprint(rest.fingerprint))) return undefined
    this.#workshop.journal.append({ id, state: 'received', from, ...rest })
    return this.ledger.open.get(id)
  }

  /** Gets a message ready for its turn. */
  enqueue(record: MessageRecord): void {
    const { from } = record.arrival
    if (record.state === 'received' && !this.#preparing.has(record) && this.#workshop.desk.admits(from)) {
      this.#prepare(record)
    }
    this.#lane(from).wake()
  }

  /** Ends a message, with all that share its turn. If the agent has it, its turn is then cancelled. */
  end(record: MessageRecord, outcome: Outcome, reply: Reply = {}): void {
    if (record.outcome) return
    const lane = this.#lane(record.arrival.from)
    endMessages(this.#workshop.journal, this.#sharingTurn(record), outcome, reply)
    this.#preparing.get(record)?.abort()
    if (lane.messageWork?.subject.records.includes(record)) lane.messageWork.leave()
    lane.wake()
  }

  /** Ends a message, and tells its sender why. */
  giveUp(record: MessageRecord, setback: Setback): void {
    const subject = { sender: record.arrival.from, records: [record] }
    this.end(record, setback, this.#workshop.desk.notice(subject, setback))
  }

  /** What runs for a sender. A turn of the agent's own comes first, as a message that was handed over waits for it. */
  running(sender: string): Work | undefined {
    const lane = this.#lanes.get(sender)
    const ours = lane?.messageWork
    return ours && ours.step.kind !== 'waiting' ? ours : (lane?.agentWork[0] ?? ours)
  }

  /** The sender's messages that no agent has taken yet, oldest first. */
  waiting(sender: string): MessageRecord[] {
    return [...this.ledger.lane(sender)].filter(({ state }) => state !== 'running')
  }

  /**
   * Stops the sender's running turn, else their oldest message; with `all`, everything. Nothing newer than
   * `command` is touched. It tells the sender nothing.
   */
  stop(sender: string, options: { reason: StopReason; all?: boolean; command?: MessageRecord }): Stopped {
    const { reason, all, command } = options
    const outcome: Setback = { state: 'stopped', reason }
    const older = [...this.ledger.lane(sender)].filter((record) => !command || precedes(record, command))
    const wasRunning = older[0]?.state === 'running'
    const ownTurns = (this.#lanes.get(sender)?.agentWork ?? []).filter((work) => !command || beganBefore(work, command))
    const turns = all || !wasRunning ? ownTurns : []
    const records = all ? older : older.slice(0, turns.length > 0 ? 0 : 1)
    this.#workshop.journal.atomically(() => {
      for (const work of turns) work.end(outcome, {})
      for (const record of records) this.end(record, outcome)
    })
    return { records, wasRunning: wasRunning || turns.length > 0 }
  }

  /** Stops all that a sender has, who is no longer admitted and is told nothing. */
  dismiss(sender: string): void {
    this.stop(sender, { reason: 'revoked', all: true })
    for (const record of [...this.ledger.open.values()]) {
      if (record.arrival.from === sender) this.end(record, { state: 'stopped', reason: 'revoked' })
    }
  }

  /** Everyone who has, or lately had, something in the queue. */
  senders(): string[] {
    const unfinished = Array.from(this.ledger.open.values(), ({ arrival }) => arrival.from)
    return [...new Set([...this.#lanes.keys(), ...unfinished])]
  }

  /** Waits until `isDone` holds, checking after each line of the journal. */
  async until(isDone: () => boolean, signal: AbortSignal): Promise<void> {
    while (!isDone()) await once(this.#workshop.journal, 'entry', { signal })
  }

  /** Supervises a turn that the agent began by itself. Gives `false` if the queue closes before that is done. */
  async adopt(sender: string, conversation: Conversation, turn: Turn): Promise<boolean> {
    const { signal } = this.#closing
    // A message of the same session that still counts as running had the turn before, so its answer goes first.
    const [head] = this.ledger.lane(sender)
    if (head?.state === 'running' && head.attempt?.session === conversation.id && !head.attempt.native) {
      await this.until(() => head.state !== 'running', signal).catch(() => undefined) // It rejects on closing.
    }
    if (signal.aborted) return false
    if (this.#workshop.desk.admits(sender)) return this.#lane(sender).adopt(conversation, turn)
    turn.cancel()
    return true
  }

  async close(): Promise<void> {
    this.#closing.abort()
    for (const preparation of this.#preparing.values()) preparation.abort()
    await Promise.all(Array.from(this.#lanes.values(), (lane) => lane.stopped()))
  }

  #lane(sender: string): Lane {
    const lane = this.#lanes.get(sender) ?? new Lane(this.#workshop, sender)
    this.#lanes.set(sender, lane)
    return lane
  }

  #sharingTurn(record: MessageRecord): MessageRecord[] {
    const inHand = this.#lanes.get(record.arrival.from)?.messageWork?.subject.records ?? []
    if (!record.attempt) return inHand.includes(record) ? [...inHand] : [record]
    return [...this.ledger.lane(record.arrival.from)].filter((other) => leadOf(other) === leadOf(record))
  }

  #prepare(record: MessageRecord): void {
    const { desk, journal, log } = this.#workshop
    const preparation = new AbortController()
    const markQueued = (extras?: Extras): void => {
      if (preparation.signal.aborted) return
      journal.append({ id: record.id, state: 'queued', extras })
      this.#lane(record.arrival.from).wake()
    }
    const extras = desk.prepare(record, preparation.signal)
    if (!(extras instanceof Promise)) return markQueued(extras)
    this.#preparing.set(record, preparation)
    extras
      .then(markQueued, (error: unknown) => {
        if (preparation.signal.aborted) return
        this.giveUp(record, { state: 'failed', stage: 'receive', error: faultOf(error) })
      })
      .finally(() => this.#preparing.delete(record))
      .catch((error: unknown) => log.error('preparing failed', error, { id: record.id }))
  }
}

/** By the command's arrival: a goal runs as a chain of turns, so one that began while it was on its way is meant too. */
function beganBefore({ startedAt }: Work, command: MessageRecord): boolean {
  // A start in the future means that the clock was set back.
  return startedAt <= Date.parse(command.arrival.at) || startedAt > Date.now()
}
