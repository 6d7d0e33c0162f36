// A plugin row that lists the timers, sockets and requests that the bridge's bundle has made and not yet given back.
import { createHook } from 'node:async_hooks'
import { subscribe } from 'node:diagnostics_channel'

const BUNDLE = /dsh-wechat-queue[\\/]dist[\\/]index\.js/
const WATCHED = new Set(['Timeout', 'PIPESERVERWRAP', 'PIPEWRAP', 'TCPSERVERWRAP', 'PROCESSWRAP', 'FSEVENTWRAP'])
const alive = new Map()

createHook({
  init(id, type) {
    if (!WATCHED.has(type)) return
    // The first frame outside Node and this file is the one that asked for it.
    const maker = new Error().stack.split('\n').find((line) => /file:/.test(line) && !line.includes(import.meta.url))
    if (BUNDLE.test(maker)) alive.set(id, `${type} ${maker.trim()}`)
  },
  destroy: (id) => alive.delete(id),
}).enable()

// Connections belong to Node's shared pool, so what counts is a request that still holds one.
subscribe('undici:request:create', ({ request }) => alive.set(request, `request ${request.path}`))
subscribe('undici:request:trailers', ({ request }) => alive.delete(request))
subscribe('undici:request:error', ({ request }) => alive.delete(request))

export const inject = ['connection']

export function apply(ctx) {
  const list = () => ({ ok: true, value: [...alive.values()] })
  ctx.connection.rpc.handle('/resources', list, { authority: 'loopback' })
}
