import { tmpdir } from 'node:os'
import { Context } from '@deepseek-ai/cordis'
import { expect, it, vi } from 'vitest'
import { confineGuests } from '../../lib/dsh/guest-limits.ts'
import { Host } from '../../lib/dsh/host.ts'
import { sessionPrefix } from '../../lib/dsh/session-ids.ts'
import { rootContext } from '../../lib/dsh/versions.ts'
import { detailsOf } from '../../lib/prompts/call-details.ts'
import { ANSWERED_AT_DESKTOP, PromptRegistry } from '../../lib/prompts/registry.ts'
import { Log } from '../../lib/store/log.ts'

const hostIn = (ctx: Context, prompts = new PromptRegistry()) => new Host(ctx, tmpdir(), new Log(tmpdir()), prompts)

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

it('finds the root context in a newer cordis, where `ctx.root` throws', async () => {
  const root = new Context()
  let ctx!: Context
  await root.plugin((own) => void (ctx = own))
  expect(() => Reflect.get(ctx, 'root')).toThrow()
  expect(rootContext(ctx).fiber).toBe(root.fiber)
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
    // Cordis needs the root itself.
    const isOurs = () => new Error().stack!.includes('rootContext')
    const rootless = ctx.extend({
      get [Context.root]() {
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
  guests.admitOnly(undefined, ['bob'])
  guests.stopBarred()
  expect(kill.mock.calls).toEqual([['former', former]])
})

it('hears of jobs through their stream of events, and counts no command that the turn waits for', async () => {
  const ctx = new Context()
  const ours = agentOf(ctx, 'ours')
  const jobs = ['make test', 'make serve'].map((label) => ({ id: label, label, owner: 'ours', status: 'running' }))
  const subscribe = vi.fn()
  ctx.provide('agents', { get: () => ours, list: () => [ours] })
  ctx.provide('jobs', { list: (caller) => jobs.filter(({ owner }) => owner === caller), events: { subscribe } })
  const onChange = vi.fn()
  const conversation = await hostIn(ctx).on('background', onChange).open('ours')
  const labels = () => conversation.backgroundWork().map(({ label }) => label)
  const log = (type, data) => ctx.emit('session/event', ours.session, { type, data })

  log('turn/start', { turn: 1 })
  log('tool/call', { name: 'bash', arguments: JSON.stringify({ command: 'make serve', run_in_background: true }) })
  log('tool/call', { name: 'bash', arguments: JSON.stringify({ command: 'make test' }) })
  expect(labels()).toEqual(['make serve'])
  // A command that outlasts its timeout goes on as a job.
  log('step/start', {})
  expect(labels()).toEqual(['make test', 'make serve'])

  await vi.waitFor(() => expect(subscribe).toHaveBeenCalledWith({ owners: 'all' }, expect.anything()))
  const [[, emit]] = subscribe.mock.calls
  emit({ type: 'output', id: 'make test', owner: 'ours' })
  emit({ type: 'settled', job: { id: 'unowned' } })
  emit({ type: 'settled', job: jobs[0] })
  expect(onChange.mock.calls).toEqual([['ours']])
})

it('does not take the end of a question’s countdown for an answer at the desktop', async () => {
  const ctx = new Context()
  const prompts = new PromptRegistry()
  hostIn(ctx, prompts)
  const request = { agent: agentOf(ctx, 'ours'), questions: [{ id: 'drink', question: 'Which?' }] }
  const asking = ctx.waterfall('user-questions/request', request, async () => fail({ code: 'ASK_TIMED_OUT' }))
  const { signal } = prompts.first('ours')!
  await expect(asking).rejects.toMatchObject({ code: 'ASK_TIMED_OUT' })
  expect(prompts.first('ours')).toBeUndefined()
  expect(signal.reason).not.toBe(ANSWERED_AT_DESKTOP)
})

it('shows the patch of `apply_patch` on its card line by line', async () => {
  const input = '*** Begin Patch\n*** Update File: a.txt\n-old\n+new\n*** End Patch'
  expect(await detailsOf({ input, justification: 'Tidy up' })).toBe(input)
})

/** A guest's agent on a host that lists tools by `getAll`, and keeps each section until it is given empty. */
async function guestOnNewestHost() {
  const ctx = new Context()
  const agent = agentOf(ctx, `${sessionPrefix('guest', 'ann')}1`)
  const guest = { hasFullTools: false, hidden: [] as string[], inForce: {} }
  const guard = vi.fn()
  ctx.provide('agents', { get: () => agent })
  ctx.provide('tools', {
    guard,
    register: () => () => {},
    restrict: ({ deny }) => (guest.hidden.push(...deny), () => {}),
    getAll: () => ['read', 'bash', 'apply_patch', 'schedule_create'].map((name) => ({ name })),
  })
  confineGuests(ctx, () => guest.hasFullTools)
  await vi.waitFor(() => expect(guard).toHaveBeenCalled())
  async function step() {
    ctx.emit('session/event', agent.session, { type: 'turn/start' })
    const sections = ['plan:status', 'memory'].map((name, order) => ({ name, order, text: name }))
    const assembly = { sections, contexts: [] }
    const assembled = await ctx.waterfall('system-prompt/assemble', assembly, { agent }, async () => assembly)
    for (const { name, order, text } of assembled.sections) {
      expect(order, name).toBeTypeOf('number')
      guest.inForce[name] = text
    }
    return Object.keys(guest.inForce).filter((name) => guest.inForce[name])
  }
  return { guest, step }
}

it('hides from a guest the tools that a host without `schemas` lists', async () => {
  const { guest, step } = await guestOnNewestHost()
  await step()
  expect(guest.hidden).toEqual(['bash', 'apply_patch', 'schedule_create'])
})

it('withdraws the sections of a guest’s former level, where leaving one out keeps it in force', async () => {
  const { guest, step } = await guestOnNewestHost()
  expect(await step()).toEqual(['plan:status', 'wechat-queue:guest'])
  guest.hasFullTools = true
  expect(await step()).toEqual(['plan:status', 'memory'])
  guest.hasFullTools = false
  expect(await step()).toEqual(['plan:status', 'wechat-queue:guest'])
})
