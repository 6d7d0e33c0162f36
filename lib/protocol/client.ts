import * as v from 'valibot'
import manifest from '../../package.json' with { type: 'json' }
import { countAnomaly } from './anomalies.ts'
import { id, lenient, positive, text } from './fields.ts'
import type { OutboundItem } from './outbound.ts'
import { ServerClock } from './server-clock.ts'
import type { Timings } from './timings.ts'
import { CLIENT_VERSION, request } from './wire.ts'

const BASE_INFO = {
  channel_version: `${CLIENT_VERSION.join('.')}/${manifest.name}-${manifest.version}`,
  bot_agent: `${manifest.name}/${manifest.version}`,
}

const FROM_BOT = 2
const FINISHED = 2
const TYPING_STATUS = { on: 1, off: 2 }

const Anything = v.unknown()
const Sent = v.object({ message_id: id })
const Ticket = v.object({ typing_ticket: v.pipe(v.string(), v.nonEmpty()) })
const UploadAddress = v.object({ upload_full_url: text, upload_param: text })
// `msgs` alone is strict: to read a malformed list as empty would move the cursor past whatever it held.
const UpdatesSchema = v.object({
  msgs: v.nullish(v.array(v.unknown()), []),
  get_updates_buf: text,
  longpolling_timeout_ms: positive,
})

const Stamped = lenient(v.object({ create_time_ms: positive }))

export type Updates = v.InferOutput<typeof UpdatesSchema>

export interface OutboundMessage {
  to: string
  /** WeChat shows one bubble for each, so a resend after an unknown outcome keeps it. */
  clientId: string
  contextToken?: string
  item: OutboundItem
}

export interface UploadRequest {
  filekey: string
  media_type: number
  to_user_id: string
  rawsize: number
  rawfilemd5: string
  filesize: number
  aeskey: string
}

/** The calls that a logged-in bot can make: one method an endpoint, no retries. */
export class Client {
  readonly #baseUrl: string
  readonly #token: string
  readonly #timings: Timings
  readonly #serverClock = new ServerClock()

  constructor(baseUrl: string, token: string, timings: Timings) {
    this.#baseUrl = baseUrl
    this.#token = token
    this.#timings = timings
  }

  getUpdates(cursor: string, timeoutMs: number, signal: AbortSignal): Promise<Updates> {
    return this.#post('getupdates', { get_updates_buf: cursor }, UpdatesSchema, timeoutMs, signal)
  }

  /** When each message of a poll that has just ended was written. */
  timesOf({ msgs }: Updates, openMs: number): number[] {
    const stamps = msgs.map((raw) => v.parse(Stamped, raw)?.create_time_ms)
    return this.#serverClock.timesOf(stamps, openMs)
  }

  /** Resolves to the id of the bubble, if WeChat gave one. */
  async sendMessage(message: OutboundMessage, signal: AbortSignal): Promise<string | undefined> {
    const msg = {
      from_user_id: '',
      to_user_id: message.to,
      client_id: message.clientId,
      message_type: FROM_BOT,
      message_state: FINISHED,
      item_list: [message.item],
      context_token: message.contextToken,
    }
    const { message_id } = await this.#post('sendmessage', { msg }, Sent, this.#timings.call, signal)
    if (!message_id) countAnomaly('sentWithoutId')
    return message_id
  }

  getUploadAddress(upload: UploadRequest, signal: AbortSignal): Promise<v.InferOutput<typeof UploadAddress>> {
    const body = { ...upload, no_need_thumb: true }
    return this.#post('getuploadurl', body, UploadAddress, this.#timings.call, signal)
  }

  async getTypingTicket(to: string, contextToken: string | undefined, signal: AbortSignal): Promise<string> {
    const body = { ilink_user_id: to, context_token: contextToken }
    return (await this.#post('getconfig', body, Ticket, this.#timings.lightCall, signal)).typing_ticket
  }

  async sendTyping(to: string, ticket: string, status: 'on' | 'off', signal: AbortSignal): Promise<void> {
    const body = { ilink_user_id: to, typing_ticket: ticket, status: TYPING_STATUS[status] }
    await this.#post('sendtyping', body, Anything, this.#timings.lightCall, signal)
  }

  async notify(event: 'start' | 'stop', signal: AbortSignal): Promise<void> {
    await this.#post(`msg/notify${event}`, {}, Anything, this.#timings.lightCall, signal)
  }

  async #post<Body>(
    endpoint: string,
    fields: object,
    schema: v.GenericSchema<unknown, Body>,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<Body> {
    const body = { ...fields, base_info: BASE_INFO }
    const [wall, monotonic] = [Date.now(), performance.now()]
    const call = { baseUrl: this.#baseUrl, token: this.#token, endpoint, body, timeoutMs, signal }
    const answer = await request(call, schema)
    if (answer.date === undefined) countAnomaly('noDateHeader')
    // The wall clock may have been set back, and the monotonic one may have stood still during sleep.
    this.#serverClock.observe(answer.date, Math.max(Date.now() - wall, performance.now() - monotonic))
    return answer.body
  }
}
