import { tmpdir } from 'node:os'
import { Context } from '@deepseek-ai/cordis'
import { expect, it } from 'vitest'
import { Host } from '../lib/host/host.ts'
import { Log } from '../lib/store/log.ts'

it("counts the stream of newer hosts as a sign of life, a subagent's too, but not another session's", async () => {
  const ctx = new Context()
  const agentOf = (id: string, header = {}) => ({
    id,
    ctx,
    status: 'idle',
    session: { id, header },
    inbox: { nextTurn: [], nextStep: [] },
    followup() {},
  })
  const ours = agentOf('ours')
  ctx.provide('agents', { get: (id) => (id === 'ours' ? ours : undefined) })
  const conversation = await new Host(ctx, new Log(tmpdir())).open('ours', 'sender')
  const turn = conversation.deliver('message', { text: 'hello', images: [] })
  const stirs = (agent) => {
    const before = turn.pulse
    ctx.emit('agent/assistant-stream', { agent, frame: { type: 'chunk', chunk: { type: 'reasoning-delta' } } })
    return turn.pulse > before
  }

  expect(stirs(ours)).toBe(true)
  expect(stirs(agentOf('child', { origin: 'subagent', parentSession: 'ours' }))).toBe(true)
  expect(stirs(agentOf('other'))).toBe(false)
})

it('loads where the root context is under a symbol and `ctx.root` throws', () => {
  const root = new Context()
  const ctx = root.extend({
    [Symbol.for('cordis.root')]: root,
    get root() {
      throw new Error('cannot get property "root" without inject')
    },
  })
  new Host(ctx, new Log(tmpdir()))
  expect([...root.registry.values()].map(({ name }) => name)).toContain('wechat-queue-agents')
})
