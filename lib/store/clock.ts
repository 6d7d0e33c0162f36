export const MINUTE_MS = 60_000
export const HOUR_MS = 60 * MINUTE_MS
export const DAY_MS = 24 * HOUR_MS

/** The clock looks at the time ten times in the shortest pending delay, within these bounds. */
const SHORTEST_TICK_MS = 100
const LONGEST_TICK_MS = 5000

interface Timer {
  dueAt: number
  delayMs: number
  callback: () => void
}

/**
 * Time that passes only while the computer is awake and a timer is pending. Node's own timers run on through sleep on
 * Windows and macOS, so it ticks, and of a gap between two ticks it counts two ticks' worth at most.
 * It has the shape of an xstate clock.
 */
export class AwakeClock {
  readonly #timers = new Set<Timer>()
  #elapsedMs = 0
  #lastLook = 0
  #tick: { handle: NodeJS.Timeout; dueAt: number; everyMs: number } | undefined

  now(): number {
    const look = performance.now()
    this.#elapsedMs += Math.min(Math.max(0, look - this.#lastLook), 2 * (this.#tick?.everyMs ?? 0))
    this.#lastLook = look
    return this.#elapsedMs
  }

  /** `callback` must not throw: that would end all of DSH. */
  setTimeout(callback: () => void, delayMs: number): object {
    const timer = { dueAt: this.now() + delayMs, delayMs, callback }
    this.#timers.add(timer)
    if (!this.#tick || timer.dueAt < this.#tick.dueAt || tickFor(delayMs) < this.#tick.everyMs) this.#schedule()
    return timer
  }

  clearTimeout(timer: object | undefined): void {
    if (this.#timers.delete(timer as Timer) && this.#timers.size === 0) this.#schedule()
  }

  #schedule(): void {
    const now = this.now()
    clearTimeout(this.#tick?.handle)
    this.#tick = undefined
    if (this.#timers.size === 0) return
    const timers = [...this.#timers]
    const everyMs = tickFor(timers.reduce((shortest, { delayMs }) => Math.min(shortest, delayMs), Infinity))
    const dueAt = timers.reduce((first, timer) => Math.min(first, timer.dueAt), now + everyMs)
    this.#tick = { dueAt, everyMs, handle: setTimeout(() => this.#fire(), Math.ceil(dueAt - now)) }
  }

  #fire(): void {
    const now = this.now()
    const due = [...this.#timers].filter(({ dueAt }) => dueAt <= now).sort((a, b) => a.dueAt - b.dueAt)
    // One callback may clear another's timer.
    for (const timer of due) if (this.#timers.delete(timer)) timer.callback()
    this.#schedule()
  }
}

function tickFor(delayMs: number): number {
  return Math.max(SHORTEST_TICK_MS, Math.min(LONGEST_TICK_MS, delayMs / 10))
}

/** The one clock of turns, prompts and transfers. */
export const clock = new AwakeClock()
