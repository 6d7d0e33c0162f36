// Other tests lean on the fake being strict, and on its switches doing what they say.
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import type { Switches, WeChat } from '../support/wechat/index.ts'
import { connect, eventually, fakeWeChat, never, started, tempFolder } from './harness.ts'

const HOUR = 3_600_000

async function outcomes(wechat: WeChat, count: number, contextToken?: string) {
  const { connection } = connect(wechat)
  let marks = ''
  for (let sent = 0; sent < count; sent++) {
    const item = { type: 1, text_item: { text: 'x' } } as const
    const message = { to: wechat.phone.userId, clientId: crypto.randomUUID(), contextToken, item }
    marks += (await connection.send(message, never)).outcome === 'accepted' ? '+' : '-'
  }
  return marks
}

test('allows ten sends within a day of each message, and none before the first', async () => {
  const wechat = await fakeWeChat()
  expect(await outcomes(wechat, 1)).toBe('-')
  wechat.phone.say('one')
  const id = wechat.phone.say('two')
  expect(await outcomes(wechat, 11)).toBe('++++++++++-')
  wechat.repeat(id)
  expect(await outcomes(wechat, 1)).toBe('-')
  wechat.phone.say('three')
  wechat.advanceClock(23 * HOUR)
  expect(await outcomes(wechat, 1)).toBe('+')
  wechat.advanceClock(2 * HOUR)
  expect(await outcomes(wechat, 1)).toBe('-')
  expect(wechat.phone.bubbles).toHaveLength(11)
})

test('can count the quota by token, and insist on one', async () => {
  const { wechat, phone, arrival } = await started({ quota: 2, quotaPer: 'token', tokenRequired: true })
  const messages = [await arrival(phone.say('one')), await arrival(phone.say('two'))]
  expect(await outcomes(wechat, 1)).toBe('-')
  for (const { contextToken } of messages) expect(await outcomes(wechat, 3, contextToken)).toBe('++-')
})

test('can punish a burst, for longer with each attempt', async () => {
  const wechat = await fakeWeChat({ burstPenalty: true, quota: 99 })
  wechat.phone.say('hi')
  wechat.intercept('sendmessage', () => wechat.advanceClock(frozenAt - wechat.now()))
  let frozenAt = wechat.now()
  expect(await outcomes(wechat, 4)).toBe('++--')
  frozenAt += 1.5 * HOUR
  expect(await outcomes(wechat, 1)).toBe('-')
  frozenAt += 2 * HOUR
  expect(await outcomes(wechat, 1)).toBe('+')
})

test.for<[Partial<Switches>, string[], string[]]>([
  [{}, ['x'.repeat(5001), 'short'], ['short']],
  [{ refusedIdStaysRefused: true }, ['x'.repeat(5001), 'short'], []],
  [{}, ['one', 'two'], ['one']],
  [{ dedupeClientIds: false, cutAt: 2 }, ['one', 'two'], ['on', 'tw']],
])('two sends under one client id, with %j', async ([switches, texts, shown]) => {
  const { phone, send } = await started(switches)
  phone.say('hi')
  for (const text of texts) await send(text, 'same')
  expect(phone.texts).toEqual(shown)
})

test.for<[Partial<Switches>, string[]]>([
  [{}, ['old', 'new']],
  [{ consumeOnDelivery: true }, ['new']],
  [{ emptyCursor: 'skip' }, ['new']],
  [{ secondPoller: 'steal' }, ['new']],
  [{ repeat: 'new' }, ['old', 'old', 'new', 'new']],
])('with %j, a later poller without a cursor gets %j', async ([switches, texts]) => {
  const { wechat, phone, connection, arrival } = await started(switches)
  await wechat.waitForRequest('getupdates')
  await arrival(phone.say('old'))
  await connection.close()
  const later = connect(wechat)
  later.connection.start()
  await eventually(() => expect(later.connection.health.state).toBe('connected'))
  if (switches.emptyCursor) await eventually(() => expect(later.cursors).toHaveLength(1))
  await later.arrival(phone.say('new'))
  expect(later.inbound().map(({ text }) => text)).toEqual(texts)
})

test("can forbid a second poller, and refuses another bot's cursor", async () => {
  const { wechat, phone, cursors } = await started({ secondPoller: 'forbid' })
  phone.say('hi')
  await wechat.waitForRequest('getupdates', (_, index) => index === 1)
  const second = connect(wechat).connection
  second.start()
  await eventually(() => expect(second.health.state).toBe('conflict'))
  const rebound = connect(wechat, { account: wechat.rebind(), cursor: cursors[0] }).connection
  rebound.start()
  await eventually(() => expect(rebound.health).toMatchObject({ code: 'RET_-1 cursor of another bot' }))
})

test('answers -14 to a call with the token alone', async () => {
  const { baseUrl, account } = await fakeWeChat()
  const headers = { authorization: `Bearer ${account.token}` }
  const response = await fetch(`${baseUrl}/ilink/bot/msg/notifystart`, { method: 'POST', headers })
  expect(await response.json()).toMatchObject({ errcode: -14 })
})

test('shows a grey picture for the raw form of the key, and nothing for a wrong reference', async () => {
  const { phone, connection, send } = await started()
  const path = join(await tempFolder(), 'a.png')
  await writeFile(path, 'pixels')
  phone.say('hi')
  const item: any = await connection.upload({ path, name: 'a.png', to: phone.userId }, never)
  const { media } = item.image_item
  const aes_key = Buffer.from(atob(media.aes_key), 'hex').toString('base64')
  for (const change of [{ aes_key }, { encrypt_query_param: 'other' }, {}]) {
    await send({ ...item, image_item: { ...item.image_item, media: { ...media, ...change } } })
  }
  expect(phone.bubbles).toMatchObject([{ broken: true }, { bytes: Buffer.from('pixels') }])
})

test('a failed wait lists what the phone shows', async () => {
  const { phone, send } = await started()
  phone.say('hi')
  await send('first')
  await expect(phone.waitFor('first', { after: 1, timeout: 1 })).rejects.toThrow('0 text: first')
})
