import { countAnomaly } from './anomalies.ts'
import type { Client, Updates } from './client.ts'
import { errorCode } from './errors.ts'
import { watchForSleep } from './sleep-watch.ts'
import type { Timings } from './timings.ts'

const GATEWAY_ERROR = /^HTTP_(408|50[234]|52\d)$/
/** A poll that we end ourselves looks the same on a dead network, so only this many in a row are shortened. */
const SHORT_POLLS = 5

export type PollResult =
  | { type: 'answered'; updates: Updates; times: number[] }
  /** Nothing came, and nothing is known to be wrong: the next poll may follow at once. */
  | { type: 'gateway-timeout' | 'hung-up' }

/** Makes single polls, each for as long as the server, the gateways on the way and this computer's sleep allow. */
export class LongPoll {
  readonly #client: Client
  readonly #timings: Timings
  #holdMs: number
  #shortMs = 0
  #shortPollsLeft = 0

  constructor(client: Client, timings: Timings) {
    this.#client = client
    this.#timings = timings
    this.#holdMs = timings.longPoll
  }

  async poll(cursor: string, signal: AbortSignal): Promise<PollResult> {
    const { latePoll, longestPoll, pollGrace } = this.#timings
    const isShort = this.#shortPollsLeft-- > 0
    const timeoutMs = isShort ? this.#shortMs : this.#holdMs + pollGrace
    const askedAt = performance.now()
    const sleep = watchForSleep(this.#timings)
    try {
      const updates = await this.#client.getUpdates(cursor, timeoutMs, AbortSignal.any([signal, sleep.signal]))
      this.#holdMs = Math.min(updates.longpolling_timeout_ms ?? this.#holdMs, longestPoll)
      const openMs = sleep.wasSuspended() ? 0 : performance.now() - askedAt
      return { type: 'answered', updates, times: this.#client.timesOf(updates, openMs) }
    } catch (error) {
      signal.throwIfAborted()
      const [code, openMs] = [errorCode(error), performance.now() - askedAt]
      if (sleep.signal.aborted || sleep.wasSuspended() || (isShort && code === 'TIMEOUT')) return { type: 'hung-up' }
      if (!GATEWAY_ERROR.test(code) || openMs < latePoll) throw error
      countAnomaly('lateGatewayError')
      this.#shortMs = Math.max(latePoll, (openMs * 2) / 3)
      this.#shortPollsLeft = SHORT_POLLS
      return { type: 'gateway-timeout' }
    } finally {
      sleep.stop()
    }
  }
}
