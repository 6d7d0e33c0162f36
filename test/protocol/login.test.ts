import { expect, onTestFinished, test, vi } from 'vitest'
import { type LoginOptions, type LoginView, startLogin } from '../../lib/protocol/login.ts'
import { OWNER, type WeChat } from '../support/wechat/index.ts'
import { connect, eventually, fakeWeChat } from './harness.ts'

function logIn(wechat: WeChat, options: Partial<LoginOptions> = {}) {
  const views: LoginView[] = []
  const login = startLogin({
    baseUrl: wechat.baseUrl,
    knownTokens: [wechat.account.token],
    onChange: (view) => views.push(view),
    ...options,
    timings: { loginPause: 1, ...options.timings },
  })
  onTestFinished(() => login.cancel())
  const shows = (view: Partial<LoginView>) => eventually(() => expect(login.view).toMatchObject(view))
  return { login, views, shows }
}

test('gets through an expired code, a redirect, wrong digits and a wait', async () => {
  const wechat = await fakeWeChat()
  const { scanner, account: old } = wechat
  const { login, views, shows } = logIn(wechat)
  expect(login.view.step).toBe('requesting')
  const firstLink = await scanner.link()
  await shows({ step: 'scan', link: firstLink })

  await scanner.expire()
  const secondLink = await scanner.link()
  expect(secondLink).not.toBe(firstLink)
  await shows({ step: 'scan', link: secondLink })

  await scanner.redirect()
  await scanner.scan({ digits: '123456' })
  await shows({ step: 'digits', wrongDigits: false })
  login.submitDigits('654321')
  await shows({ step: 'digits', wrongDigits: true })

  const stopWaiting = wechat.intercept('get_qrcode_status', () => {
    stopWaiting()
    return { json: { status: 'wait' } }
  })
  login.submitDigits(' １２３　456 ')
  expect(login.view).toMatchObject({ step: 'verifying', wrongDigits: false })
  await shows({ step: 'scanned' })
  const account = await scanner.confirm()

  expect(await login.result).toEqual({ outcome: 'confirmed', account: { ...account, baseUrl: wechat.baseUrl } })
  const sentDigits = wechat.requestsTo('get_qrcode_status').map(({ query }) => query.verify_code)
  expect(sentDigits.slice(-4)).toEqual(['654321', '123456', '123456', undefined])
  expect(views.at(-1)?.step).toBe('confirmed')
  for (const secret of [old.token, account.token, wechat.requestsTo('get_qrcode_status').at(-1)!.query.qrcode]) {
    expect(JSON.stringify(views)).not.toContain(secret)
  }
})

test('a new login works at once, and the old token is dead', async () => {
  const wechat = await fakeWeChat()
  const before = connect(wechat)
  before.connection.start()
  const { login } = logIn(wechat)
  await wechat.scanner.confirm()
  const result = await login.result
  if (result.outcome !== 'confirmed') throw new Error(result.outcome)

  const after = connect(wechat, { account: result.account })
  after.connection.start()
  expect((await after.arrival(wechat.phone.say('hi'))).from).toBe(OWNER)
  await eventually(() => expect(before.connection.health.state).toBe('logged-out'))
})

test('says who scanned, when that is someone else', async () => {
  const wechat = await fakeWeChat()
  const { login } = logIn(wechat)
  await wechat.scanner.confirm({ as: 'other@im.wechat' })
  expect(await login.result).toMatchObject({ account: { userId: 'other@im.wechat' } })
})

test('offers the ten newest tokens, and reports "already bound" without an account', async () => {
  const wechat = await fakeWeChat()
  const knownTokens = [...'abcdefghijkl']
  const { login } = logIn(wechat, { knownTokens })
  await wechat.scanner.alreadyBound()
  expect(await login.result).toEqual({ outcome: 'already-bound' })
  expect(wechat.requestsTo('get_bot_qrcode')[0]?.body).toEqual({ local_token_list: [...'abcdefghij'] })
})

test('three wrong tries bring a new code, without the old digits', async () => {
  const wechat = await fakeWeChat()
  const { login, shows } = logIn(wechat)
  await wechat.scanner.scan({ digits: '123456' })
  for (const digits of ['1', '2', '3']) {
    await shows({ step: 'digits' })
    login.submitDigits(digits)
  }
  await shows({ step: 'scan', blocked: true, wrongDigits: false })
  await wechat.scanner.scan()
  await shows({ step: 'scanned', blocked: false })
  expect(wechat.requestsTo('get_qrcode_status').at(-1)?.query.verify_code).toBeUndefined()
})

test('what is not digits is marked wrong without spending a try', async () => {
  const wechat = await fakeWeChat()
  const { login, shows } = logIn(wechat)
  await wechat.scanner.answer({ status: 'confirmed_but_need_verifycode' })
  await shows({ step: 'digits' })
  login.submitDigits('12a')
  expect(login.view).toMatchObject({ step: 'digits', wrongDigits: true })
})

test.for([
  ['expired', ['block', 'expire', 'expire']],
  ['blocked', ['expire', 'expire', 'block']],
] as const)('gives up as %s after three codes', async ([reason, actions]) => {
  const wechat = await fakeWeChat()
  const { login } = logIn(wechat)
  for (const action of actions) await wechat.scanner[action]()
  expect(await login.result).toEqual({ outcome: 'failed', reason })
  expect(login.view).toMatchObject({ step: 'failed', reason })
  expect(wechat.requestsTo('get_bot_qrcode')).toHaveLength(3)
})

test('an abandoned login times out', async () => {
  const { login } = logIn(await fakeWeChat(), { timings: { login: 50 } })
  expect(await login.result).toEqual({ outcome: 'failed', reason: 'timeout' })
})

test('cancelling hangs up the open poll', async () => {
  const wechat = await fakeWeChat()
  const { login } = logIn(wechat)
  const poll = await wechat.waitForRequest('get_qrcode_status')
  login.cancel()
  expect(await login.result).toEqual({ outcome: 'cancelled' })
  await eventually(() => expect(poll.reply).toEqual({ drop: true }))
})

test('shows network trouble with its code, and carries on', async () => {
  const wechat = await fakeWeChat()
  const { login, shows } = logIn(wechat)
  await shows({ step: 'scan' })
  await wechat.close()
  await shows({ step: 'scan', trouble: 'ECONNREFUSED' })
  await wechat.reopen()
  await wechat.scanner.answer({ status: 'something_new' })
  await shows({ step: 'scan', trouble: undefined })
  await wechat.scanner.confirm()
  expect((await login.result).outcome).toBe('confirmed')
})

test('asks for a code until it gets one', async () => {
  const wechat = await fakeWeChat()
  const mend = wechat.intercept('get_bot_qrcode', () => ({ status: 502 }))
  const { shows } = logIn(wechat, { timings: { longestLoginRetry: 5 } })
  await wechat.waitForRequest('get_bot_qrcode', (_, index) => index === 8)
  await shows({ step: 'requesting', trouble: 'HTTP_502' })
  mend()
  await shows({ step: 'scan', trouble: undefined })
})

/** Lets a test move the login's timers on, while the fake and the network go on in real time. */
function controlTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  return (minutes: number) => vi.advanceTimersByTime(minutes * 60_000)
}

test('fails with the cause when no code can be had in eight minutes', async () => {
  const wechat = await fakeWeChat()
  const pass = controlTime()
  wechat.intercept('get_bot_qrcode', () => ({ status: 502 }))
  const { login, shows } = logIn(wechat)
  await shows({ trouble: 'HTTP_502' })
  pass(8)
  expect(await login.result).toEqual({ outcome: 'failed', reason: 'network', code: 'HTTP_502' })
})

test('the time starts afresh whenever digits are asked for', async () => {
  const wechat = await fakeWeChat()
  const pass = controlTime()
  const { login, shows } = logIn(wechat)
  await wechat.scanner.scan({ digits: '123456' })
  await shows({ step: 'digits' })
  pass(7)
  login.submitDigits('1')
  await shows({ step: 'digits', wrongDigits: true })
  pass(7)
  expect(login.view.step).toBe('digits')
  pass(1)
  expect(await login.result).toEqual({ outcome: 'failed', reason: 'timeout' })
})

test('a confirmation without a bot id is a failure', async () => {
  const wechat = await fakeWeChat()
  const { login } = logIn(wechat)
  await wechat.scanner.answer({ status: 'confirmed', bot_token: 'token' })
  expect(await login.result).toEqual({ outcome: 'failed', reason: 'incomplete' })
})

test('a listener that throws does not end the login', async () => {
  const wechat = await fakeWeChat()
  const { login } = logIn(wechat, { onChange: () => expect.unreachable() })
  await wechat.scanner.confirm()
  expect((await login.result).outcome).toBe('confirmed')
})

/** Sends every request to the fake, whatever its address, and returns the origins that were asked for. */
function reroute(wechat: WeChat) {
  const origins: string[] = []
  const realFetch = fetch
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation((input, init) => {
    const url = new URL(String(input))
    origins.push(url.origin)
    return realFetch(wechat.baseUrl + url.pathname + url.search, init)
  })
  onTestFinished(() => spy.mockRestore())
  return origins
}

test("follows a redirect within WeChat's domain, for that code alone", async () => {
  const wechat = await fakeWeChat()
  const origins = reroute(wechat)
  logIn(wechat)
  await wechat.scanner.redirect('ilink2.weixin.qq.com')
  await wechat.scanner.expire()
  await wechat.scanner.confirm()
  const home = wechat.baseUrl
  expect(origins).toEqual([home, home, 'https://ilink2.weixin.qq.com', home, home])
})

test('neither follows nor stores an address elsewhere', async () => {
  const wechat = await fakeWeChat()
  const origins = reroute(wechat)
  const redirected = logIn(wechat).login
  await wechat.scanner.redirect('weixin.qq.com.invalid')
  expect(await redirected.result).toEqual({ outcome: 'failed', reason: 'untrusted-host' })

  const confirmed = logIn(wechat)
  await confirmed.shows({ step: 'scan' })
  await wechat.scanner.answer({ status: 'confirmed', bot_token: 't', ilink_bot_id: 'b', baseurl: 'https://a.invalid' })
  expect(await confirmed.login.result).toEqual({ outcome: 'confirmed', account: { botId: 'b', token: 't' } })

  const plain = logIn(wechat, { baseUrl: 'http://a.invalid' }).login
  expect(await plain.result).toMatchObject({ outcome: 'failed', code: 'UNSAFE_BASE_URL' })
  expect(new Set(origins)).toEqual(new Set([wechat.baseUrl]))
})
