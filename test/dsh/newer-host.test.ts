import { tmpdir } from 'node:os'
import { Context } from '@deepseek-ai/cordis'
import { expect, it, vi } from 'vitest'
import { Host } from '../../lib/dsh/host.ts'
import { sessionPrefix } from '../../lib/dsh/session-ids.ts'
import { rootContext } from '../../lib/dsh/versions.ts'
import { PromptRegistry } from '../../lib/prompts/registry.ts'
import { Log } from '../../lib/store/log.ts'

const hostIn = (ctx: Context) => new Host(ctx, tmpdir(), new Log(tmpdir()), new PromptRegistry())

const agentOf = (ctx: Context, id: string, header = {}): any => ({
  id,
  ctx,
  status: 'idle',
  session: { id, header, events: [] },
  inbox: { nextTurn: [], nextStep: [] },
  followup() {},
})

/** A host with one live agent, and a message on its way there. */
async function delivering(change: (agent: any) => void = () => {}) {
  const ctx = new Context()
  const ours = agentOf(ctx, 'ours')
  ctx.provide('agents', { get: (id) => (id === 'ours' ? ours : undefined), list: () => [] })
  const conversation = await hostIn(ctx).open('ours')
  change(ours)
  return { ctx, ours, turn: conversation.deliver('message', { text: 'hello', images: [] }) }
}

const fail = (fields = {}) => {
  throw Object.assign(new Error('Refused by a newer DSH'), fields)
}

/** The inbox of an agent that is being disposed, before that is announced. */
const closedInbox = new Proxy({}, { get: () => fail() })

it("counts the stream of newer hosts as a sign of life, a subagent's too, but not another session's", async () => {
  const { ctx, ours, turn } = await delivering()
  const stirs = (agent) => {
    const onLife = vi.fn()
    turn.onLife(onLife)
    ctx.emit('agent/assistant-stream', { agent, frame: { type: 'chunk', chunk: { type: 'reasoning-delta' } } })
    return onLife.mock.calls.length > 0
  }

  expect(stirs(ours)).toBe(true)
  expect(stirs(agentOf(ctx, 'child', { origin: 'subagent', parentSession: 'ours' }))).toBe(true)
  expect(stirs(agentOf(ctx, 'other'))).toBe(false)
})

it('takes a message for interrupted when a closing agent refuses it and its inbox throws', async () => {
  const followup = () => fail({ code: 'AGENT_CLOSED' })
  const { turn } = await delivering((agent) => Object.assign(agent, { followup, inbox: closedInbox }))
  expect(await turn.ended).toEqual({ kind: 'interrupted', unknownCalls: [] })
})

it('does not take a slow disposal, which discards the message and closes the inbox, for a stop', async (test) => {
  const { ctx, ours, turn } = await delivering()
  vi.useFakeTimers()
  test.onTestFinished(() => void vi.useRealTimers())
  ctx.emit('agent/inbox/discarded', { agent: ours, message: { id: 'message' } })
  ours.inbox = closedInbox
  vi.runAllTimers()
  ctx.emit('agent/disposed', { agent: ours })
  expect(await turn.ended).toEqual({ kind: 'interrupted', unknownCalls: [] })
})

it('finds the root context where it is under a symbol and `ctx.root` throws', () => {
  const root = new Context()
  const ctx = root.extend({
    [Symbol.for('cordis.root')]: root,
    get root() {
      throw new Error('cannot get property "root" without inject')
    },
  })
  expect(rootContext(ctx)).toBe(root)
})

it('makes agents and unloads where the root context cannot be reached at all', async () => {
  const root = new Context()
  const created = agentOf(root, 'new')
  root.provide('agents', { get: () => undefined, list: () => [], create: async () => ({ agent: created }) })
  root.provide('sessionPersistence', { stat() {} })
  root.provide('sessionQuery', { readSession: async () => fail({ code: 'SESSION_QUERY_SESSION_NOT_FOUND' }) })
  root.provide('agentDefaultModel', { currentSelection: () => ({ provider: 'p', model: 'm' }) })
  root.provide('permissionPresets', { set() {} })
  const refuse = vi.fn(fail)
  let host!: Host
  const plugin = await root.plugin((ctx) => {
    // This release of cordis needs `root` itself.
    const isOurs = () => new Error().stack!.split('\n')[3]!.includes('rootContext')
    const rootless = ctx.extend({
      get root() {
        return isOurs() ? refuse() : root
      },
    })
    host = hostIn(rootless)
  })
  const options = { cwd: tmpdir(), model: {}, permission: 'read-only', title: 'New' }
  expect((await host.open('new', options)).id).toBe('new')
  expect(refuse).toHaveBeenCalled()
  await plugin.dispose()
  expect(root.registry.size).toBe(0)
})

it('kills a former guest’s jobs, and no others, where jobs are owned by session id', () => {
  const ctx = new Context()
  const [former, admitted] = ['ann', 'bob'].map((guest) => `${sessionPrefix('guest', guest)}1`)
  const all = [{ id: 'former', owner: former }, { id: 'admitted', owner: admitted }, { id: 'unowned' }]
  const kill = vi.fn()
  ctx.provide('agents', { list: () => [former, admitted].map((id) => ({ ...agentOf(ctx, id), cancel() {} })) })
  ctx.provide('jobs', {
    list: (caller) =>
      all.filter(({ owner }) => !owner || owner === caller).map((job) => ({ ...job, status: 'running' })),
    kill,
  })
  const { guests } = hostIn(ctx)
  guests.admitOnly(['bob'])
  guests.stopBarred()
  expect(kill.mock.calls).toEqual([['former', former]])
})
