import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { ANSWER, SENDER, Workbench } from './workbench.ts'

async function startBench(changes: Partial<Workbench> = {}) {
  const bench = Object.assign(new Workbench(), changes)
  onTestFinished(() => bench.close())
  await bench.start()
  return bench
}

function broken(): never {
  throw new Error('broken')
}

describe('a fault in the bridge’s own words', () => {
  it('ends a failed message all the same, and the next one runs', async () => {
    const bench = await startBench({ desk: { notice: broken } })
    const [first, second] = [bench.receive('1'), bench.receive('2')]
    await bench.settle()
    bench.endTurn({ kind: 'error', error: { code: 'SERVER', message: '' } })
    await vi.waitFor(() => expect([first?.state, second?.state]).toEqual(['failed', 'running']), 10_000)
  })

  it('does not escape from the timer of a deadline', async () => {
    const bench = await startBench({ desk: { notice: broken }, limits: { turnTimeoutMs: 50 } })
    const records = [bench.receive('1'), bench.receive('2')]
    await vi.waitFor(() => expect(records.map((record) => record?.state)).toEqual(['timeout', 'timeout']), 10_000)
  })

  it('costs no turn if it is in a progress notice', async () => {
    const bench = await startBench({ desk: { showProgress: broken }, limits: { progressNoticeMs: 10 } })
    const record = bench.receive('1')
    await vi.waitFor(() => expect(bench.errors).not.toEqual([]), 10_000)
    bench.endTurn(ANSWER)
    await vi.waitFor(() => expect(record?.state).toBe('replied'), 10_000)
  })
})

it('stops a turn of the agent’s own after the clock was set back', async () => {
  const bench = await startBench()
  const { promise: ended, resolve } = Promise.withResolvers()
  const turn = { claimed: Promise.resolve(1), ended, cancel: () => resolve({ kind: 'cancelled' }), withdraw() {} }
  bench.queue.adopt(SENDER, { id: 'session' } as any, turn as any)
  vi.setSystemTime(Date.now() - 60_000)
  onTestFinished(() => void vi.useRealTimers())
  const command = bench.receive('stop', 'control')
  expect(bench.queue.stop(SENDER, { reason: 'user', command }).wasRunning).toBe(true)
  await ended
})

describe('a message that a silent conversation never takes', () => {
  const never = new Promise(() => {})
  function stuckTurn(claimed: Promise<unknown>): any {
    const { promise: ended, resolve } = Promise.withResolvers()
    return { claimed, ended, step: { kind: 'waiting' }, cancel: () => resolve({ kind: 'cancelled' }), withdraw() {} }
  }

  it.each([
    ['gives up the sender’s own conversation', { isOwn: true, hasAgentTurn: false }, ['abandoned']],
    ['leaves a bound session alone', { isOwn: false, hasAgentTurn: false }, []],
    ['leaves a turn of the agent’s own to its deadlines', { isOwn: true, hasAgentTurn: true }, []],
  ])('%s', async (_, { isOwn, hasAgentTurn }, events) => {
    const conversation: any = { id: 'session', deliver: () => stuckTurn(never) }
    const desk = { open: async () => conversation, isOwn: () => isOwn }
    const bench = await startBench({ desk, limits: { deliverTimeoutMs: 2500 } })
    if (hasAgentTurn) void bench.queue.adopt(SENDER, conversation, stuckTurn(Promise.resolve(1)))
    const [record, after] = [bench.receive('1'), bench.receive('/new', 'command')]
    await vi.waitFor(() => expect([record?.state, after?.state]).toEqual(['timeout', 'replied']), 20_000)
    expect(bench.errors).toEqual(events)
  })
})
