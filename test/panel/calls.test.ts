// The route of newer hosts, which the pinned DSH does not have.
import { expect, test } from 'vitest'
import { servePanel } from '../../lib/dsh/panel-channel.ts'
import { connect } from '../../lib/panel/client/calls.ts'

test('where DSH offers fetch routes, the panel finds the plugin there and keeps to that route', async () => {
  const routes = new Map<string, (request: Request) => Promise<Response>>()
  const connection = { fetch: { register: ({ path, fetch }: any) => routes.set(path, fetch) } }
  const ctx: any = { inject: (_: string[], use: any) => use({ get: () => connection }) }
  servePanel(ctx, {} as any, async (request: any) => ({ value: `did ${request.action}` }))

  const paths: string[] = []
  const call = connect(() => ({
    async call(channel, method, payload) {
      const path = `${channel}/${method}`
      paths.push(path)
      const body = JSON.stringify({ type: 'client-request', rpcId: 'r1', method, payload })
      const response = await routes.get(path)!(new Request(`http://127.0.0.1${path}`, { method: 'POST', body }))
      const { result, ...envelope }: any = await response.json()
      expect(envelope).toEqual({ type: 'server-response', rpcId: 'r1' })
      return result
    },
  }))
  expect(await call({ action: 'diagnostics' })).toBe('did diagnostics')
  expect(await call({ action: 'stop' })).toBe('did stop')
  expect(paths).toEqual(['/api/wechat-queue/call', '/api/wechat-queue/call'])
})
