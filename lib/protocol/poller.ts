import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import type { Client, Updates } from './client.ts'
import { pause } from './deadline.ts'
import { errorCode } from './errors.ts'
import { lenient, positive } from './fields.ts'
import { diagnose, type Finding, type Log } from './health.ts'
import { backoff, type Timings } from './timings.ts'

export interface Batch {
  /** `lagMs` is how long ago the message was written. Both ends are the server's time, so our clock may be wrong. */
  messages: { raw: unknown; lagMs: number }[]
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
  report: (finding: Finding) => void
  log: Log
}

const Dated = lenient(v.object({ create_time_ms: positive }))

/** The poll loop: fetch a batch, have it stored, and only then move the cursor. */
export class Poller {
  readonly #options: PollerOptions
  #cursor: string
  #holdMs: number
  #cursorFailures = 0

  constructor(options: PollerOptions) {
    this.#options = options
    this.#cursor = options.receiver.cursor
    this.#holdMs = options.timings.longPoll
  }

  /** Runs until the signal aborts, and then rejects with its reason. */
  async run(): Promise<never> {
    const { report, signal, timings } = this.#options
    if (await this.#announce()) report({ state: 'connected' })
    let previous: unknown[] | undefined
    for (;;) {
      const askedAt = performance.now()
      const updates = await this.#pollUntilAnswered()
      await this.#handOver(updates)
      await this.#moveCursor(updates.body.get_updates_buf)
      // A server that keeps giving the same answer at once, empty or not, must not spin this loop.
      if (isDeepStrictEqual(updates.body.msgs, previous)) {
        await pause(askedAt + timings.idlePoll - performance.now(), signal)
      }
      previous = updates.body.msgs
    }
  }

  async #announce(): Promise<boolean> {
    const { client, log, signal } = this.#options
    try {
      await client.notify('start', signal)
      return true
    } catch (error) {
      signal.throwIfAborted()
      log('start-notice-failed', { code: errorCode(error) })
      return false
    }
  }

  async #pollUntilAnswered(): Promise<Updates> {
    const { client, log, report, signal, timings } = this.#options
    let failures = 0
    let probes = 0
    let settling: NodeJS.Timeout | undefined
    for (;;) {
      try {
        const updates = await client.getUpdates(this.#cursor, this.#holdMs + timings.pollGrace, signal)
        this.#holdMs = Math.min(updates.body.longpolling_timeout_ms ?? this.#holdMs, timings.longestPoll)
        clearTimeout(settling)
        report({ state: 'connected' })
        return updates
      } catch (error) {
        clearTimeout(settling)
        signal.throwIfAborted()
        const finding = diagnose(error)
        const code = errorCode(error)
        const retryMs =
          finding.state === 'logged-out'
            ? backoff(++probes, timings.probe, timings.longestProbe)
            : backoff(++failures, timings.retry, timings.longestRetry)
        log('poll-failed', { code, retryMs })
        report(finding)
        await pause(retryMs, signal)
        // A good poll stays open for half a minute, so an answered start notice is the first sign of recovery.
        // It is no such sign when polls hang: there, only an answered poll is.
        if ((await this.#announce()) && code !== 'TIMEOUT') {
          settling = setTimeout(report, timings.pollSettled, { state: 'connected' })
        }
      }
    }
  }

  /** Keeps offering the batch instead of polling for it again, since the server may not hand it out twice. */
  async #handOver({ body: { msgs }, at }: Updates): Promise<void> {
    const { receiver, signal } = this.#options
    const arrivedAt = Date.now()
    for (let failures = 0; msgs.length > 0;) {
      signal.throwIfAborted()
      const now = failures ? at + Date.now() - arrivedAt : at
      const messages = msgs.map((raw) => ({
        raw,
        lagMs: Math.max(0, now - (v.parse(Dated, raw)?.create_time_ms ?? now)),
      }))
      try {
        await receiver.receive({ messages, first: this.#cursor === '' })
        return
      } catch (error) {
        await this.#backOff('receive-failed', error, ++failures)
      }
    }
  }

  async #moveCursor(cursor: string | undefined): Promise<void> {
    const { receiver, signal } = this.#options
    signal.throwIfAborted()
    if (!cursor || cursor === this.#cursor) return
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
