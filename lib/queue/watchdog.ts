import type { Step, Turn } from './agent.ts'
import type { TimeoutStage } from '../journal/message-entries.ts'

export interface Limits {
  deliverTimeoutMs: number
  turnTimeoutMs: number
  turnMaxMs: number
  progressNoticeMs: number
  busyNoticeMs: number
}

export interface Alarms {
  timeout(stage: TimeoutStage): void
  progress(elapsedMs: number, step: Step): void
  desktopBusy(): void
  /** Something threw in a tick. Thrown on from a timer, it would end all of DSH. */
  fault(error: unknown): void
}

const LONGEST_TICK_MS = 5000
const SHORTEST_TICK_MS = 10

/**
 * Keeps the deadlines of one piece of work, until its signal is aborted. It counts ticks instead of reading the
 * clock: a tick that comes late means that the computer slept, and that is not the agent's silence.
 */
export class Watchdog {
  /** Unset while the conversation is being opened. */
  turn: Turn | undefined

  readonly #limits: Limits
  readonly #alarms: Alarms
  readonly #tickMs: number
  #lastTick = performance.now()
  #running = false
  #elapsedMs = 0
  #silentMs = 0
  #behindDesktopMs = 0
  #pulse: number | undefined
  #nextProgressMs: number

  constructor(limits: Limits, alarms: Alarms, signal: AbortSignal) {
    const { deliverTimeoutMs, turnTimeoutMs, turnMaxMs, progressNoticeMs, busyNoticeMs } = limits
    const spans = [deliverTimeoutMs, turnTimeoutMs, turnMaxMs, progressNoticeMs, busyNoticeMs].filter(Boolean)
    this.#limits = limits
    this.#alarms = alarms
    this.#tickMs = Math.max(SHORTEST_TICK_MS, Math.min(LONGEST_TICK_MS, Math.min(...spans) / 10))
    this.#nextProgressMs = progressNoticeMs || Infinity
    const timer = setInterval(() => {
      try {
        this.#tick()
      } catch (error) {
        alarms.fault(error)
      }
    }, this.#tickMs)
    signal.addEventListener('abort', () => clearInterval(timer))
  }

  /** The message has not been taken, and nothing in its session has shown life for as long as that may take. */
  get isStalled(): boolean {
    return !this.#running && this.#silentMs >= this.#limits.deliverTimeoutMs
  }

  /** The agent has taken the message: the turn's own deadlines begin. */
  startTurn(): void {
    this.#running = true
    this.#elapsedMs = this.#silentMs = 0
    this.#lastTick = performance.now()
  }

  #tick(): void {
    const now = performance.now()
    const awakeMs = Math.min(now - this.#lastTick, this.#tickMs * 2)
    const isAlive = this.turn?.waitsForPerson === true || this.turn?.pulse !== this.#pulse
    this.#lastTick = now
    this.#pulse = this.turn?.pulse
    this.#elapsedMs += awakeMs
    this.#silentMs = isAlive ? 0 : this.#silentMs + awakeMs
    if (this.#running) this.#checkTurn()
    else this.#checkDelivery(awakeMs)
  }

  #checkDelivery(awakeMs: number): void {
    const { turnMaxMs, busyNoticeMs } = this.#limits
    if (this.isStalled || this.#elapsedMs >= turnMaxMs) return this.#alarms.timeout('deliver')
    const step = this.turn?.step
    if (step?.kind !== 'waiting' || step.behind !== 'desktop' || this.#behindDesktopMs >= busyNoticeMs) return
    this.#behindDesktopMs += awakeMs
    if (this.#behindDesktopMs >= busyNoticeMs) this.#alarms.desktopBusy()
  }

  #checkTurn(): void {
    if (this.#silentMs >= this.#limits.turnTimeoutMs) return this.#alarms.timeout('turn')
    if (this.#elapsedMs >= this.#limits.turnMaxMs) return this.#alarms.timeout('turn-max')
    if (this.#elapsedMs < this.#nextProgressMs || !this.turn || this.turn.waitsForPerson) return
    // Each interval is twice the one before: with the default, after 5, 15 and 35 minutes.
    this.#nextProgressMs = this.#nextProgressMs * 2 + this.#limits.progressNoticeMs
    this.#alarms.progress(this.#elapsedMs, this.turn.step)
  }
}
