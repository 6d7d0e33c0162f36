import * as v from 'valibot'
import type { Chat } from '../app/chat.ts'
import { logTail } from '../report/log.ts'
import { findTrace, typedId, type Trace } from '../report/trace.ts'
import { faultOf } from '../store/errors.ts'
import type { Log } from '../store/log.ts'
import { Refused, RequestSchema, type Answer, type Request } from './api.ts'
import { Overseer } from './overview.ts'
import { changeTrust, resend, retry, stopBackground, stopMessage } from './repairs.ts'
import { Scan } from './scan.ts'
import type { Station } from './station.ts'

const LOG_LINES = 200

/** The plugin's side of the panel. */
export class Panel {
  readonly #station: Station
  readonly #log: Log
  readonly #overseer: Overseer
  readonly #scan: Scan

  constructor(station: Station, log: Log) {
    this.#station = station
    this.#log = log
    this.#overseer = new Overseer(station)
    this.#scan = new Scan(station, log)
  }

  /** Never rejects. */
  async answer(payload: unknown): Promise<Answer> {
    const request = v.safeParse(RequestSchema, payload)
    if (!request.success) return { refusal: 'bad-request', detail: v.getDotPath(request.issues[0]) ?? 'action' }
    try {
      return { value: await this.#perform(request.output) }
    } catch (error) {
      if (error instanceof Refused) return { refusal: error.refusal, detail: '' }
      this.#log.error('panel request failed', error, { action: request.output.action })
      return { refusal: 'error', detail: faultOf(error).message }
    }
  }

  close(): void {
    this.#scan.dismiss()
  }

  async #perform(request: Request): Promise<unknown> {
    const station = this.#station
    switch (request.action) {
      case 'overview':
        return this.#overseer.overview(request.language, () => this.#scan.currentView())
      case 'diagnostics':
        return this.#overseer.diagnostics()
      case 'trace':
        return this.#trace(request.id)
      case 'log':
        return logTail(station.folder, LOG_LINES, typedId(request.id))
      case 'start':
      case 'stop':
      case 'restart':
        return station[request.action]()
      case 'login':
        return this.#scan.begin()
      case 'digits':
        return this.#scan.submitDigits(request.digits)
      case 'cancel-login':
        return this.#scan.dismiss()
      case 'logout':
        if (station.phase === 'locked') throw new Refused('locked')
        this.#scan.dismiss()
        return station.accounts.logOut()
      case 'stop-message':
        return stopMessage(this.#chat, request.id)
      case 'stop-background':
        return stopBackground(this.#chat, request.user)
      case 'retry':
        return retry(this.#chat, request.id)
      case 'resend': {
        const trace = await this.#trace(request.id)
        const unsent = [...(station.mailboxes?.of(trace.from).items.values() ?? [])]
        return resend(this.#chat, trace, unsent)
      }
      case 'release':
        return this.#chat.access.admitted().forEach((user) => this.#chat.outbox.release(user))
      case 'trust':
      case 'distrust':
        return changeTrust(this.#chat, request.user, request.action === 'trust')
    }
  }

  async #trace(id: string): Promise<Trace> {
    const found = await findTrace(this.#station.folder, id)
    if (Array.isArray(found)) throw new Refused('unknown-message')
    return found
  }

  get #chat(): Chat {
    const { chat } = this.#station
    if (!chat) throw new Refused('not-running')
    return chat
  }
}
