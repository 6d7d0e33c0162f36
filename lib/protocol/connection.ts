import type { Account } from './account.ts'
import { type Cdn, toMediaError } from './cdn.ts'
import { Client, type OutboundMessage } from './client.ts'
import { errorCode } from './errors.ts'
import { type Diagnosis, type Health, type Log, nextHealth } from './health.ts'
import { apiBaseUrl } from './origins.ts'
import type { OutboundItem } from './outbound.ts'
import { type Batch, Poller, type Receiver } from './poller.ts'
import { send, type SendResult } from './send.ts'
import { TIMINGS, type Timings } from './timings.ts'
import { Typing } from './typing.ts'
import { upload, type UploadFile } from './upload.ts'

export type { Batch, Health, OutboundMessage, SendResult }

export interface ConnectionOptions extends Receiver {
  account: Account
  baseUrl: string
  cdnBaseUrl: string
  onHealth(health: Health): void
  /** Is given no secret and no message text, and must not throw. */
  log: Log
  timings?: Partial<Timings>
}

/** One account's live connection to WeChat. It cannot be started again once closed. */
export class Connection {
  readonly account: Account
  health: Health = { state: 'connecting' }

  readonly #options: ConnectionOptions
  readonly #timings: Timings
  readonly #client: Client
  readonly #cdn: Cdn
  readonly #typing: Typing
  readonly #closing = new AbortController()
  /** Aborts a moment after `#closing`, which leaves time to end the typing and to send the stop notice. */
  readonly #cutOff = new AbortController()
  #started = false
  #closed?: Promise<void>

  constructor(options: ConnectionOptions) {
    const { account, log } = options
    const timings = { ...TIMINGS, ...options.timings }
    this.account = account
    this.#options = options
    this.#timings = timings
    this.#client = new Client(apiBaseUrl(options.baseUrl, account.baseUrl), account.token, timings)
    this.#cdn = { baseUrl: options.cdnBaseUrl, timings, log }
    this.#typing = new Typing({ client: this.#client, timings, log, signal: this.#cutOff.signal })
  }

  /** Polls until `close()`, through any outage. */
  start(): void {
    const { signal } = this.#closing
    if (this.#started || signal.aborted) return
    this.#started = true
    const { log } = this.#options
    const report = (diagnosis: Diagnosis): void => this.#report(diagnosis)
    const poller = new Poller({
      client: this.#client,
      receiver: this.#options,
      timings: this.#timings,
      signal,
      report,
      log,
    })
    poller.run().catch((error: unknown) => report({ state: 'offline', code: errorCode(error) }))
  }

  /** Takes under half a second, waits for no `receive`, and never rejects. */
  close(): Promise<void> {
    return (this.#closed ??= this.#shutDown())
  }

  /** Never rejects. */
  async send(message: OutboundMessage, signal: AbortSignal): Promise<SendResult> {
    const result = await send(this.#client, message, this.#whileOpen(signal))
    if (result.outcome === 'logged-out') this.#report({ state: 'logged-out' })
    return result
  }

  /** Shows "typing" until the returned function is called. Its failures are only logged. */
  typing(to: string, contextToken: string | undefined): () => void {
    return this.#typing.hold(to, contextToken)
  }

  /** Rejects with a `MediaError` or the signal's reason. */
  async upload(file: UploadFile, signal: AbortSignal): Promise<OutboundItem> {
    try {
      return await upload(this.#cdn, this.#client, file, this.#whileOpen(signal))
    } catch (error) {
      signal.throwIfAborted()
      const failure = toMediaError(this.#closing.signal.reason ?? error)
      if (failure.code === 'logged-out') this.#report({ state: 'logged-out' })
      throw failure
    }
  }

  #whileOpen(signal: AbortSignal): AbortSignal {
    return AbortSignal.any([signal, this.#closing.signal])
  }

  #report(diagnosis: Diagnosis): void {
    const health = nextHealth(this.health, diagnosis)
    if (health === this.health || this.#closing.signal.aborted) return
    this.health = health
    const advice = health.state === 'logged-out' ? 'scan again' : undefined
    this.#options.log('connection', { ...diagnosis, ...(advice && { advice }) })
    try {
      this.#options.onHealth(health)
    } catch (error) {
      this.#options.log('health-listener-failed', { code: errorCode(error) })
    }
  }

  async #shutDown(): Promise<void> {
    this.#closing.abort()
    const timer = setTimeout(() => this.#cutOff.abort(), this.#timings.shutdown)
    await Promise.all([this.#typing.end(), this.#started && this.#sendStopNotice()])
    clearTimeout(timer)
  }

  async #sendStopNotice(): Promise<void> {
    try {
      await this.#client.notify('stop', this.#cutOff.signal)
    } catch (error) {
      this.#options.log('stop-notice-failed', { code: errorCode(error) })
    }
  }
}
