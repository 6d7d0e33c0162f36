import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { textItem } from '../../lib/protocol/outbound.ts'
import type { Reply } from '../support/wechat/index.ts'
import { connect, eventually, fakeWeChat, started } from './harness.ts'

async function chatting(...options: Parameters<typeof started>) {
  const chat = await started(...options)
  await chat.arrival(chat.phone.say('hi'))
  return chat
}

describe('sending', () => {
  test('returns the exact id of the bubble', async () => {
    const { phone, send } = await chatting({ tokenRequired: true })
    const result = await send('你好 😀')
    expect(phone.texts).toEqual(['你好 😀'])
    expect(result).toEqual({ outcome: 'accepted', messageId: phone.bubbles[0].messageId })
  })

  test.for<[Reply, object]>([
    [
      { json: { ret: 0, message_id: '7497484083968569736' } },
      { outcome: 'accepted', messageId: '7497484083968569736' },
    ],
    [{ json: {} }, { outcome: 'unconfirmed' }],
    [{ json: { ret: 0 } }, { outcome: 'unconfirmed' }],
    [{ json: { message_id: 0 } }, { outcome: 'unconfirmed' }],
    [{ json: { ret: -2 } }, { outcome: 'refused', code: 'RET_-2' }],
    [{ json: { ret: -2, errmsg: 'prepare failed' } }, { outcome: 'refused', code: 'RET_-2 prepare failed' }],
    [{ json: { ret: 0, errcode: -12, message_id: '1' } }, { outcome: 'refused', code: 'RET_-12' }],
    [{ json: { ret: -2, errmsg: 'invalid arguments' } }, { outcome: 'invalid', code: 'RET_-2 invalid arguments' }],
    [{ json: { errcode: -14 } }, { outcome: 'logged-out' }],
    [{ body: '' }, { outcome: 'unknown', code: 'EMPTY_RESPONSE' }],
    [{ body: '<html>' }, { outcome: 'unknown', code: 'NOT_JSON' }],
    [{ json: [] }, { outcome: 'unknown', code: 'BAD_RESPONSE' }],
    [{ status: 500 }, { outcome: 'unknown', code: 'HTTP_500' }],
    [{ drop: true }, { outcome: 'unknown', code: 'UND_ERR_SOCKET' }],
  ])('%j is %j', async ([reply, result]) => {
    const wechat = await fakeWeChat()
    wechat.intercept('sendmessage', () => reply)
    expect(await connect(wechat).send('hello')).toEqual(result)
  })

  test.for(['headers', 'body'] as const)('an answer whose %s never come has a deadline', async (part) => {
    const { send } = connect(await fakeWeChat({ stall: { sendmessage: part } }), { timings: { call: 100 } })
    expect(await send('hello')).toEqual({ outcome: 'unknown', code: 'TIMEOUT' })
  })

  test('a silent block is unconfirmed, and is not sent again', async () => {
    const { wechat, phone, send } = await chatting({ silentBlock: true })
    expect(await send('hello')).toEqual({ outcome: 'unconfirmed' })
    expect(phone.texts).toEqual([])
    expect(wechat.requestsTo('sendmessage')).toHaveLength(1)
  })

  test('a resend under the same client id shows once', async () => {
    const { wechat, phone, send } = await chatting({ sendAnswer: 'drop' })
    expect((await send('hello', 'one')).outcome).toBe('unknown')
    wechat.switches.sendAnswer = 'id'
    expect((await send('hello', 'one')).outcome).toBe('accepted')
    expect(phone.texts).toEqual(['hello'])
  })

  test('-14 from a send shows in the health until a poll works', async () => {
    const { wechat, phone, send, connection, arrival } = await chatting()
    wechat.intercept('sendmessage', () => ({ json: { errcode: -14 } }))
    await send('hello')
    expect(connection.health.state).toBe('logged-out')
    await arrival(phone.say('again'))
    expect(connection.health.state).toBe('connected')
  })

  test("the server's wording is kept to one short line without an echoed secret", async () => {
    const wechat = await fakeWeChat()
    const errmsg = ` bad\r\ntoken ${wechat.account.token} ${'x '.repeat(500)}`
    wechat.intercept('sendmessage', () => ({ json: { ret: -3, errmsg } }))
    expect(await connect(wechat).send('hello')).toMatchObject({
      code: expect.stringMatching(/^RET_-3 bad token …[ x]{1,60}$/),
    })
  })

  test('an abort or a close ends a send as unknown', async () => {
    const wechat = await fakeWeChat({ stall: { sendmessage: 'headers' } })
    const { connection, send } = connect(wechat)
    const controller = new AbortController()
    const aborted = connection.send({ to: 'a', clientId: 'a', item: textItem('a') }, controller.signal)
    const closed = send('b')
    await wechat.waitForRequest('sendmessage', (_, index) => index === 1)
    controller.abort()
    expect(await aborted).toEqual({ outcome: 'unknown', code: 'ABORTED' })
    await connection.close()
    expect(await closed).toEqual({ outcome: 'unknown', code: 'ABORTED' })
  })

  test('Content-Length is left to fetch', async () => {
    const spy = vi.spyOn(globalThis, 'fetch')
    onTestFinished(() => spy.mockRestore())
    await (await chatting()).send('hello')
    const names = spy.mock.calls.flatMap(([, init]) => [...new Headers(init?.headers).keys()])
    expect(names).toContain('authorization')
    expect(names).not.toContain('content-length')
  })
})

describe('typing', () => {
  async function typist(...options: Parameters<typeof fakeWeChat>) {
    const wechat = await fakeWeChat(...options)
    const link = connect(wechat)
    const statuses = () => wechat.requestsTo('sendtyping').map(({ body }) => body.status)
    const beats = (more: number) => {
      const wanted = statuses().length + more
      return eventually(() => expect(statuses().length).toBeGreaterThanOrEqual(wanted))
    }
    const type = () => link.connection.typing(wechat.phone.userId, 'context')
    return { wechat, phone: wechat.phone, statuses, beats, type, ...link }
  }

  test('is kept alive until the last holder lets go, and ends with status 2', async () => {
    const { wechat, phone, statuses, beats, type } = await typist()
    const [first, second] = [type(), type()]
    first()
    first()
    await beats(3)
    expect(phone.typing).toBe(true)
    second()
    await eventually(() => expect(phone.typing).toBe(false))
    expect(statuses().join('')).toMatch(/^111+2$/)
    expect(wechat.requestsTo('getconfig')).toHaveLength(1)
  })

  test('gets a new ticket when one lapses, for status 2 as well', async () => {
    const { wechat, phone, beats, type } = await typist({ ticketLifeMs: 600_000 })
    const stop = type()
    await beats(1)
    wechat.advanceClock(660_000)
    phone.typing = false
    await eventually(() => expect(phone.typing).toBe(true))
    const lapse = wechat.intercept('sendtyping', ({ body }) => {
      if (body.status !== 2) return
      lapse()
      wechat.advanceClock(660_000)
    })
    stop()
    await eventually(() => expect(phone.typing).toBe(false))
    expect(wechat.requestsTo('getconfig')).toHaveLength(3)
  })

  test('a turn that ends before its ticket arrives sends nothing', async () => {
    const { wechat, connection, statuses, type } = await typist()
    const stop = type()
    wechat.intercept('getconfig', stop)
    await wechat.waitForRequest('getconfig', ({ reply }) => reply)
    await connection.close()
    expect(statuses()).toEqual([])
  })

  test("one turn's status 2 cannot overtake the next turn's status 1", async () => {
    const { wechat, statuses, beats, type } = await typist()
    const held = Promise.withResolvers<void>()
    wechat.intercept('sendtyping', () => held.promise)
    const stop = type()
    await beats(1)
    stop()
    type()
    held.resolve()
    await beats(2)
    expect(statuses().slice(0, 3)).toEqual([1, 2, 1])
  })

  test('closing ends it', async () => {
    const { phone, connection, type } = await typist()
    type()
    await eventually(() => expect(phone.typing).toBe(true))
    await connection.close()
    expect(phone.typing).toBe(false)
  })

  test('a failure is only logged, and it starts once it can', async () => {
    const { wechat, phone, logs, type } = await typist()
    const mend = wechat.intercept('getconfig', () => ({ json: { ret: -1, typing_ticket: 'unusable' } }))
    type()
    await eventually(() => expect(logs).toContainEqual({ event: 'typing-failed', code: 'RET_-1' }))
    mend()
    await eventually(() => expect(phone.typing).toBe(true))
  })
})
