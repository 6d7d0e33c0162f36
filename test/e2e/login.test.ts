import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { hang, startRig } from '../support/e2e.ts'
import { cli, filesHolding, panelOf, startCli } from '../support/panel.ts'
import { deadPid } from '../support/processes.ts'

const STORE = '.credentials.yaml'
const HAND_OVER = 'wechat-queue/login-hand-over.json'

describe.concurrent('logging in from the panel', () => {
  test('a new login of the same user keeps the queue, the held answers and the conversation; another user gets none', async () => {
    const rig = await startRig({ login: false })
    const { wechat, phone, model } = rig
    const panel = panelOf(rig)
    await panel.headline('login-none')
    const first = await panel.logIn()
    expect(await rig.ask('one')).toBe('echo: one')
    expect(filesHolding(rig.home, first.token)).toEqual([STORE])

    // Neither an abandoned login nor "already bound" changes anything.
    await panel.call({ action: 'login' })
    await wechat.scanner.scan()
    await panel.call({ action: 'cancel-login' })
    await panel.call({ action: 'login' })
    await panel.shows(({ login }) => login.scan?.step === 'scan')
    await wechat.scanner.alreadyBound()
    await panel.shows(({ login }) => login.scan?.step === 'already-bound')
    expect(wechat.requestsTo('get_bot_qrcode').at(-1)!.body.local_token_list).toEqual([first.token])
    await rig.restart()

    wechat.switches.refuseSends = true
    phone.say('held')
    await panel.headline('send-refused')
    model.on('stuck', hang())
    const [stuck] = [phone.say('stuck'), phone.say('waiting')]
    await panel.shows(({ board }) => board.openCount === 2)
    wechat.rebind()
    await panel.headline('login-dead')
    wechat.switches.refuseSends = false
    const second = await panel.logIn()
    expect(wechat.requestsTo('get_bot_qrcode').at(-1)!.body.local_token_list).toEqual([])
    expect(filesHolding(rig.home, first.token)).toEqual([])
    await panel.call({ action: 'stop-message', id: stuck })
    phone.say('two')
    await phone.waitFor('echo: two')
    expect(phone.texts.join()).toMatch(/echo: held[^]*echo: waiting[^]*echo: two/)
    expect(model.requests.at(-1)!.prompts[0]).toBe('one')
    await rig.until(() => readFileSync(join(rig.dataDir, 'cursor.txt'), 'utf8').includes(second.botId))

    wechat.switches.refuseSends = true
    phone.say('private')
    await panel.headline('send-refused')
    const unfinished = phone.say('stuck again')
    await model.waitFor('stuck again')
    await panel.scanAsOther('other@im.wechat')
    await panel.call({ action: 'hand-over', user: 'other@im.wechat' })
    wechat.switches.refuseSends = false
    wechat.phone.say('mine')
    await wechat.phone.waitFor('echo: mine')
    expect(wechat.phone.texts).toEqual(['echo: mine'])
    expect(model.requests.at(-1)!.prompts).toEqual(['mine'])
    expect(rig.states(unfinished)).toEqual([])
    await panel.headline('connected')
  })

  test('a scan repairs a damaged login past the lock that a kill has left, and also works while the bridge is stopped or could not start', async () => {
    const rig = await startRig({ login: false, boot: false })
    const panel = panelOf(rig)
    writeFileSync(join(rig.home, STORE), `WECHAT_QUEUE_ACCOUNT: '{"botId":"b","token":'\n`, { mode: 0o600 })
    const lock = join(rig.home, `${STORE}.lock`)
    const leaveLock = () => writeFileSync(lock, `${deadPid()}\n`)
    leaveLock()
    await rig.start()
    await panel.headline('login-damaged')
    expect(existsSync(lock)).toBe(false)
    leaveLock()
    expect(filesHolding(rig.home, (await panel.logIn()).token)).toEqual([STORE])
    expect(await rig.ask('repaired')).toBe('echo: repaired')

    await panel.call({ action: 'stop' })
    await panel.logIn()
    expect((await panel.overview()).phase).toBe('stopped')
    await panel.call({ action: 'start' })
    expect(await rig.ask('started')).toBe('echo: started')

    await rig.configure({ sendBudget: 'many' })
    expect((await panel.headline('failed')).health[0]!.detail).toMatch(/sendBudget.*"many"/)
    expect(await cli(rig.home, ['status'])).toMatchObject({ code: 1, stdout: expect.stringContaining('sendBudget') })
    const { token } = await panel.logIn()
    await rig.configure({ sendBudget: undefined })
    expect(await rig.ask('mended')).toBe('echo: mended')

    await panel.call({ action: 'logout' })
    await panel.headline('login-none')
    expect(filesHolding(rig.home, token)).toEqual([])
  })

  test('the environment login is never stored, gives way to a scan, and outranks it at the next start', async () => {
    const rig = await startRig()
    const panel = panelOf(rig)
    const fromEnvironment = rig.wechat.account
    expect((await panel.headline('connected')).login.state).toBe('environment')
    const scanned = await panel.logIn()
    await panel.call({ action: 'restart' })
    expect(await rig.ask('hi')).toBe('echo: hi')

    await rig.restart()
    expect((await panel.headline('login-dead')).login.bot).toBe(fromEnvironment.botId)
    expect(filesHolding(rig.home, fromEnvironment.token)).toEqual([])
    expect(filesHolding(rig.home, scanned.token)).toEqual([STORE])
  })

  test('a login that the store refuses works all the same, and the panel says that it will not last', async () => {
    // A variable of this name makes DSH's store refuse to set it.
    const rig = await startRig({ login: false, env: { WECHAT_QUEUE_ACCOUNT: 'taken' } })
    const panel = panelOf(rig)
    await panel.logIn()
    await panel.call({ action: 'restart' })
    await panel.headline('login-unsaved')
    expect(await rig.ask('hi')).toBe('echo: hi')
  })

  test('a login in a second DSH reaches the one that holds the folder', async () => {
    const rig = await startRig({ login: false })
    await panelOf(rig).headline('login-none')
    const second = panelOf(rig, await rig.startAnother())
    await second.headline('locked')
    const { token } = await second.logIn()
    expect(await rig.ask('hi')).toBe('echo: hi')
    expect(filesHolding(rig.home, token)).toEqual([STORE])
    await expect(second.call({ action: 'logout' })).rejects.toThrow('locked')
    await second.shows(({ board }) => board.recent[0]?.text === 'hi')
  })
})

describe.concurrent('logging in from the command line', () => {
  test('a stopped bridge picks it up at its start and a running one at once, and only the store keeps the token', async () => {
    const rig = await startRig({ login: false, boot: false })
    const { scanner, baseUrl } = rig.wechat
    const stopped = await startCli(rig.home, ['login', '--base-url', baseUrl])
    await stopped.prints(await scanner.link())
    await scanner.expire()
    await stopped.prints(await scanner.link())
    expect(stopped.stdout).toMatch(/[▀▄█]{20}/)
    await scanner.redirect()
    stopped.child.stdin.write('\n') // An idle Enter is no answer.
    await scanner.scan({ digits: '123456' })
    stopped.child.stdin.write('000\r\n')
    await stopped.prints('Those digits were wrong')
    stopped.child.stdin.write('１２３ 456\n')
    await stopped.prints('Confirm on the phone')
    expect(stopped.stdout.match(/digits were wrong/g)).toHaveLength(1)
    const first = await scanner.confirm()
    expect(await stopped.ended).toBe(0)
    expect(stopped.stdout).toContain('at its next start')
    expect(stopped.stdout).not.toContain(first.token)
    expect(filesHolding(rig.home, first.token)).toEqual([HAND_OVER])
    if (process.platform !== 'win32') expect(statSync(join(rig.home, HAND_OVER)).mode & 0o777).toBe(0o600)

    await rig.start()
    expect(await rig.ask('one')).toBe('echo: one')
    expect(filesHolding(rig.home, first.token)).toEqual([STORE])

    const running = await startCli(rig.home, ['login', '--base-url', baseUrl], { LC_ALL: 'zh_CN.UTF-8' })
    const second = await scanner.confirm()
    expect(await running.ended).toBe(0)
    expect(running.stdout).toContain('微信桥已经用上新的登录')
    expect(filesHolding(rig.home, second.token)).toEqual([STORE])
    expect(await rig.ask('two')).toBe('echo: two')
  })

  test('a login that is blocked, or whose digits never come, fails and leaves nothing', async () => {
    const rig = await startRig({ login: false, boot: false })
    const { scanner, baseUrl } = rig.wechat
    const blocked = cli(rig.home, ['login', '--base-url', baseUrl])
    for (let code = 0; code < 3; code++) await scanner.block()
    expect(await blocked).toMatchObject({ code: 1, stdout: expect.stringContaining('Try again in a while') })

    const mute = cli(rig.home, ['login', '--base-url', baseUrl])
    await scanner.scan({ digits: '123456' })
    expect(await mute).toMatchObject({ code: 1, stderr: expect.stringContaining('the input has ended') })
    expect(filesHolding(rig.home, '')).toEqual([])
  })
})
