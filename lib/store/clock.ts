/** While a timer is pending, the clock looks at the time at least this often. */
const TICK_MS = 1000
/** A longer gap between two looks means that the computer slept, and only this much of it counts. */
const LONGEST_GAP_MS = 5 * TICK_MS

interface Timer {
  dueAt: number
  callback: () => void
}

/**
 * Time that passes only while the computer is awake and a timer is pending. Node's own timers run on through sleep on
 * Windows and macOS. It has the shape of an xstate clock.
 */
export class AwakeClock {
  readonly #timers = new Set<Timer>()
  #elapsedMs = 0
  #lastLook = performance.now()
  #tick: { handle: NodeJS.Timeout; dueAt: number } | undefined

  now(): number {
    const look = performance.now()
    this.#elapsedMs += Math.min(Math.max(0, look - this.#lastLook), LONGEST_GAP_MS)
    this.#lastLook = look
    return this.#elapsedMs
  }

  /** `callback` must not throw: that would end all of DSH. */
  setTimeout(callback: () => void, ms: number): object {
    const timer = { dueAt: this.now() + ms, callback }
    this.#timers.add(timer)
    if (!this.#tick || timer.dueAt < this.#tick.dueAt) this.#schedule()
    return timer
  }

  clearTimeout(timer: object | undefined): void {
    if (this.#timers.delete(timer as Timer) && this.#timers.size === 0) this.#schedule()
  }

  #schedule(): void {
    clearTimeout(this.#tick?.handle)
    this.#tick = undefined
    if (this.#timers.size === 0) return
    const now = this.now()
    const dueAt = [...this.#timers].reduce((first, timer) => Math.min(first, timer.dueAt), now + TICK_MS)
    this.#tick = { dueAt, handle: setTimeout(() => this.#fire(), Math.ceil(dueAt - now)) }
  }

  #fire(): void {
    const now = this.now()
    const due = [...this.#timers].filter(({ dueAt }) => dueAt <= now).sort((a, b) => a.dueAt - b.dueAt)
    // One callback may clear another's timer.
    for (const timer of due) if (this.#timers.delete(timer)) timer.callback()
    this.#schedule()
  }
}

/** The one clock of turns, prompts and transfers. */
export const clock = new AwakeClock()
