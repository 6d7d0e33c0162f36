// Tencent's own client keeps the fake honest, and is the measure of our requests.
import { hash, randomBytes } from 'node:crypto'
import { mkdtempSync } from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { createRequire, registerHooks } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, onTestFinished, test, vi } from 'vitest'
import { startLogin } from '../../lib/protocol/login.ts'
import type { RecordedRequest, Switches } from '../support/wechat/index.ts'
import { connect, eventually, fakeWeChat, never, tempFolder } from './harness.ts'

const state = mkdtempSync(join(tmpdir(), 'wechat-tencent-'))
vi.stubEnv('OPENCLAW_STATE_DIR', state)
vi.stubEnv('OPENCLAW_CONFIG', join(state, 'openclaw.json'))
const standIn = new URL('openclaw-stand-in.ts', import.meta.url).href
const hooks = registerHooks({
  resolve: (specifier, context, next) => next(specifier.startsWith('openclaw/') ? standIn : specifier, context),
})
const load = (name: string) => createRequire(import.meta.url)(`@tencent-weixin/openclaw-weixin/dist/src/${name}.js`)
const tencent = Object.assign(
  {},
  ...['api/api', 'auth/login-qr', 'media/media-download', 'cdn/aes-ecb'].map(load),
  ...['messaging/send', 'messaging/send-media', 'messaging/partial-quote'].map(load),
)
hooks.deregister()
afterAll(() => rm(state, { recursive: true, force: true }))

const BYTES = randomBytes(100_000)

/** Tencent's login address is fixed, so `fetch` takes it to the fake, and reaches nothing but the fake. */
async function stage(switches: Partial<Switches> = {}) {
  const wechat = await fakeWeChat(switches)
  const uploads: Buffer[] = []
  const realFetch = fetch
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation(async (input, init) => {
    const url = String(input).replace('https://ilinkai.weixin.qq.com', wechat.baseUrl)
    if (new URL(url).origin !== wechat.baseUrl) throw new Error(`Not the fake: ${url}`)
    if (url.includes('/c2c/upload')) uploads.push(Buffer.from(await new Response(init?.body).arrayBuffer()))
    return realFetch(url, init)
  })
  onTestFinished(() => spy.mockRestore())
  const auth = { baseUrl: wechat.baseUrl, token: wechat.account.token }
  return { wechat, phone: wechat.phone, to: wechat.phone.userId, auth, uploads }
}

/** Values that differ by design, each with the form that both clients must give it. */
const VARYING: Record<string, RegExp> = {
  'x-wechat-uin': /^[\w+/]{2,14}={0,2}$/,
  'content-length': /^\d+$/,
  channel_version: /^2\.4\.9($|\/)/,
  bot_agent: /^[\w./-]+$/,
  client_id: /./,
  typing_ticket: /./,
  qrcode: /^[\da-f]{32}$/,
  filekey: /^[\da-f]{32}$/,
  aeskey: /^[\da-f]{32}$/,
  aes_key: /^[\w+/]{43}=$/,
  encrypt_query_param: /^\+\//,
  encrypted_query_param: /^\+\//,
}

/** The first call to each endpoint, and of each typing status, without what varies. */
function onTheWire(requests: RecordedRequest[]) {
  const mask = (key: string, value: unknown) => (VARYING[key]?.test(String(value)) ? key : value)
  const entries = requests.map(({ endpoint, method, query, headers, body }) => [
    endpoint + (body.status ?? ''),
    JSON.parse(JSON.stringify({ method, query, headers, body }, mask)),
  ])
  return Object.fromEntries(entries.reverse())
}

test('notices, poll, typing and send match', async () => {
  const { wechat, phone, to, auth } = await stage({ tokenRequired: true })
  const id = phone.say('你好')

  await tencent.notifyStart(auth)
  const { msgs } = await tencent.getUpdates(auth)
  expect(msgs).toMatchObject([{ message_id: id, from_user_id: to, item_list: [{ text_item: { text: '你好' } }] }])
  const contextToken = msgs[0].context_token
  const { ret, typing_ticket } = await tencent.getConfig({ ...auth, ilinkUserId: to, contextToken })
  expect(ret).toBe(0)
  for (const status of [1, 2]) {
    await tencent.sendTyping({ ...auth, body: { ilink_user_id: to, typing_ticket, status } })
    expect(phone.typing).toBe(status === 1)
  }
  const sent = await tencent.sendMessageWeixin({ to, text: '答案', opts: { ...auth, contextToken } })
  expect(phone.bubbles).toMatchObject([{ text: '答案', messageId: sent.serverMessageId }])
  await tencent.notifyStop(auth)
  const theirs = onTheWire(wechat.requests.splice(0))

  const { connection, arrival, send } = connect(wechat)
  connection.start()
  connection.typing(to, (await arrival(id)).contextToken)
  await eventually(() => expect(phone.typing).toBe(true))
  await send('答案')
  await connection.close()

  expect(Object.keys(theirs)).toHaveLength(7)
  expect(onTheWire(wechat.requests)).toEqual(theirs)
})

test.for([
  ['chart.png', 'image', 'url'],
  ['clip.mp4', 'video', 'param'],
  ['报告.pdf', 'file', 'both'],
  ['answer.mp3', 'file', 'both'],
] as const)('the upload of %s matches, ciphertext included', async ([name, kind, uploadAddress]) => {
  const { wechat, phone, to, auth, uploads } = await stage({ uploadAddress })
  const path = join(await tempFolder(), name)
  await writeFile(path, BYTES)
  phone.say('send it')

  await tencent.sendWeixinMediaFile({ filePath: path, to, text: '', opts: auth, cdnBaseUrl: wechat.cdnBaseUrl })
  const theirs = onTheWire(wechat.requests.splice(0))
  const { connection, send } = connect(wechat)
  await send(await connection.upload({ path, name, to }, never))

  expect(Object.keys(theirs)).toHaveLength(3)
  expect(onTheWire(wechat.requests)).toEqual(theirs)
  const shown = { kind, md5: hash('md5', BYTES) }
  expect(phone.bubbles).toMatchObject([shown, shown])
  const key = Buffer.from(wechat.requestsTo('getuploadurl')[0].body.aeskey, 'hex')
  expect(uploads[1].equals(tencent.encryptAesEcb(BYTES, key))).toBe(true)
})

test.for([
  { keyForm: 'raw', reference: 'param' },
  { keyForm: 'hex', reference: 'url' },
] as const)("Tencent's client decrypts what a phone sends with %j", async (switches) => {
  const { wechat, phone, auth } = await stage(switches)
  phone.sendImage(BYTES)
  phone.sendImage(BYTES, switches)
  phone.sendImage(BYTES, { keyForm: 'none' })
  phone.sendFile('a.pdf', BYTES)
  phone.sendVideo(BYTES)
  phone.sendVoice({ audio: BYTES })
  const saved: string[] = []
  const saveMedia = async (bytes: Buffer) => ({ path: String(saved.push(hash('md5', bytes))) })
  for (const { item_list } of (await tencent.getUpdates(auth)).msgs) {
    const deps = { cdnBaseUrl: wechat.cdnBaseUrl, saveMedia, log() {}, errLog: expect.unreachable }
    await tencent.downloadMediaFromItem(item_list[0], deps)
  }
  expect(saved).toEqual(Array(6).fill(hash('md5', BYTES)))
})

test("Tencent's client resolves a phone's partial quote", async () => {
  const { phone, auth } = await stage()
  const whole = '好的。好的，明天。再见。'
  const id = phone.say(whole)
  phone.say('?', { quote: { id, part: '好的，明天。' } })
  const { svr_id, partial_text } = (await tencent.getUpdates(auth)).msgs[1].item_list[0].ref_msg
  expect(svr_id).toBe(id)
  expect(tencent.resolvePartialQuote(whole, partial_text).resolved).toBe('好的，明天。')
})

test('the login matches', async () => {
  const { wechat } = await stage()
  const { sessionKey, qrcodeUrl } = await tencent.startWeixinLoginWithQr({})
  expect(qrcodeUrl).toBe(await wechat.scanner.link())
  const [result, { botId, token, userId }] = await Promise.all([
    tencent.waitForWeixinLogin({ sessionKey }),
    wechat.scanner.confirm(),
  ])
  expect(result).toMatchObject({ connected: true, accountId: botId, botToken: token, userId })
  const theirs = onTheWire(wechat.requests.splice(0))

  const login = startLogin({ baseUrl: wechat.baseUrl, knownTokens: [], onChange() {} })
  await Promise.all([login.result, wechat.scanner.confirm()])
  expect(Object.keys(theirs)).toHaveLength(2)
  expect(onTheWire(wechat.requests)).toEqual(theirs)
})

test("several bots serve Tencent's client at once, with colliding ids, and each fails alone", async () => {
  const { wechat, to } = await stage({ collidingIds: true })
  const people = [to, 'blocked@im.wechat', 'slow@im.wechat', 'gone@im.wechat']
  const auths = people.map((user) => ({ baseUrl: wechat.baseUrl, token: wechat.rebind(user).token }))
  const ids = people.map((user) => wechat.phoneOf(user).say(`from ${user}`))
  expect(new Set(ids).size).toBe(1)
  wechat.switchesOf(people[1]).silentBlock = true
  wechat.switchesOf(people[2]).stall = { getupdates: 'headers' }
  wechat.switchesOf(people[3]).loggedOut = true

  const polls = await Promise.all(
    auths.map((auth, at) => tencent.getUpdates({ ...auth, ...(at === 2 && { timeoutMs: 50 }) })),
  )
  expect(polls).toMatchObject([
    { msgs: [{ message_id: ids[0], from_user_id: people[0] }] },
    { msgs: [{ message_id: ids[0], from_user_id: people[1] }] },
    { msgs: [] },
    { errcode: -14 },
  ])
  await Promise.allSettled(
    people.map((user, at) => tencent.sendMessageWeixin({ to: user, text: user, opts: auths[at] })),
  )
  expect(people.map((user) => wechat.phoneOf(user).bubbles.length)).toEqual([1, 0, 1, 0])
})
