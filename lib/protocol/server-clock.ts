/** Two clocks that are left alone drift apart by less than this fraction of the time that passes. */
const DRIFT = 1e-4
/** A smaller difference between the wall clock's and the monotonic clock's progress is noise. */
const JUMP_MS = 5
/** A poll that took this much longer than two round trips was probably held open, and one that took that, surely. */
const PROBABLY_HELD_MS = 50
const SURELY_HELD_MS = 2000
/** On a poll that was only probably held, a message that seems older than this is taken to be old. */
const LIKELY_CLOCK_ERROR_MS = 600_000
/** WeChat has been seen to deliver 18 s late. When several messages in a row seem far later, our estimate is wrong. */
const IMPLAUSIBLE_DELAY_MS = 60_000
const IMPLAUSIBLE_IN_A_ROW = 3

/**
 * Tells how old a message is, however wrong this computer's clock may be, by bounding the offset: the server's time
 * less ours. A `Date` header bounds it on both sides, to about a second. A message's stamp bounds it from below, since
 * nothing arrives before it is written, and that bound is close if the message ended a poll that was held open.
 */
export class ServerClock {
  #leastByHeaders = -Infinity
  #leastByStamps = -Infinity
  #most = Infinity
  /** The offset as of the latest held poll. Until there is one, our own clock is believed. */
  #likely = 0
  #roundTripMs = Infinity
  #implausible = 0
  #lookedAt = performance.now()
  #wallLessMonotonic = Date.now() - performance.now()

  /** Takes in an answer that has just come, `tookMs` after its request. `date` is its header, if it had one. */
  observe(date: number | undefined, tookMs: number): void {
    const now = this.#now()
    this.#roundTripMs = Math.min(this.#roundTripMs, tookMs)
    if (date === undefined) return
    const [least, most] = [date - now, date + 1000 - (now - tookMs)]
    // Bounds that contradict each other mean that the server's clock was set.
    if (least > this.#most) this.#most = Infinity
    if (most < this.#leastByHeaders) this.#leastByHeaders = -Infinity
    if (most < this.#leastByStamps) this.#leastByStamps = -Infinity
    this.#leastByHeaders = Math.max(this.#leastByHeaders, least)
    this.#most = Math.min(this.#most, most)
  }

  /**
   * When, by our clock, the messages that a poll has just brought were written, from their stamps.
   * `openMs` is how long the poll was open, or 0 if the answer may have lain unread while the computer slept.
   */
  timesOf(stamps: (number | undefined)[], openMs: number): number[] {
    const now = this.#now()
    const newest = stamps.reduce<number>((found, stamp = -Infinity) => {
      return stamp - now <= this.#most ? Math.max(found, stamp - now) : found
    }, -Infinity)
    this.#leastByStamps = Math.max(this.#leastByStamps, newest)
    if (newest > -Infinity && this.#wasHeld(openMs)) this.#learn(newest)
    return stamps.map((stamp = Infinity) => Math.min(now, Math.round(stamp - this.#offset)))
  }

  get #least(): number {
    return Math.max(this.#leastByHeaders, this.#leastByStamps)
  }

  get #offset(): number {
    return Math.max(this.#least, Math.min(this.#likely, this.#most))
  }

  #wasHeld(openMs: number): boolean {
    const needed = this.#offset - this.#least > LIKELY_CLOCK_ERROR_MS ? SURELY_HELD_MS : PROBABLY_HELD_MS
    // The poll may be the only call that has been answered, and so the only measure of a round trip.
    return openMs > needed + 2 * Math.min(this.#roundTripMs, SURELY_HELD_MS)
  }

  #learn(offset: number): void {
    this.#implausible = this.#leastByStamps - offset > IMPLAUSIBLE_DELAY_MS ? this.#implausible + 1 : 0
    if (this.#implausible >= IMPLAUSIBLE_IN_A_ROW) this.#leastByStamps = offset
    this.#likely = this.#least
  }

  /** Our wall clock, after the bounds have been widened for the drift and the jumps since the last look. */
  #now(): number {
    const [now, monotonic] = [Date.now(), performance.now()]
    const drift = (monotonic - this.#lookedAt) * DRIFT
    const change = now - monotonic - this.#wallLessMonotonic
    const jump = Math.abs(change) > JUMP_MS ? change : 0
    this.#lookedAt = monotonic
    this.#wallLessMonotonic += jump
    this.#leastByHeaders -= jump + drift
    this.#leastByStamps -= jump + drift
    // A jump ahead may instead be sleep, which stops the monotonic clock on Linux and leaves the offset as it was.
    const setBackMs = Math.max(0, -jump)
    this.#most += setBackMs + drift
    this.#likely += setBackMs
    return now
  }
}
