import pTimeout from 'p-timeout'
import { faultOf } from '../store/errors.ts'
import type { Journal } from '../journal/journal.ts'
import type { KnownIds } from '../journal/known-ids.ts'
import type { Log } from '../store/log.ts'
import type { Conversation, FinalResult, Step, Turn, TurnResult } from './agent.ts'
import type { Desk, Reply, Subject } from './desk.ts'
import type { Ledger } from './ledger.ts'
import type { FailureStage, Outcome, Setback } from '../journal/message-entries.ts'
import { Watchdog, type Limits } from './watchdog.ts'

/** How long a cancelled turn has to stop before its conversation is given up. */
const CANCEL_GRACE_MS = 15_000

export interface Workshop {
  journal: Journal
  ledger: Ledger
  knownIds: KnownIds
  desk: Desk
  log: Log
  limits: Limits & { mergeWindowMs: number }
  /** Aborted when the bridge stops. Unfinished work stays as it is in the journal, for the next start. */
  closing: AbortSignal
}

/** One supervised turn: it runs under deadlines, ends exactly once, and is cancelled if it ends early. */
export abstract class Work {
  readonly subject: Subject
  readonly startedAt = Date.now()

  protected readonly workshop: Workshop
  protected conversation: Conversation | undefined
  /** The stage to blame if something throws. */
  protected stage: FailureStage = 'session'

  readonly #over = new AbortController()
  readonly #settled = Promise.withResolvers<undefined>()
  readonly #watchdog: Watchdog
  /** Set while the agent has a turn that has not ended. */
  #turn: Turn | undefined
  #timedOut = false

  constructor(workshop: Workshop, subject: Subject) {
    const { desk, limits, log } = workshop
    const { signal } = this.#over
    this.workshop = workshop
    this.subject = subject
    this.#watchdog = new Watchdog(
      limits,
      {
        timeout: (stage) => {
          this.#timedOut = true
          // Held back, so that the news of a conversation given up comes in the same bubble.
          this.giveUp({ state: 'timeout', stage }, this.#settled.promise)
        },
        progress: (elapsedMs, step) => desk.showProgress(subject.sender, elapsedMs, step, signal),
        desktopBusy: () => desk.showDesktopBusy(subject.sender, signal),
        fault: (error) => log.error('watchdog failed', error, { id: this.#id }),
      },
      signal,
    )
  }

  /** Aborted once the work has ended or the bridge stops. */
  get signal(): AbortSignal {
    return this.#over.signal
  }

  get step(): Step {
    return this.#turn?.step ?? { kind: 'waiting' }
  }

  /** Resolves when the agent is free for the next message. Never rejects. */
  async run(): Promise<void> {
    const { closing, log } = this.workshop
    const leave = (): void => this.leave()
    closing.addEventListener('abort', leave)
    try {
      await this.perform().catch((error: unknown) => {
        if (this.signal.aborted) return
        log.error('work failed', error, { id: this.#id, stage: this.stage })
        this.giveUp({ state: 'failed', stage: this.stage, error: faultOf(error) })
      })
      if (closing.aborted && !this.hasEnded) this.#turn?.withdraw()
      else await this.#cancelLeftovers()
    } catch (error) {
      if (!closing.aborted) log.error('clean-up failed', error, { id: this.#id })
    } finally {
      closing.removeEventListener('abort', leave)
      this.leave()
      this.#settled.resolve(undefined)
    }
  }

  /** Journals the outcome, with what to tell the user. A turn that still runs is cancelled afterwards. */
  end(outcome: Outcome, reply: Reply): void {
    if (this.signal.aborted) return
    this.record(outcome, reply)
    this.leave()
  }

  /** Stops working, and journals nothing. */
  leave(): void {
    this.#over.abort()
  }

  protected abstract get hasEnded(): boolean
  /** Whether nobody else will see to it if the conversation is stuck, as after a cancel that a reload cut short. */
  protected abstract get isUnattended(): boolean
  protected abstract perform(): Promise<void>
  protected abstract record(outcome: Outcome, reply: Reply): void

  /** Waits for a promise, but throws as soon as the work is over, so that nothing acts on a stale state. */
  protected async during<T>(promise: Promise<T>): Promise<T> {
    promise.catch(() => undefined) // If the work is over first, nobody is left to hear of a failure.
    const value = await pTimeout(promise, { milliseconds: Infinity, signal: this.signal })
    this.signal.throwIfAborted()
    return value
  }

  /** Waits for the turn's end under the deadlines. `onClaim` runs if and when the agent takes the message. */
  protected async follow(turn: Turn, onClaim?: (number: number | undefined) => void): Promise<TurnResult> {
    this.#turn = this.#watchdog.turn = turn
    const claim = await this.during(Promise.race([turn.claimed, turn.ended]))
    if (typeof claim !== 'object') {
      this.stage = 'turn'
      this.#watchdog.startTurn()
      onClaim?.(claim)
      this.workshop.desk.showWorking(this.subject.sender, this.signal)
    }
    const result = await this.during(turn.ended)
    this.#turn = undefined
    return result
  }

  protected async conclude(conversation: Conversation, result: FinalResult): Promise<void> {
    if (result.kind === 'error') return this.giveUp({ state: 'failed', stage: this.stage, error: result.error })
    if (result.kind === 'cancelled') return this.giveUp({ state: 'stopped', reason: 'desktop' })
    this.end({ state: 'replied' }, await this.during(this.workshop.desk.answer(this.subject, conversation, result)))
  }

  /** The work ends even if its notice cannot be made, or the lane would take the same message up for ever. */
  protected giveUp(setback: Setback, heldUntil?: Promise<void>): void {
    let notice: Reply = {}
    try {
      notice = this.workshop.desk.notice(this.subject, setback, heldUntil)
    } catch (error) {
      this.workshop.log.error('notice failed', error, { id: this.#id })
    }
    this.end(setback, notice)
  }

  /** Of the message that leads the turn, for the log. */
  get #id(): string | undefined {
    return this.subject.records[0]?.id
  }

  async #cancelLeftovers(): Promise<void> {
    const { journal, desk, closing } = this.workshop
    const turn = this.#turn
    if (turn) {
      const isBlocked = this.#watchdog.isStalled && this.isUnattended
      // Journal first: in the session's log, a turn that was cancelled at once looks as if it never ran.
      await journal.trySync()
      turn.cancel()
      const grace = { milliseconds: CANCEL_GRACE_MS, message: false, signal: closing } as const
      const hasStopped = await pTimeout(turn.ended, grace)
      if (!hasStopped || isBlocked) await desk.abandon(this.subject.sender, this.conversation?.id)
    } else if (this.#timedOut && this.stage === 'session') {
      await desk.abandon(this.subject.sender)
    }
  }
}
