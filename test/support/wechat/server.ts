import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Json, realTime, type World } from './world.ts'

const PATHS = {
  get_bot_qrcode: 'POST /ilink/bot/get_bot_qrcode',
  get_qrcode_status: 'GET /ilink/bot/get_qrcode_status',
  getupdates: 'POST /ilink/bot/getupdates',
  sendmessage: 'POST /ilink/bot/sendmessage',
  getuploadurl: 'POST /ilink/bot/getuploadurl',
  getconfig: 'POST /ilink/bot/getconfig',
  sendtyping: 'POST /ilink/bot/sendtyping',
  notifystart: 'POST /ilink/bot/msg/notifystart',
  notifystop: 'POST /ilink/bot/msg/notifystop',
  download: 'GET /c2c/download',
  upload: 'POST /c2c/upload',
}

export type Endpoint = keyof typeof PATHS

export interface Reply {
  status?: number
  headers?: Record<string, string>
  /** Ids given as strings of digits go out as bare numbers, as the real server sends them. */
  json?: unknown
  body?: string | Uint8Array | AsyncIterable<Uint8Array>
  /** Cuts the connection instead of answering. */
  drop?: boolean
  /** Never sends the headers, or the end of the body. */
  stall?: 'headers' | 'body'
}

export interface RecordedRequest {
  endpoint: Endpoint
  method: string
  query: Record<string, string>
  headers: IncomingHttpHeaders
  /** The parsed JSON, or `{}`. */
  body: Json
  /** When it arrived, in real time. */
  at: number
  /** Set once the answer is decided. */
  reply?: Reply
}

export interface Call extends RecordedRequest {
  /** Aborts when the client hangs up. */
  signal: AbortSignal
  /** The unread body of an upload. */
  stream: AsyncIterable<Buffer>
}

/**
 * Sees a call before it takes effect, and holds it for as long as it runs. `proceed()` lets it take effect without
 * answering it yet. Return a reply to answer with that; return nothing to let the call go on as usual.
 */
export type Interceptor = (
  call: Call & { proceed(): Promise<Reply> },
) => Reply | undefined | void | Promise<Reply | undefined | void>

export type Routes = Record<Endpoint, (call: Call) => Reply | Promise<Reply>>

/** The HTTP side of the fake: routing, recording, latency and interception. */
export class Server {
  readonly requests: RecordedRequest[] = []
  readonly #world: World
  readonly #routes: Routes
  readonly #interceptors = new Set<{ endpoint: Endpoint; handler: Interceptor }>()
  readonly #http = createServer({ keepAliveTimeout: 120_000, requestTimeout: 0 }, (request, response) => {
    this.#serve(request, response).catch((error) => {
      // A client that hangs up is ordinary. Anything else is a fault in the fake or in an interceptor.
      if (!response.destroyed) console.error('The fake WeChat failed:', error)
      response.destroy()
    })
  })
  #port = 0

  constructor(world: World, routes: Routes) {
    this.#world = world
    this.#routes = routes
  }

  /** On a free port at first, and on that same one ever after. */
  async listen(): Promise<void> {
    await once(this.#http.listen(this.#port, '127.0.0.1'), 'listening')
    this.#port = (this.#http.address() as AddressInfo).port
    this.#world.baseUrl = `http://127.0.0.1:${this.#port}`
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#http.close(resolve))
    this.#http.closeAllConnections()
    await closed
  }

  intercept(endpoint: Endpoint, handler: Interceptor): () => void {
    if (!(endpoint in PATHS)) throw new Error(`No endpoint "${endpoint}"; there are ${Object.keys(PATHS).join(', ')}`)
    const entry = { endpoint, handler }
    this.#interceptors.add(entry)
    return () => void this.#interceptors.delete(entry)
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', headers } = request
    const url = new URL(request.url ?? '', this.#world.baseUrl)
    const endpoint = (Object.keys(PATHS) as Endpoint[]).find((name) => PATHS[name] === `${method} ${url.pathname}`)
    if (!endpoint) return this.#answer(response, { status: 404 })
    const hangUp = new AbortController()
    response.on('close', () => hangUp.abort())

    const body = endpoint === 'upload' ? {} : JSON.parse((await text(request)) || '{}')
    await this.#travel(headers)
    const query = Object.fromEntries(url.searchParams)
    const record: RecordedRequest = { endpoint, method, query, headers, body, at: realTime() }
    this.requests.push(record)
    const handlers = [...this.#interceptors]
      .filter((entry) => entry.endpoint === endpoint)
      .map((entry) => entry.handler)
    const replying = this.#decide({ ...record, signal: hangUp.signal, stream: request }, handlers)
    this.#world.changed()
    record.reply = await replying
    this.#world.changed()
    await this.#travel(headers)
    await this.#answer(response, record.reply)
  }

  /** The newest interceptor sees the call first. */
  async #decide(call: Call, handlers: Interceptor[]): Promise<Reply> {
    const handler = handlers.at(-1)
    if (!handler) {
      const stall = this.#switchesFor(call.headers).stall[call.endpoint]
      return stall ? { stall } : this.#routes[call.endpoint](call)
    }
    let effect: Promise<Reply> | undefined
    const proceed = () => (effect ??= this.#decide(call, handlers.slice(0, -1)))
    return (await handler({ ...call, proceed })) ?? proceed()
  }

  #switchesFor({ authorization }: IncomingHttpHeaders): World['switches'] {
    const bot = this.#world.botWith(authorization)
    return (bot ? this.#world.viewOf(bot.account.userId) : this.#world).switches
  }

  async #travel(headers: IncomingHttpHeaders): Promise<void> {
    const { latencyMs } = this.#switchesFor(headers)
    if (latencyMs > 0) await sleep(latencyMs / 2)
  }

  async #answer(response: ServerResponse, reply: Reply): Promise<void> {
    if (reply.drop) return void response.destroy()
    if (reply.stall === 'headers') return
    response.sendDate = false
    if (this.#world.switches.dateHeader) response.setHeader('date', new Date(this.#world.now()).toUTCString())
    response.writeHead(reply.status ?? 200, reply.headers)
    if (reply.stall === 'body') return void response.write('{')
    const body = reply.json === undefined ? (reply.body ?? '') : JSON.stringify(reply.json, bareIds)
    if (typeof body === 'string' || body instanceof Uint8Array) response.end(body)
    else await pipeline(body, response)
  }
}

function bareIds(key: string, value: unknown): unknown {
  const isId = ['message_id', 'msg_id', 'svr_id'].includes(key) && typeof value === 'string' && /^[1-9]\d*$/.test(value)
  return isId ? (JSON as Json).rawJSON(value) : value
}
