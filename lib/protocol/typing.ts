import type { Client } from './client.ts'
import { pause } from './deadline.ts'
import { errorCode, RefusalError } from './errors.ts'
import type { Log } from './health.ts'
import { backoff, type Timings } from './timings.ts'

/** The indicator on one phone, from when it is shown until its last holder releases it. */
interface Indicator {
  to: string
  contextToken: string | undefined
  holders: number
  released: AbortController
  ticket?: string
  shown: boolean
}

interface TypingOptions {
  client: Client
  timings: Timings
  log: Log
  /** Cuts off the calls in flight. It outlives `end()`, so that the last "off" can still go out. */
  signal: AbortSignal
}

/** The typing indicator. A user's calls go out one at a time, so "off" cannot overtake "on". */
export class Typing {
  readonly #options: TypingOptions
  readonly #latest = new Map<string, { indicator: Indicator; done: Promise<void> }>()
  #ended = false

  constructor(options: TypingOptions) {
    this.#options = options
  }

  /** Shows the indicator until every caller has called the function that it got. */
  hold(to: string, contextToken: string | undefined): () => void {
    if (this.#ended) return () => undefined
    const indicator = this.#indicatorFor(to)
    indicator.contextToken = contextToken ?? indicator.contextToken
    indicator.holders++
    let released = false
    return () => {
      if (!released && --indicator.holders === 0) indicator.released.abort()
      released = true
    }
  }

  async end(): Promise<void> {
    this.#ended = true
    const latest = [...this.#latest.values()]
    for (const { indicator } of latest) indicator.released.abort()
    await Promise.all(latest.map(({ done }) => done))
  }

  #indicatorFor(to: string): Indicator {
    const previous = this.#latest.get(to)
    if (previous && !previous.indicator.released.signal.aborted) return previous.indicator
    const indicator: Indicator = {
      to,
      contextToken: undefined,
      holders: 0,
      released: new AbortController(),
      shown: false,
    }
    this.#latest.set(to, { indicator, done: Promise.resolve(previous?.done).then(() => this.#run(indicator)) })
    return indicator
  }

  async #run(indicator: Indicator): Promise<void> {
    const { typingBeat, longestTypingRetry } = this.#options.timings
    let failures = 0
    while (!indicator.released.signal.aborted) {
      failures = (await this.#show(indicator, 'on')) ? 0 : failures + 1
      await pause(failures ? backoff(failures, typingBeat, longestTypingRetry) : typingBeat, indicator.released.signal)
    }
    if (indicator.shown) await this.#show(indicator, 'off')
  }

  async #show(indicator: Indicator, status: 'on' | 'off'): Promise<boolean> {
    const { client, log, signal } = this.#options
    const ticketIsOld = indicator.ticket !== undefined
    try {
      indicator.ticket ??= await client.getTypingTicket(indicator.to, indicator.contextToken, signal)
      if (status === 'on' && indicator.released.signal.aborted) return true
      indicator.shown = true
      await client.sendTyping(indicator.to, indicator.ticket, status, signal)
      return true
    } catch (error) {
      indicator.ticket = undefined
      // Tickets lapse during a long turn, and a lost "off" leaves the phone showing "typing".
      if (ticketIsOld && (error instanceof RefusalError || status === 'off')) return this.#show(indicator, status)
      if (!signal.aborted) log('typing-failed', { code: errorCode(error) })
      return false
    }
  }
}
