import type { Reply } from '../journal/entries.ts'
import type { Failure, Outcome, StopReason } from '../journal/message-entries.ts'
import { isLate, precedes, writtenAt, type MessageRecord } from '../journal/records.ts'
import type { Downtime } from './downtime.ts'
import { Lane, type LaneSetup } from './lane.ts'
import { unrecoverable } from './recovery.ts'

const REPEAT_MS = 2000

export interface Stopped {
  /** The requests and turns that were ended, oldest first. */
  requests: (readonly MessageRecord[])[]
  /** A turn was under way, and not only messages waiting. */
  wasRunning: boolean
}

/** Every sender's lane. */
export class Queue {
  readonly #setup: LaneSetup
  readonly #downtime: Downtime
  readonly #lanes = new Map<string, Lane>()
  #isClosed = false

  constructor(setup: Omit<LaneSetup, 'onAdvance'>, downtime: Downtime) {
    this.#setup = { ...setup, onAdvance: () => this.noteDowntime() }
    this.#downtime = downtime
  }

  lane(sender: string): Lane {
    const lane = this.#lanes.get(sender) ?? new Lane(this.#setup, sender)
    if (this.#isClosed) void lane.close()
    this.#lanes.set(sender, lane)
    return lane
  }

  /** Everyone who has something unfinished. */
  senders(): string[] {
    return [...new Set(Array.from(this.#setup.ledger.open.values(), ({ arrival }) => arrival.from))]
  }

  /** Takes up what the journal left unfinished. Call it again whenever more senders may be admitted. */
  resume(): void {
    const { ledger } = this.#setup
    for (const record of [...ledger.open.values()]) {
      const { from, kind } = record.arrival
      if (record.outcome) continue
      if (record.inDoubt) this.giveUp(record, unrecoverable('JOURNAL_GAP', ''))
      else if (kind === 'turn' && this.#setup.admits(from)) this.lane(from).supervise([record])
      else this.lane(from).wake()
    }
  }

  /** Ends a record, with all that share its request or turn. If the agent has it, its turn is then cancelled. */
  end(record: MessageRecord, outcome: Outcome, reply: Reply = {}): readonly MessageRecord[] {
    if (record.outcome) return []
    if (record.arrival.kind !== 'control') return this.lane(record.arrival.from).end(record, outcome, () => reply)
    this.#setup.recorder.end([record], outcome, reply)
    return [record]
  }

  /** Ends a record, and tells its sender why. */
  giveUp(record: MessageRecord, failure: Failure): void {
    if (record.outcome) return
    this.lane(record.arrival.from).end(record, failure, (records) => this.#setup.replies.notice(records, failure))
  }

  /**
   * Stops the first that there is of: the sender's running message, the agent's own turns, their oldest waiting
   * request, the desktop turn that they mean. `all` takes the first three together. Spares what came after `command`.
   */
  stop(
    sender: string,
    { reason, all, command }: { reason: StopReason; all?: boolean; command?: MessageRecord },
  ): Stopped {
    const { journal, ledger } = this.#setup
    const lane = this.lane(sender)
    const messages = [...ledger.lane(sender)].filter((record) => !command || precedes(record, command))
    const turns = lane.turns
      .map(({ lead }) => lead)
      .filter((lead) => lead.arrival.kind === 'turn' && (!command || isMeant(lead, command)))
    const own = turns.filter(({ arrival }) => !arrival.watched)
    const watched = turns.filter(({ arrival }) => arrival.watched)
    const here = watched.filter(({ attempt }) => attempt?.session === this.#setup.conversations.currentId(sender))
    // A /stop that is sent twice for emphasis must not go on to the desktop's work.
    const isRepeat = command && ledger.recent.some((record) => wasStoppedJustBefore(record, command))
    const followed = isRepeat ? [] : all || watched.length === 1 ? watched : here
    const running = messages.filter(({ state }) => state === 'running')
    // Someone who got no response to several messages, and then sent /stop, cannot be asked which of them they meant.
    const isUnheard = command && isLate(command) && messages.every(({ attempt }) => !attempt)
    const waiting = isUnheard ? messages.filter(({ arrival }) => arrival.kind !== 'command') : messages.slice(0, 1)
    const first = [running.slice(0, 1), own, waiting, followed].find(({ length }) => length > 0) ?? []
    const chosen = all
      ? [...running, ...own, ...messages, ...(messages.length + own.length > 0 ? [] : followed)]
      : first
    const wasRunning = chosen.some(({ state, attempt }) => state === 'running' || attempt?.joins)
    const requests = journal.atomically(() => chosen.map((record) => this.end(record, { state: 'stopped', reason })))
    return { requests: requests.filter(({ length }) => length > 0), wasRunning }
  }

  /** Stops following a desktop turn, which goes on. */
  unfollow(record: MessageRecord, reason: 'unfollowed' | 'revoked' = 'unfollowed'): void {
    const turn = this.lane(record.arrival.from).turns.find(({ lead }) => lead === record)
    // The user has had a say in it, and awaits its result.
    if (reason === 'unfollowed' && turn?.joined.length) return
    turn?.send({ type: 'release' })
    this.end(record, { state: 'stopped', reason })
  }

  /** Ends all that a sender has, who is no longer admitted and is told nothing. */
  dismiss(sender: string): void {
    for (const record of [...this.#setup.ledger.open.values()].filter(({ arrival }) => arrival.from === sender)) {
      if (record.arrival.watched) this.unfollow(record, 'revoked')
      else this.end(record, { state: 'stopped', reason: 'revoked' })
    }
  }

  /** Leaves unfinished work as it is in the journal, for the next start. */
  async close(): Promise<void> {
    this.#isClosed = true
    this.#downtime.stopWatching()
    await Promise.all(Array.from(this.#lanes.values(), (lane) => lane.close()))
  }

  /** Call it before a record is opened, so that earlier downtime is not charged to that. */
  noteDowntime(): void {
    if (this.#isClosed) return
    const lanes = [...this.#lanes.values()]
    const wakeAll = (): void => this.#lanes.forEach((lane) => lane.wake())
    if (this.#downtime.check()) wakeAll()
    if (lanes.some(({ isBusy }) => isBusy)) this.#downtime.watch(wakeAll)
    else this.#downtime.stopWatching()
  }
}

/** A goal runs as a chain of turns, so a round that began while the command was on its way is meant too. */
function isMeant(turn: MessageRecord, command: MessageRecord): boolean {
  return turn.arrival.origin === 'goal' || precedes(turn, command)
}

function wasStoppedJustBefore({ arrival, outcome, since }: MessageRecord, command: MessageRecord): boolean {
  const isOwnStop = arrival.from === command.arrival.from && outcome?.state === 'stopped' && outcome.reason === 'user'
  return isOwnStop && writtenAt(command) - Date.parse(since) < REPEAT_MS
}
