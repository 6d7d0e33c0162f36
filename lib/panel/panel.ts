import * as v from 'valibot'
import type { Bridge } from '../app/bridge.ts'
import { runningBridge, type BridgeControl } from '../app/control.ts'
import { Refused } from '../app/refused.ts'
import { readHistory } from '../report/history.ts'
import { logTail } from '../report/log.ts'
import { traceOf, typedId, type Trace } from '../report/trace.ts'
import { faultOf } from '../store/errors.ts'
import type { Log } from '../store/log.ts'
import { RequestSchema, type Answer, type Request } from './api.ts'
import { readManual } from './manual.ts'
import { OverviewReader } from './overview.ts'
import { PeoplePanel } from './people.ts'
import { decisionOf, viewOf } from './prompts.ts'
import { readForm, saveEdit } from './settings.ts'

const LOG_LINES = 200

/** The plugin's side of the panel. */
export class Panel {
  readonly #control: BridgeControl
  readonly #log: Log
  readonly #overview: OverviewReader
  readonly #people: PeoplePanel

  constructor(control: BridgeControl, log: Log) {
    this.#control = control
    this.#log = log
    this.#overview = new OverviewReader(control)
    this.#people = new PeoplePanel(control, log)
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
    this.#people.close()
  }

  async #perform(request: Request): Promise<unknown> {
    const control = this.#control
    switch (request.action) {
      case 'overview':
        return this.#overview.overview(request.language, () => this.#people.overview())
      case 'diagnostics':
        return this.#overview.diagnostics()
      case 'history': {
        const among = request.needsAttention ? (await this.#overview.board()).needAttention : undefined
        return readHistory(control.folder, request, among)
      }
      case 'manual':
        return readManual(request.page, request.language)
      case 'settings':
        return readForm(control)
      case 'set':
        return saveEdit(control, request)
      case 'new-conversation':
        return this.#bridge.desktop.newConversation()
      case 'away':
        return this.#bridge.desktop.setAway(request.isAway)
      case 'prompt':
        return viewOf(this.#bridge.desktop.card(request.code), request.language)
      case 'answer': {
        const { desktop } = this.#bridge
        const card = desktop.card(request.code)
        return desktop.respond(card, decisionOf(card.prompt.request, request.reply))
      }
      case 'test':
        return this.#bridge.messages.testConnection(control.config.language)
      case 'trace':
        return this.#trace(request.id)
      case 'log':
        return logTail(control.folder, LOG_LINES, typedId(request.id))
      case 'start':
      case 'stop':
      case 'restart':
        return control[request.action]()
      case 'stop-message':
        return this.#bridge.messages.stop(request.id)
      case 'retry':
        return this.#bridge.messages.retry(request.id)
      case 'resend': {
        const trace = await this.#trace(request.id)
        return this.#bridge.messages.resend(trace)
      }
      case 'release':
        return this.#bridge.messages.release()
      default:
        return this.#people.perform(request)
    }
  }

  async #trace(id: string): Promise<Trace> {
    const found = await traceOf(this.#control.folder, id)
    if (!found) throw new Refused('unknown-message')
    return found
  }

  get #bridge(): Bridge {
    return runningBridge(this.#control)
  }
}
