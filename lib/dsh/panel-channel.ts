import type { Context } from '@deepseek-ai/cordis'
import type { Log } from '../store/log.ts'

/** DSH's `connection` service, which turns away other web pages. Its two generations offer different doors. */
interface Connection {
  rpc: {
    handle(channel: string, handler: (endpoint: string, payload: unknown) => Promise<object>, options: object): unknown
  }
  fetch?: {
    register(route: {
      path: string
      methods: string[]
      requestBody: 'buffered'
      fetch(request: Request): Promise<Response>
    }): unknown
  }
}

/** Lets the panel call `answer`, which must not reject. A profile without a web page never gets this far. */
export function servePanel(ctx: Context, log: Log, answer: (request: unknown) => Promise<unknown>): void {
  const resultOf = async (payload: unknown): Promise<object> => ({ ok: true, value: await answer(payload) })
  const respond = async (request: Request): Promise<Response> => {
    const { rpcId, payload } = (await request.json()) as { rpcId?: unknown; payload?: unknown }
    return Response.json({ type: 'server-response', rpcId, result: await resultOf(payload) })
  }
  ctx.inject(['connection'], (scope) => {
    try {
      const connection = scope.get('connection') as Connection
      if (connection.fetch) {
        const path = '/api/wechat-queue/call'
        connection.fetch.register({ path, methods: ['POST'], requestBody: 'buffered', fetch: respond })
      } else {
        connection.rpc.handle('/wechat-queue', (_, payload) => resultOf(payload), { authority: 'loopback' })
      }
    } catch (error) {
      log.error('panel not connected', error)
    }
  })
}
