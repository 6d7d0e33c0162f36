import { Context } from '@deepseek-ai/cordis'
import { expect, it, vi } from 'vitest'
import { Catalog } from '../../lib/dsh/catalog.ts'

const said = (text, time) => ({
  type: 'user/message',
  time,
  data: { id: 'typed', source: { kind: 'user' }, content: [{ type: 'text', text }] },
})

/** The services of DSH 0.2, as read from its source. */
function newerHost(logs) {
  const ctx = new Context()
  const close = vi.fn(async () => {})
  const headerOf = (id) => ({ id, createdAt: 1, cwd: '/project', agentPreset: 'ptc' })
  const stat = (id) => ({ header: headerOf(id), revision: String(Math.random()), eventCount: logs[id].length })
  ctx.provide('agents', { get() {}, list: () => [] })
  ctx.provide('sessionPersistence', {
    stat,
    list: async () => Object.keys(logs).map(stat),
    async open(id) {
      if (!logs[id]) throw new Error(`session "${id}" not found`)
      return { header: headerOf(id), read: async () => ({ events: logs[id] }), close }
    },
  })
  return { ctx, close, catalog: new Catalog(ctx) }
}

it('lists the sessions of a store without files, and reads only the logs that have grown', async () => {
  const logs = { a: [said('taxes', 10)], b: [said('holiday', 20)], empty: [] }
  const { catalog, close } = newerHost(logs)
  const topics = async () => (await catalog.sessions(() => true)).map(({ topic }) => topic)
  expect(await topics()).toEqual(['holiday', 'taxes'])
  logs.a.push(said('and receipts', 30))
  expect(await topics()).toEqual(['taxes', 'holiday'])
  expect(close).toHaveBeenCalledTimes(4)
  expect(await catalog.facts('unknown')).toBeUndefined()
})

it("looks for a skill in the scope that a newer host lends for the session's preset, and gives that back", async () => {
  const { ctx, catalog } = newerHost({ a: [] })
  const giveBack = vi.fn()
  ctx.provide('agentPresets', { acquireScope: async (key) => ({ key, [Symbol.asyncDispose]: giveBack }) })
  const deploy = { name: 'deploy', invocation: { userInvocable: true } }
  ctx.provide('skills', { list: async ({ scope }) => (scope === 'ptc' ? [deploy] : []) })
  expect(await catalog.hasSkill('deploy', '/project', 'a')).toBe(true)
  expect(await catalog.hasSkill('deploy', '/project')).toBe(false)
  expect(giveBack).toHaveBeenCalledTimes(2)
})

it('does not take a session for missing while the store is not loaded', async () => {
  const ctx = new Context()
  ctx.provide('agents', { get() {} })
  await expect(new Catalog(ctx).history('a')).rejects.toMatchObject({ code: 'SERVICE_MISSING' })
})
