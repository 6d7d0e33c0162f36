import { isDeepStrictEqual } from 'node:util'
import { countAnomaly } from './anomalies.ts'
import type { Client } from './client.ts'
import { pause } from './deadline.ts'
import { errorCode, isUnanswered } from './errors.ts'
import { type Diagnosis, diagnose, type Log } from './health.ts'
import { anomaliesOf } from './inbound.ts'
import { LongPoll, type PollResult } from './long-poll.ts'
import { backoff, type Timings } from './timings.ts'

export interface Batch {
  /** `writtenAt` is by this computer's clock, however wrong that is. Unlike an age, it stays true through a sleep. */
  messages: { raw: unknown; writtenAt: number }[]
  /** Polled with an empty cursor, so it may be replayed history. */
  first: boolean
}

export interface Receiver {
  cursor: string
  /** Resolves once the batch is safe on disk. After a rejection the same batch is offered again. */
  receive(batch: Batch): Promise<void>
  saveCursor(cursor: string): Promise<void>
}

interface PollerOptions {
  client: Client
  receiver: Receiver
  timings: Timings
  signal: AbortSignal
  report: (diagnosis: Diagnosis) => void
  log: Log
}

type Answered = Extract<PollResult, { type: 'answered' }>

/** After how many refusals in a row a poll is tried without the cursor. Fewer do if the server's words blame it. */
const REFUSALS = { blamingCursor: 2, other: 5 }

/** The poll loop: fetch a batch, have it stored, and only then move the cursor. */
export class Poller {
  readonly #options: PollerOptions
  readonly #longPoll: LongPoll
  #cursor: string
  /** What a poll without a cursor returned, while ours is being refused. */
  #replacement: string | undefined
  #cursorFailures = 0
  #answers = 0
  #noticeFailure: string | undefined

  constructor(options: PollerOptions) {
    this.#options = options
    this.#longPoll = new LongPoll(options.client, options.timings)
    this.#cursor = options.receiver.cursor
  }

  /** Runs until the signal aborts, and then rejects with its reason. */
  async run(): Promise<never> {
    const { report, signal, timings } = this.#options
    if (await this.#announce()) report({ state: 'connected' })
    let previous: unknown[] | undefined
    for (;;) {
      const askedAt = performance.now()
      const { cursor, ...answer } = await this.#pollUntilAnswered()
      const { msgs, get_updates_buf: next } = answer.updates
      await this.#handOver(answer, cursor === '')
      // A passing fault may have ended just before the poll without a cursor, so ours gets one more try.
      this.#replacement = cursor === this.#cursor ? undefined : (next ?? '')
      if (cursor === this.#cursor && next) await this.#moveCursor(next)
      // A server that keeps giving the same answer at once, empty or not, must not spin this loop.
      if (isDeepStrictEqual(msgs, previous)) await pause(askedAt + timings.idlePoll - performance.now(), signal)
      previous = msgs
    }
  }

  /** Sends the start notice, and tells whether it was answered. Never rejects. */
  async #announce(): Promise<boolean> {
    const { client, log, signal } = this.#options
    const code = await client.notify('start', signal).then(() => undefined, errorCode)
    if (code && code !== this.#noticeFailure && !signal.aborted) log('start-notice-failed', { code })
    this.#noticeFailure = code
    return !code
  }

  async #pollUntilAnswered(): Promise<Answered & { cursor: string }> {
    const { log, report, signal, timings } = this.#options
    const failures = new Map<string, number>()
    let cursor = this.#cursor
    let refusals = 0
    let settling: NodeJS.Timeout | undefined
    for (;;) {
      try {
        const result = await this.#longPoll.poll(cursor, signal).finally(() => clearTimeout(settling))
        if (result.type === 'gateway-timeout') void this.#checkServer()
        if (result.type !== 'answered') continue
        this.#answers++
        report({ state: 'connected' })
        return { ...result, cursor }
      } catch (error) {
        signal.throwIfAborted()
        const diagnosis = diagnose(error)
        const code = errorCode(error)
        const isRefused = cursor !== '' && diagnosis.state === 'offline' && /^(RET_|HTTP_400$)/.test(code)
        if (isRefused && this.#replacement !== undefined) {
          await this.#resetCursor(this.#replacement, code)
          cursor = this.#cursor
          continue
        }
        refusals = isRefused ? refusals + 1 : 0
        const patience = /cursor|buf/i.test(code) ? REFUSALS.blamingCursor : REFUSALS.other
        cursor = refusals >= patience ? '' : this.#cursor

        const count = (failures.get(code) ?? 0) + 1
        failures.set(code, count)
        const retryMs =
          diagnosis.state === 'logged-out'
            ? backoff(count, timings.probe, timings.longestProbe)
            : backoff(count, timings.retry, isUnanswered(error) ? timings.longestReconnect : timings.longestRetry)
        // Quick retries through a night without a network would fill the log.
        if (!isUnanswered(error) || Number.isInteger(Math.log2(count))) log('poll-failed', { code, retryMs })
        report(diagnosis)
        await pause(retryMs, signal)
        // A good poll stays open for half a minute, so an answered start notice is the first sign of recovery.
        // It is no such sign when polls hang: there, only an answered poll is.
        if ((await this.#announce()) && code !== 'TIMEOUT') {
          settling = setTimeout(report, timings.pollSettled, { state: 'connected' })
        }
      }
    }
  }

  /** A gateway gives up on an idle poll and on a dead server alike. A call that is not held tells them apart. */
  async #checkServer(): Promise<void> {
    const answers = this.#answers
    await this.#announce()
    const code = this.#noticeFailure
    if (answers === this.#answers) this.#options.report(code ? { state: 'offline', code } : { state: 'connected' })
  }

  /** Keeps offering the batch instead of polling for it again, since the server may not hand it out twice. */
  async #handOver({ updates: { msgs }, times }: Answered, first: boolean): Promise<void> {
    const { receiver, signal } = this.#options
    const messages = msgs.map((raw, index) => ({ raw, writtenAt: times[index] ?? Date.now() }))
    for (const anomaly of msgs.flatMap(anomaliesOf)) countAnomaly(anomaly)
    for (let failures = 0; msgs.length > 0;) {
      signal.throwIfAborted()
      try {
        await receiver.receive({ messages, first })
        return
      } catch (error) {
        await this.#backOff('receive-failed', error, ++failures)
      }
    }
  }

  async #resetCursor(cursor: string, code: string): Promise<void> {
    this.#replacement = undefined
    countAnomaly('cursorRejected')
    this.#options.log('cursor-reset', { code })
    await this.#moveCursor(cursor)
  }

  async #moveCursor(cursor: string): Promise<void> {
    const { receiver, signal } = this.#options
    signal.throwIfAborted()
    if (cursor === this.#cursor) return
    try {
      await receiver.saveCursor(cursor)
      this.#cursor = cursor
      this.#cursorFailures = 0
    } catch (error) {
      await this.#backOff('cursor-not-saved', error, ++this.#cursorFailures)
    }
  }

  async #backOff(event: string, error: unknown, failures: number): Promise<void> {
    const { log, signal, timings } = this.#options
    signal.throwIfAborted()
    const retryMs = backoff(failures, timings.retry, timings.longestRetry)
    log(event, { code: errorCode(error), retryMs })
    await pause(retryMs, signal)
  }
}
