import type { Reply } from '../journal/entries.ts'
import type { Outcome } from '../journal/message-entries.ts'
import { isStale, leadOf, type MessageRecord } from '../journal/records.ts'
import { clock } from '../store/clock.ts'
import { nextTurn, requestsIn, type MergeRules } from './merge.ts'
import { Turn, type TurnSetup } from './turn.ts'

export interface LaneSetup extends Omit<TurnSetup, 'onChange' | 'stopIfStale'> {
  limits: TurnSetup['limits'] & MergeRules & { staleAfterMs: number }
  conversations: TurnSetup['conversations'] & { currentId(sender: string): string }
  /** Whether the sender's messages may be worked on now. */
  admits(sender: string): boolean
  /** Called before each decision, and whenever turns have begun or ended. */
  onAdvance(): void
}

/** One sender's turns: those of their messages strictly one at a time, and beside them those that no message began. */
export class Lane {
  readonly #setup: LaneSetup
  readonly #turnSetup: TurnSetup
  readonly #sender: string
  readonly #turns = new Set<Turn>()
  #mergeTimer: object | undefined
  #isAwake = false
  #isClosed = false

  constructor(setup: LaneSetup, sender: string) {
    this.#setup = setup
    this.#sender = sender
    this.#turnSetup = {
      ...setup,
      stopIfStale: (record) => this.#isStale(record) && this.#stopStale(record),
      onChange: (turn) => {
        if (turn.isDone) this.#turns.delete(turn)
        this.wake()
      },
    }
  }

  /** The turns whose records have not ended, oldest first. */
  get turns(): Turn[] {
    return [...this.#turns].filter(({ signal }) => !signal.aborted)
  }

  get isBusy(): boolean {
    return this.#turns.size > 0
  }

  /** What the sender waits for. A message that has been handed over may itself wait for a turn of the agent's own. */
  get current(): Turn | undefined {
    const { turns } = this
    const ours = turns.find(({ lead }) => lead.arrival.kind !== 'turn')
    const other = turns.find(
      (turn) => turn.lead.arrival.kind === 'turn' && (!turn.lead.arrival.watched || this.#isHere(turn)),
    )
    return ours?.lead.state === 'running' ? ours : (other ?? ours ?? turns[0])
  }

  /** The requests that no agent has taken yet, oldest first. */
  get waiting(): MessageRecord[][] {
    return this.#requests().filter(([lead]) => lead?.state !== 'running' && !this.#isJoining(lead))
  }

  /** The turn that a newly queued message has to wait for, if there is one. */
  aheadOf({ arrival }: MessageRecord): Turn | undefined {
    const { current } = this
    return current?.lead.arrival.kind !== 'turn' || (this.#isHere(current) && arrival.kind !== 'command')
      ? current
      : undefined
  }

  /** Looks at what can be done, once the rest of this tick's messages are in: a /stop may be among them. */
  wake(): void {
    if (this.#isAwake) return
    this.#isAwake = true
    queueMicrotask(() => {
      this.#isAwake = false
      try {
        if (!this.#isClosed) this.#advance()
      } catch (error) {
        this.#setup.log.error('lane failed', error)
      }
    })
  }

  /** Supervises the turn that these records stand for, unless that is being done. */
  supervise([lead, ...others]: MessageRecord[]): void {
    if (!lead || this.#isClosed || this.#turnOf(lead)) return
    const turn = new Turn(this.#turnSetup, [lead, ...others])
    this.#turns.add(turn)
    turn.start()
    this.#setup.onAdvance()
  }

  /** Ends a record with the rest of its request or turn, and gives them all. A turn of DSH's is then cancelled. */
  end(
    record: MessageRecord,
    outcome: Outcome,
    replyFor: (records: readonly MessageRecord[]) => Reply,
  ): readonly MessageRecord[] {
    const turn = this.#turnOf(record)
    const records = turn?.records ?? this.#requests().find((request) => request.includes(record)) ?? [record]
    if (turn) turn.send({ type: 'stop', conclusion: { outcome, reply: replyFor(records) } })
    else this.#setup.recorder.end(records, outcome, replyFor(records))
    this.wake()
    return records
  }

  /** The running turn that a request would be steered into, if it can be told which is meant. */
  steerable(request: readonly MessageRecord[]): Turn | undefined {
    const { current, turns } = this
    const quoted = request.find(({ session }) => session)?.session
    const isPlainlyMeant = current?.lead.arrival.kind !== 'turn' || this.#isHere(current)
    // Words that only follow are for the sender's own conversation, but a /steer with one task running is for that.
    const isOnlyChoice = turns.length === 1 && request.some(({ arrival }) => arrival.kind === 'steer')
    const turn = quoted
      ? turns.find(({ isRunning, lead }) => isRunning && lead.attempt?.session === quoted)
      : (isPlainlyMeant || isOnlyChoice) && current
    return turn && turn.isRunning && turn.step.kind !== 'command' ? turn : undefined
  }

  /** Gives a waiting request to the running turn. Gives whether there is a turn that can take it. */
  steer(request: MessageRecord[]): boolean {
    const turn = this.steerable(request)
    if (!turn || !request.every(({ state }) => state === 'queued' || state === 'delivered')) return false
    // It may be in DSH's inbox already, behind a turn that no message began.
    for (const record of request) this.#turnOf(record)?.send({ type: 'release' })
    turn.send({ type: 'join', records: request })
    return true
  }

  /** Resolves once the turns that were being stopped have been cancelled in DSH. */
  async close(): Promise<void> {
    this.#isClosed = true
    clock.clearTimeout(this.#mergeTimer)
    const isCancelling = this.turns.length < this.#turns.size
    for (const turn of this.#turns) turn.send({ type: 'release' })
    if (isCancelling) await this.#setup.journal.trySync()
  }

  #advance(): void {
    const { ledger, limits } = this.#setup
    clock.clearTimeout(this.#mergeTimer)
    this.#setup.onAdvance()
    if (!this.#setup.admits(this.#sender)) return
    const [head] = ledger.lane(this.#sender)
    // Recovery decides about a message that was under way, and one notice should cover it and those behind it.
    if (!head?.attempt || this.#turnOf(head)?.isRunning) this.#stopStale()
    this.#steerFollowUps()
    if ([...this.#turns].some(holdsUpMessages)) return
    const next = nextTurn(
      [...ledger.lane(this.#sender)].filter((record) => !this.#isJoining(record)),
      limits,
      Date.now(),
    )
    if ('records' in next) this.supervise(next.records)
    else if (next.waitMs < Infinity) this.#mergeTimer = clock.setTimeout(() => this.wake(), next.waitMs)
  }

  #steerFollowUps(): void {
    const steersAll = this.#setup.limits.followUps === 'steer'
    if (!this.current?.isRunning) return
    let isBehindCommand = false
    for (const request of this.waiting) {
      const kinds = request.map(({ arrival }) => arrival.kind)
      const isNew = request.every(({ attempt }) => !attempt?.joins)
      if (isNew && (kinds.includes('steer') || (steersAll && !isBehindCommand && kinds.includes('text'))))
        this.steer(request)
      isBehindCommand ||= kinds.includes('command') || kinds.includes('slash')
    }
  }

  /** Commands are exempt: without an old /cwd, the new message behind it would run in the wrong folder. */
  #isStale(record: MessageRecord): boolean {
    const { kind, watched } = record.arrival
    return isStale(record, this.#setup.limits.staleAfterMs) && kind !== 'command' && !watched
  }

  /** Stops all that has waited too long, with one notice. `recovered` is a record that would otherwise run again. */
  #stopStale(recovered?: MessageRecord): void {
    const { journal, replies } = this.#setup
    const running = this.turns
      .filter(({ isRunning, lead }) => isRunning || lead === recovered)
      .map(({ records }) => records)
    const stale: (readonly MessageRecord[])[] = [...running, ...this.waiting.filter(([lead]) => !lead?.attempt)].filter(
      (records) => records.slice(0, 1).some((lead) => this.#isStale(lead)),
    )
    journal.atomically(() => {
      for (const [index, [lead]] of stale.entries()) {
        if (lead && !lead.outcome)
          this.end(lead, { state: 'stopped', reason: 'stale' }, () => (index === 0 ? replies.staleNotice(stale) : {}))
      }
    })
  }

  /** Whether a turn runs in the conversation that the sender's messages go to. */
  #isHere({ lead }: Turn): boolean {
    return lead.attempt?.session === this.#setup.conversations.currentId(this.#sender)
  }

  #requests(): MessageRecord[][] {
    return [...requestsIn(this.#setup.ledger.lane(this.#sender), this.#setup.limits.mergeWindowMs)]
  }

  /** Whether the record was steered into a turn that has not ended. */
  #isJoining(record: MessageRecord | undefined): boolean {
    return this.#setup.ledger.open.has(record?.attempt?.joins ?? '')
  }

  #turnOf(record: MessageRecord): Turn | undefined {
    const id = this.#isJoining(record) ? record.attempt?.joins : leadOf(record)
    return this.turns.find(({ lead, records }) => lead.id === id || records.includes(record))
  }
}

/** Recovery may ask the agent to carry on with a turn of its own. A message that came between would be taken for that. */
function holdsUpMessages({ lead: { arrival }, signal, isStarting }: Turn): boolean {
  return arrival.kind !== 'turn' || signal.aborted || (isStarting && !arrival.watched)
}
