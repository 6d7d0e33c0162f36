import pTimeout from 'p-timeout'
import { createActor, type Actor } from 'xstate'
import { isBridgeSession } from '../dsh/session-ids.ts'
import { inputFor } from '../dsh/turn-input.ts'
import { leadOf, type MessageRecord } from '../journal/records.ts'
import type { Conversations } from '../people/conversations.ts'
import type { PhonePrompts } from '../prompts/phone.ts'
import type { Replies, TurnView } from '../replies/replies.ts'
import { clock } from '../store/clock.ts'
import { faultOf } from '../store/errors.ts'
import type { Conversation, FinalResult, Step, Todo, TurnHandle } from '../dsh/types.ts'
import { Opening, type OpeningSetup } from './opening.ts'
import {
  turnMachine,
  type Conclusion,
  type Plan,
  type TurnEffects,
  type TurnEvent,
  type TurnLimits,
} from './turn-machine.ts'

/** Each streamed word is a sign of life. The machine hears of one this often, which is exact enough for its deadlines. */
const LIFE_EVERY_MS = 50
const NO_DEADLINES = { deliverTimeoutMs: Infinity, turnTimeoutMs: Infinity, turnMaxMs: Infinity }

export interface TurnSetup extends OpeningSetup {
  limits: TurnLimits
  conversations: OpeningSetup['conversations'] & Pick<Conversations, 'abandon' | 'ownId' | 'titleOf'>
  prompts: Pick<PhonePrompts, 'relay' | 'isOpenIn'>
  replies: Replies
  /** Journals the work that goes on in a conversation after this turn. It is called within the write of the end. */
  noteBackground(sender: string, conversation: Conversation): void
  /** The turn is no longer starting, has ended, or has let go of its conversation. */
  onChange(turn: Turn): void
}

/** One supervised turn: the actor of the turn machine, and what its transitions do. */
export class Turn implements TurnEffects, TurnView {
  readonly sender: string
  readonly records: readonly [MessageRecord, ...MessageRecord[]]

  readonly #createdAt = Date.now()
  readonly #setup: TurnSetup
  readonly #actor: Actor<typeof turnMachine>
  readonly #over = new AbortController()
  readonly #steering: Promise<unknown>[] = []
  #opening: Opening | undefined
  /** Set while DSH has a turn, or a message in its inbox, that has not ended. */
  #handle: TurnHandle | undefined
  #number: number | undefined
  /** The session's title, where the phone could not tell otherwise which session is speaking. */
  #title: string | undefined

  constructor(setup: TurnSetup, records: readonly [MessageRecord, ...MessageRecord[]]) {
    const { from, watched } = records[0].arrival
    this.#setup = setup
    this.sender = from
    this.records = records
    const limits = watched ? { ...setup.limits, ...NO_DEADLINES } : setup.limits
    this.#actor = createActor(turnMachine, { input: { effects: this, limits }, clock })
  }

  get lead(): MessageRecord {
    return this.records[0]
  }

  /** Aborted once its records have ended, or the bridge has let go. */
  get signal(): AbortSignal {
    return this.#over.signal
  }

  get isDone(): boolean {
    return this.#actor.getSnapshot().status !== 'active'
  }

  get isRunning(): boolean {
    return this.#actor.getSnapshot().matches({ active: { handedOver: 'running' } })
  }

  /** Whether its conversation is being opened, or the agent has yet to take what was handed over. */
  get isStarting(): boolean {
    const snapshot = this.#actor.getSnapshot()
    return snapshot.matches({ active: 'opening' }) || snapshot.matches({ active: { handedOver: 'delivering' } })
  }

  get step(): Step | { kind: 'person' } {
    const isAsking = this.#actor.getSnapshot().matches({ active: { handedOver: { running: 'waitingForPerson' } } })
    return isAsking ? { kind: 'person' } : (this.#handle?.step ?? { kind: 'waiting' })
  }

  get startedAt(): number {
    return this.#handle?.startedAt ?? this.#createdAt
  }

  get todo(): Todo | undefined {
    return this.#handle?.todo
  }

  /** The messages that were steered into it, seen by the model or not yet. */
  get joined(): MessageRecord[] {
    return [...this.#setup.ledger.lane(this.sender)].filter(({ attempt }) => attempt?.joins === this.lead.id)
  }

  start(): void {
    const { log } = this.#setup
    const changed = (): void => this.#setup.onChange(this)
    // Without an observer of errors, xstate would throw them from a timer and end all of DSH.
    this.#actor.subscribe({
      complete: changed,
      error: (error) => {
        try {
          this.#handle?.cancel()
          this.fail(error)
        } catch (second) {
          log.error('turn not ended', second, { id: this.lead.id })
        }
        changed()
      },
    })
    this.#actor.start()
  }

  send(event: TurnEvent): void {
    if (!this.isDone) this.#actor.send(event)
  }

  async open(signal: AbortSignal): Promise<Plan> {
    const { arrival, attempt } = this.lead
    this.#opening = new Opening(this.#setup, this.records, signal)
    const plan = await this.#opening.plan()
    if (!arrival.watched || !attempt) return plan
    // The titles of the bridge's own conversations give only their time.
    const isOwn = isBridgeSession(attempt.session) && arrival.text !== ''
    this.#title = isOwn ? arrival.text : ((await this.#setup.conversations.titleOf(attempt.session)) ?? arrival.text)
    return plan
  }

  handOver(start: () => TurnHandle): void {
    this.#handle = start()
  }

  follow(send: (event: TurnEvent) => void): () => void {
    const handle = this.#handle
    void handle?.claimed.then((number) => send({ type: 'claim', number }))
    // A message that was steered in at the last moment is accounted for before the end.
    void handle?.ended.then(async (result) => {
      await Promise.all(this.#steering)
      send({ type: 'end', result })
    })
    let reportedAt = performance.now()
    const reportLife = (): void => {
      if (performance.now() - reportedAt < LIFE_EVERY_MS) return
      reportedAt = performance.now()
      send({ type: 'life' })
    }
    return handle?.onLife(reportLife) ?? (() => undefined)
  }

  claim(number: number | undefined): void {
    this.#number = number
    // The same turn runs on after a reload, which took back what the model had not seen yet.
    const unseen = this.lead.state === 'running' ? this.joined.filter(({ state }) => state === 'delivered') : []
    for (const request of Map.groupBy(unseen, leadOf).values()) this.join(request)
    this.#setup.recorder.run(this.records, number)
    this.#setup.onChange(this)
  }

  attend(send: (event: TurnEvent) => void): () => void {
    const { prompts, replies } = this.#setup
    const { watched } = this.lead.arrival
    const stopTyping = watched ? undefined : replies.showTyping(this.sender)
    const stopRelaying = prompts.relay({
      sender: this.sender,
      session: this.#conversation?.id ?? '',
      title: this.#title,
      lapses: !watched,
      onChange: (isOpen) => send({ type: isOpen ? 'prompt' : 'answered' }),
    })
    return () => {
      stopTyping?.()
      stopRelaying()
    }
  }

  join(records: MessageRecord[]): void {
    const { journal, log, recorder } = this.#setup
    const { id: session = '', cwd } = this.#conversation ?? {}
    const attempt = recorder.deliver(records, { session, cwd, attempt: 1, joins: this.lead.id })
    const steer = async (): Promise<void> => {
      await journal.synced()
      const isSeen = !records[0]?.outcome && (await this.#handle?.steer(attempt.dshId, inputFor(records, attempt)))
      if (isSeen && !this.signal.aborted) recorder.run(records, this.#number)
    }
    this.#steering.push(steer().catch((error: unknown) => log.error('steering failed', error, { id: this.lead.id })))
  }

  isWaitingAtDesktop(): boolean {
    return this.#setup.prompts.isOpenIn(this.#conversation?.id ?? '')
  }

  tellProgress(): void {
    this.#setup.replies.showProgress(this)
  }

  tellDesktopBusy(): void {
    const { step } = this
    if (step.kind === 'waiting' && step.behind === 'desktop') this.#setup.replies.showDesktopBusy(this)
  }

  async conclude(result: FinalResult, signal: AbortSignal): Promise<Conclusion> {
    const { journal, ledger, limits, replies } = this.#setup
    const { arrival, attempt } = this.lead
    const imageProblem = this.#handle?.imageProblem
    this.#handle = undefined
    if (arrival.kind === 'turn') {
      this.#setup.onChange(this)
      // An earlier turn of the same session may still be preparing its answer, which goes first.
      const earlier = [...ledger.open.values()].filter(
        (other) =>
          other.arrival.n < arrival.n && other.state === 'running' && other.attempt?.session === attempt?.session,
      )
      const isAhead = (other: MessageRecord): boolean =>
        other.state === 'running' && !other.attempt?.native && !other.attempt?.joins
      await journal.until(() => !earlier.some(isAhead), signal)
    }
    if (result.kind === 'cancelled') return { outcome: { state: 'stopped', reason: 'desktop' } }
    if (result.kind === 'error') return { outcome: { state: 'failed', stage: this.#stage, error: result.error } }
    const source = { records: this.records, session: attempt?.session, cwd: this.#conversation?.cwd ?? '' }
    const reply = replies.answer({ ...source, title: this.#title, imageProblem }, result)
    return {
      outcome: { state: 'replied' },
      reply: await pTimeout(reply, { milliseconds: limits.turnTimeoutMs, signal }),
    }
  }

  finish({ outcome, reply }: Conclusion): void {
    const { journal, recorder } = this.#setup
    const conversation = this.#conversation
    // A steered message that the model has not seen gets a turn of its own, unless the user stops this one.
    const isStopped = outcome.state === 'stopped' && outcome.reason !== 'desktop'
    const joined = this.joined.filter(({ state }) => isStopped || state === 'running')
    journal.atomically(() => {
      recorder.end([...this.records, ...joined], outcome, reply ?? this.#notice(outcome))
      if (conversation) this.#setup.noteBackground(this.sender, conversation)
    })
    this.#over.abort()
    this.#setup.onChange(this)
  }

  fail(error: unknown): void {
    const { log } = this.#setup
    log.error('turn failed', error, { id: this.lead.id, stage: this.#stage })
    if (!this.lead.outcome) this.finish({ outcome: { state: 'failed', stage: this.#stage, error: faultOf(error) } })
  }

  async cancel(isStalled: boolean): Promise<boolean> {
    const { conversations, journal, ledger, log } = this.#setup
    const handle = this.#handle
    if (!handle) {
      // A turn can outlive a reload, and be stopped before recovery has found it.
      this.#opening?.found
        .then(async (found) => {
          await journal.trySync()
          found?.cancel()
        })
        .catch((error: unknown) => log.error('turn not cancelled', error, { id: this.lead.id }))
      return !isStalled || this.#opening?.stage !== 'session'
    }
    // Giving up would end any other turn there: the agent's own has its deadlines, and the desktop's has none.
    const session = this.#conversation?.id
    const hasOtherTurn = [...ledger.open.values()].some(({ attempt }) => attempt?.session === session)
    const isStuck = isStalled && session === conversations.ownId(this.sender) && !hasOtherTurn
    // Journal first: in the session's log, a turn that was cancelled at once looks as if it never ran.
    await journal.trySync()
    handle.cancel()
    await handle.ended
    return !isStuck
  }

  async abandon(): Promise<void> {
    const { conversations, log, replies } = this.#setup
    const session = this.#conversation?.id
    if (this.lead.arrival.watched || !(await conversations.abandon(this.sender, session))) return
    log.warn('conversation abandoned', { session })
    replies.tell(this.sender, (wording) => wording.notice.abandoned)
  }

  release(): void {
    this.#over.abort()
    if (!this.lead.outcome) this.#handle?.withdraw()
  }

  /** The turn has to end even if its notice cannot be made, or the lane would take it up again for ever. */
  #notice(outcome: Conclusion['outcome']): NonNullable<Conclusion['reply']> {
    try {
      return this.#setup.replies.notice(this.records, outcome)
    } catch (error) {
      this.#setup.log.error('notice failed', error, { id: this.lead.id })
      return {}
    }
  }

  get #conversation(): Conversation | undefined {
    return this.#opening?.conversation
  }

  get #stage(): Opening['stage'] {
    const stage = this.#opening?.stage ?? 'session'
    return this.lead.state === 'running' && (stage !== 'recover' || this.#conversation) ? 'turn' : stage
  }
}
