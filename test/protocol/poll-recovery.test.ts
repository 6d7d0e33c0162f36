import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { anomalyCounts } from '../../lib/protocol/anomalies.ts'
import { connect, eventually, fakeWeChat, started } from './harness.ts'

const HOUR = 3_600_000
const FOREIGN_CURSOR = btoa('another@im.bot 3')
const failuresIn = (logs) => logs.filter(({ event }) => event === 'poll-failed')

describe('a gateway that ends idle polls', () => {
  const timings = { latePoll: 30, retry: HOUR, longestRetry: HOUR }

  test('is no outage, and the next polls are hung up before it would end them', async () => {
    const { wechat, phone, arrival, healths, logs } = await started({ gatewayTimeoutMs: 100 }, { timings })
    await wechat.waitForRequest('getupdates', ({ reply }) => reply?.status === 524)
    wechat.switches.gatewayTimeoutMs = Infinity
    await wechat.waitForRequest('getupdates', ({ reply }) => reply?.drop)
    await arrival(phone.say('hi'))
    expect(healths.map(({ state }) => state)).toEqual(['connected'])
    expect(failuresIn(logs)).toEqual([])
    expect(anomalyCounts().lateGatewayError).toBeGreaterThan(0)
  })

  test('hides neither a dead server nor a dead network', async () => {
    const options = { timings: { ...timings, longPoll: 1000, pollGrace: 0 } }
    const { wechat, connection } = await started({ gatewayTimeoutMs: 60 }, options)
    const mend = wechat.intercept('notifystart', () => ({ status: 504 }))
    await eventually(() => expect(connection.health).toMatchObject({ state: 'offline', code: 'HTTP_504' }))
    mend()
    await eventually(() => expect(connection.health.state).toBe('connected'))
    wechat.switches.stall = { getupdates: 'headers' }
    await eventually(() => expect(connection.health).toMatchObject({ state: 'offline', code: 'TIMEOUT' }))
  })
})

test('without a network, polls are retried without backing off and without filling the log', async () => {
  const wechat = await fakeWeChat()
  await wechat.close()
  const { connection, arrival, logs } = connect(wechat, { timings: { longestReconnect: 5, longestRetry: HOUR } })
  const calls = vi.spyOn(globalThis, 'fetch')
  onTestFinished(() => calls.mockRestore())
  connection.start()
  await eventually(() => expect(calls.mock.calls.length).toBeGreaterThan(80))
  expect(logs.length).toBeLessThan(15)
  await wechat.reopen()
  await arrival(wechat.phone.say('hi'))
})

test('a poll that slept is replaced on waking, and is no outage', async () => {
  const timings = { sleepCheck: 10, longPoll: HOUR }
  const { wechat, phone, arrival, logs } = await started({ stall: { getupdates: 'headers' } }, { timings })
  await wechat.waitForRequest('getupdates', ({ reply }) => reply)
  wechat.switches.stall = {}
  const id = phone.say('written meanwhile')
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + HOUR })
  onTestFinished(() => void vi.useRealTimers())
  await arrival(id)
  expect(failuresIn(logs)).toEqual([])
})

describe('a cursor', () => {
  test('that the server rejects is replaced, and what replays is a first batch', async () => {
    const wechat = await fakeWeChat()
    wechat.phone.say('earlier')
    const { connection, arrival, batches, cursors, logs } = connect(wechat, { cursor: FOREIGN_CURSOR })
    connection.start()
    await eventually(() => expect(cursors).toHaveLength(1))
    await arrival(wechat.phone.say('later'))
    expect(batches.map(({ first, messages }) => [first, messages.length])).toEqual([
      [true, 1],
      [false, 1],
    ])
    expect(logs.filter(({ event }) => event === 'cursor-reset')).toHaveLength(1)
  })

  test.for([
    ['just before the poll without it', 5],
    ['later', 14],
  ] as const)('is kept through refusals that end %s', async ([, count]) => {
    const { wechat, phone, arrival, cursors, logs } = await started({ emptyCursor: 'skip' })
    await eventually(() => expect(cursors).toHaveLength(1))
    await wechat.waitForRequest('getupdates', (_, index) => index === 1)
    let refusals = 0
    let missed = ''
    wechat.intercept('getupdates', () => {
      missed ||= phone.say('during the fault')
      return refusals++ < count ? { json: { ret: -1, errmsg: 'system busy' } } : undefined
    })
    phone.say('ends the open poll')
    await eventually(() => expect(refusals).toBeGreaterThan(count))
    await arrival(missed)
    expect(logs.map(({ event }) => event)).not.toContain('cursor-reset')
  })

  test.for([{ status: 502 }, { json: { ret: -14 } }])('is not blamed for %j', async (reply) => {
    const wechat = await fakeWeChat()
    wechat.intercept('getupdates', () => reply)
    connect(wechat, { cursor: 'kept' }).connection.start()
    await wechat.waitForRequest('getupdates', (_, index) => index === 12)
    expect(new Set(wechat.requestsTo('getupdates').map(({ body }) => body.get_updates_buf))).toEqual(new Set(['kept']))
  })
})

test('what the server did not do as expected is counted', async () => {
  const before = anomalyCounts()
  const { phone, batches, send } = await started({ dateHeader: false, sendAnswer: 'ret-only' })
  phone.say('ordinary')
  phone.sendRaw({ message_id: undefined, message_type: undefined, item_list: [{ type: 47 }] })
  await eventually(() => expect(batches).toHaveLength(1))
  await send('hello')
  const risen = Object.entries(anomalyCounts()).map(([kind, count]) => [kind, count - before[kind]])
  expect(Object.fromEntries(risen)).toMatchObject({
    noDateHeader: 3,
    receivedWithoutId: 1,
    sentWithoutId: 1,
    noMessageType: 1,
    unknownItemType: 1,
  })
})
