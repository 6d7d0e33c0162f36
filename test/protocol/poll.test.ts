import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { describe, expect, test } from 'vitest'
import type { Batch } from '../../lib/protocol/connection.ts'
import type { Reply } from '../support/wechat/index.ts'
import { connect, eventually, fakeWeChat, started } from './harness.ts'

const HOUR = 3_600_000

describe('receiving', () => {
  test('announces itself, stores a batch, then its cursor, and only then polls again', async () => {
    const wechat = await fakeWeChat()
    const steps: string[] = []
    const note = (step: string) => async () => {
      await new Promise(setImmediate)
      steps.push(step)
    }
    wechat.intercept('notifystart', () => void steps.push('notice'))
    wechat.intercept('getupdates', () => void steps.push('poll'))
    wechat.phone.say('hi')
    connect(wechat, { receive: note('batch'), saveCursor: note('cursor') }).connection.start()
    await eventually(() => expect(steps).toEqual(['notice', 'poll', 'batch', 'cursor', 'poll']))
  })

  test('only a batch polled with no cursor is the first, and a saved cursor skips what was stored', async () => {
    const { wechat, phone, batches, cursors, arrival, connection } = await started()
    await arrival(phone.say('one'))
    await arrival(phone.say('two'))
    await eventually(() => expect(cursors).toHaveLength(2))
    expect(batches.map((batch) => batch.first)).toEqual([true, false])
    await connection.close()

    const next = connect(wechat, { cursor: cursors[1] })
    next.connection.start()
    await next.arrival(phone.say('three'))
    expect(next.inbound().map((message) => message.text)).toEqual(['three'])
  })

  test('ids that are equal as floats stay apart, and a repeat keeps its id under another token', async () => {
    const { wechat, phone, inbound, arrival } = await started()
    const lookalike = '"message_id":7500000000000000003'
    await arrival(phone.say('a', { id: '7500000000000000001' }))
    wechat.repeat('7500000000000000001', { newToken: true })
    await arrival(phone.say(lookalike, { id: '7500000000000000002' }))
    const [first, again, second] = inbound()
    expect([first.id, again.id]).toEqual(['7500000000000000001', '7500000000000000001'])
    expect(again.contextToken).not.toBe(first.contextToken)
    expect(second.text).toBe(lookalike)
    expect(JSON.stringify(second.raw)).toContain('"message_id":"7500000000000000002"')
  })

  test.for([-30 * HOUR, 30 * HOUR])("lag goes by the server's clock, %i ms off ours", async (offset) => {
    const wechat = await fakeWeChat()
    wechat.advanceClock(offset)
    wechat.phone.say('old', { ageMs: HOUR })
    wechat.phone.say('from the future', { ageMs: -HOUR })
    wechat.phone.sendRaw({ create_time_ms: undefined })
    const { connection, batches } = connect(wechat)
    connection.start()
    await eventually(() => expect(batches).toHaveLength(1))
    expect(batches[0].messages.map(({ writtenAt }) => Math.round((Date.now() - writtenAt) / 60_000))).toEqual([
      60, 0, 0,
    ])
  })

  test('a batch that cannot be stored is kept, even if the server hands it out only once', async () => {
    const offers: Batch[] = []
    let full = true
    const receive = async (batch: Batch) => {
      offers.push(batch)
      if (full) throw Object.assign(new Error('no space'), { code: 'ENOSPC' })
    }
    const { wechat, phone, cursors, logs } = await started({ consumeOnDelivery: true }, { receive })
    phone.say('keep me')
    await eventually(() => expect(offers.length).toBeGreaterThan(2))
    expect(cursors).toEqual([])
    expect(wechat.requestsTo('getupdates')).toHaveLength(1)
    expect(logs).toContainEqual({ event: 'receive-failed', code: 'ENOSPC', retryMs: 10 })
    full = false
    await eventually(() => expect(cursors).toHaveLength(1))
    expect(JSON.stringify(offers.at(-1))).toContain('keep me')
  })

  test('a cursor that cannot be saved is not used', async () => {
    const { wechat, phone } = await started({}, { saveCursor: () => Promise.reject(new Error('no')) })
    phone.say('hi')
    const third = await wechat.waitForRequest('getupdates', (_, index) => index === 2)
    expect(third.body.get_updates_buf).toBe('')
  })

  test.for([
    ['nothing', []],
    ['the same batch', [{ from_user_id: 'a' }]],
  ] as const)('a server that answers %s at once is not polled in a hot loop', async ([, msgs]) => {
    const wechat = await fakeWeChat()
    wechat.intercept('getupdates', () => ({ json: { msgs, get_updates_buf: '' } }))
    const { connection, cursors } = connect(wechat, { cursor: 'kept', timings: { idlePoll: 100 } })
    const startedAt = performance.now()
    connection.start()
    const fifth = await wechat.waitForRequest('getupdates', (_, index) => index === 4)
    expect(performance.now() - startedAt).toBeGreaterThan(250)
    expect(fifth.body.get_updates_buf).toBe('kept')
    expect(cursors).toEqual([])
  })

  test('no pause follows a batch', async () => {
    const { phone, arrival } = await started({}, { timings: { idlePoll: HOUR, retry: HOUR } })
    for (const text of ['a', 'a', 'a', 'a']) expect((await arrival(phone.say(text))).text).toBe(text)
  })
})

describe('health', () => {
  test('names the cause of an outage, and heals without waiting for a long poll to end', async () => {
    const { wechat, connection, logs, healths } = await started()
    await eventually(() => expect(connection.health.state).toBe('connected'))
    await wechat.close()
    await eventually(() => expect(connection.health).toMatchObject({ state: 'offline', code: 'ECONNREFUSED' }))
    expect(logs).toContainEqual(expect.objectContaining({ event: 'poll-failed', code: 'ECONNREFUSED' }))
    await wechat.reopen()
    await eventually(() => expect(connection.health.state).toBe('connected'))
    expect(healths.at(-1)).toBe(connection.health)
    expect(new Set(healths.flatMap((health) => (health.state === 'offline' ? health.since : []))).size).toBe(1)
  })

  test.for<[Reply, object]>([
    [{ status: 502 }, { state: 'offline', code: 'HTTP_502' }],
    [{ status: 403 }, { state: 'conflict' }],
    [
      { status: 403, body: '<html>Blocked</html>' },
      { state: 'offline', code: 'PROXY_403' },
    ],
    [{ json: { ret: -1 } }, { state: 'offline', code: 'RET_-1' }],
    [{ json: { ret: -14 } }, { state: 'logged-out' }],
    [{ json: { ret: -1, errcode: -14 } }, { state: 'logged-out' }],
    [{ json: { msgs: 'x', get_updates_buf: 'next' } }, { state: 'offline', code: 'BAD_RESPONSE' }],
    [{ body: '<html>' }, { state: 'offline', code: 'NOT_JSON' }],
    [
      { status: 307, headers: { location: '/ilink/bot/msg/notifystop' } },
      { state: 'offline', code: 'HTTP_307' },
    ],
  ])('%j shows as %j until a poll works', async ([reply, health]) => {
    const wechat = await fakeWeChat()
    const mend = wechat.intercept('getupdates', () => reply)
    const { connection, cursors, arrival } = connect(wechat)
    connection.start()
    await eventually(() => expect(connection.health).toMatchObject(health))
    expect(cursors).toEqual([])
    mend()
    await arrival(wechat.phone.say('hi'))
    expect(connection.health.state).toBe('connected')
  })

  test.for(['headers', 'body'] as const)('a poll whose %s never come is no empty poll', async (part) => {
    // Some ways of calling `fetch` lose their abort signal to the garbage collector.
    setFlagsFromString('--expose-gc')
    const timings = { longPoll: 200, pollGrace: 100 }
    const { wechat, phone, connection, arrival, healths } = await started({ stall: { getupdates: part } }, { timings })
    await wechat.waitForRequest('getupdates', ({ reply }) => reply)
    await eventually(() => {
      runInNewContext('gc')()
      expect(connection.health).toMatchObject({ state: 'offline', code: 'TIMEOUT' })
    })
    const changes = healths.length
    await wechat.waitForRequest('getupdates', (_, index) => index === 2)
    expect(healths).toHaveLength(changes)
    wechat.switches.stall = {}
    await arrival(phone.say('hi'))
    expect(connection.health.state).toBe('connected')
  })

  test("waits as long as the server's hint says", async () => {
    const wechat = await fakeWeChat({ longPollMs: 1 })
    const { connection } = connect(wechat, { timings: { longPoll: HOUR, pollGrace: 1000 } })
    connection.start()
    await wechat.waitForRequest('getupdates', (_, index) => index === 1)
    wechat.switches.stall = { getupdates: 'headers' }
    await eventually(() => expect(connection.health).toMatchObject({ code: 'TIMEOUT' }))
  })

  test('a dead login says to scan again, is probed ever more rarely, and recovers with its cursor', async () => {
    const timings = { probe: 11, longestProbe: 40 }
    const { wechat, phone, connection, logs, inbound, arrival } = await started({}, { timings })
    await arrival(phone.say('before'))
    wechat.switches.loggedOut = true
    const waits = () => logs.filter(({ event }) => event === 'poll-failed').map(({ retryMs }) => retryMs)
    await eventually(() => expect(waits().slice(0, 4)).toEqual([11, 22, 40, 40]))
    expect(connection.health.state).toBe('logged-out')
    expect(logs).toContainEqual({ event: 'connection', state: 'logged-out', advice: 'scan again' })
    wechat.switches.loggedOut = false
    await arrival(phone.say('after'))
    expect(connection.health.state).toBe('connected')
    expect(inbound().map((message) => message.text)).toEqual(['before', 'after'])
  })

  test('neither a failed start notice nor a throwing listener stops the polling', async () => {
    const wechat = await fakeWeChat()
    wechat.intercept('notifystart', () => ({ status: 500 }))
    const { connection, arrival, logs } = connect(wechat, { onHealth: () => expect.unreachable() })
    connection.start()
    await arrival(wechat.phone.say('hi'))
    expect(logs).toContainEqual({ event: 'start-notice-failed', code: 'HTTP_500' })
  })
})

describe('closing', () => {
  test('hangs up the poll and sends one stop notice', async () => {
    const { wechat, connection, healths } = await started()
    const poll = await wechat.waitForRequest('getupdates')
    await Promise.all([connection.close(), connection.close()])
    expect(wechat.requestsTo('notifystop')).toHaveLength(1)
    await eventually(() => expect(poll.reply).toEqual({ drop: true }))
    expect(healths.map((health) => health.state)).toEqual(['connected'])
  })

  test('waits for neither a pending batch nor a hung server, and then leaves the cursor alone', async () => {
    const offered = Promise.withResolvers<void>()
    const stored = Promise.withResolvers<void>()
    const receive = () => (offered.resolve(), stored.promise)
    const { wechat, phone, connection, cursors } = await started(
      { stall: { notifystop: 'headers', sendtyping: 'body' } },
      { receive, timings: { shutdown: 20, lightCall: HOUR } },
    )
    phone.say('hi')
    connection.typing(phone.userId, undefined)
    await Promise.all([offered.promise, wechat.waitForRequest('sendtyping')])
    await connection.close()
    stored.resolve()
    await new Promise(setImmediate)
    expect(cursors).toEqual([])
  })
})
