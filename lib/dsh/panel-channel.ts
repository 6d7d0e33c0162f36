import type { Context } from '@deepseek-ai/cordis'
import type { Log } from '../store/log.ts'
import { need } from './services.ts'
import { fetchRoutes } from './versions.ts'

/** Lets the panel call `answer`, which must not reject. A profile without a web page never gets this far. */
export function servePanel(ctx: Context, log: Log, answer: (request: unknown) => Promise<unknown>): void {
  const resultOf = async (payload: unknown): Promise<object> => ({ ok: true, value: await answer(payload) })
  const respond = async (request: Request): Promise<Response> => {
    const { rpcId, payload } = (await request.json()) as { rpcId?: unknown; payload?: unknown }
    return Response.json({ type: 'server-response', rpcId, result: await resultOf(payload) })
  }
  ctx.inject(['connection'], (scope) => {
    try {
      const routes = fetchRoutes(scope)
      if (routes) {
        const path = '/api/wechat-queue/call'
        routes.register({ path, methods: ['POST'], requestBody: 'buffered', fetch: respond })
      } else {
        need(scope, 'connection').rpc.handle('/wechat-queue', (_, payload) => resultOf(payload), {
          authority: 'loopback',
        })
      }
    } catch (error) {
      log.error('panel not connected', error)
    }
  })
}
