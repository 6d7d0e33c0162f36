import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { TIMINGS } from '../../lib/protocol/timings.ts'
import { begin, endOf, exchange, lastRequest, logged, said } from '../support/chat.ts'
import { call, hang, httpError, startRig } from '../support/e2e.ts'
import { PATIENCE_MS } from '../support/until.ts'

const STRANGER = 'stranger@im.wechat'
const MOST_WAITING = 2000
const textItems = (text) => [{ type: 1, text_item: { text } }]

describe.concurrent('what comes in', () => {
  it('ignores strangers and groups, explains what it cannot read, and keeps secrets out of the log', async () => {
    const rig = await startRig()
    const { phone, wechat } = rig
    const stranger = wechat.phoneOf(STRANGER)
    rig.model.on('机密', hang())
    const { request } = await begin(rig, '机密任务')
    const ignored = [
      stranger.say('/stop'),
      stranger.sendFile('bait.txt', 'bait'),
      phone.sendRaw({ group_id: 'room@chatroom', item_list: textItems('/stop') }),
      phone.sendRaw({ message_type: 2, item_list: textItems('/stop') }),
      phone.sendRaw({ from_user_id: undefined, item_list: textItems('/stop') }),
    ]
    expect(await rig.ask('/status')).toContain('机密任务')
    expect(request.aborted).toBe(false)
    expect(ignored.flatMap(rig.states)).toEqual([])
    expect(stranger.bubbles).toEqual([])
    expect(wechat.requestsTo('download')).toEqual([])
    await logged(rig, new RegExp(`sender refused id=${ignored[0]} from=${STRANGER} reason=stranger`))
    await logged(rig, /reason=not-direct.*reason=not-direct.*reason=malformed/s)
    await rig.ask('/stop')

    for (const item_list of [[{ type: 99 }], 'nonsense', [null, 7], [{ type: 1, text_item: { text: {} } }]]) {
      const after = phone.bubbles.length
      const id = phone.sendRaw({ item_list })
      await phone.waitFor('暂时看不了这种消息', { after })
      expect(await endOf(rig, id)).toMatchObject({ state: 'failed', error: { code: 'UNSUPPORTED_MESSAGE' } })
    }

    // The two ids are equal as floats.
    phone.say('第一', { id: '7500000000000000001' })
    await phone.waitFor('echo: 第一')
    wechat.repeat('7500000000000000001', { newToken: true })
    phone.say('第二', { id: '7500000000000000002' })
    await phone.waitFor('echo: 第二')
    expect(rig.model.prompts).toEqual(['机密任务', '第一', '第二'])

    rig.model.on('机密错误', httpError(400, 'cannot parse 机密错误'))
    await exchange(rig, '机密错误')
    await rig.stop()
    const contextTokens = rig.journal().flatMap(({ contextToken }) => contextToken ?? [])
    expect(contextTokens).not.toEqual([])
    for (const secret of ['机密', '第一', 'echo', wechat.account.token.split(':').at(-1)!, ...contextTokens]) {
      expect(rig.log()).not.toContain(secret)
    }

    const files = readdirSync(rig.dataDir, { withFileTypes: true }).filter((entry) => entry.isFile())
    const paths = files.map(({ name }) => join(rig.dataDir, name))
    expect(files.map(({ name }) => name)).toContain('cursor.txt')
    for (const path of paths) expect(readFileSync(path, 'utf8')).not.toContain(wechat.account.token)
    if (process.platform === 'win32') return
    expect(statSync(rig.dataDir).mode & 0o777).toBe(0o700)
    for (const path of paths) expect(statSync(path).mode & 0o777, path).toBe(0o600)
  })

  it('admits nobody without an owner, and tells a sender once which line to add', async () => {
    const rig = await startRig({ config: { owner: undefined, allowFrom: [STRANGER] } })
    const { userId } = rig.phone
    expect(await rig.ask('你好')).toContain(`owner: "${userId}"`)
    const again = rig.phone.say('在吗')
    const guest = rig.wechat.phoneOf(STRANGER)
    guest.say('我是访客')
    await guest.waitFor(`owner: "${STRANGER}"`)
    await logged(rig, new RegExp(`sender refused id=${again} from=\\S+ reason=owner-not-set`))
    expect(rig.journal()).toEqual([])

    await rig.configure({ owner: userId })
    expect(await rig.ask('现在呢')).toBe('echo: 现在呢')
    expect(rig.phone.texts).toHaveLength(2)
    expect(rig.model.prompts).toEqual(['现在呢'])
  })

  it('skips the old history of a first poll with one notice, and on a later poll only what is stale', async () => {
    const rig = await startRig({ boot: false, config: { language: 'en' } })
    const old = ['delete everything', '/new'].map((text) => rig.phone.say(text, { ageMs: 11 * 60_000 }))
    rig.phone.say('recent', { ageMs: 60_000 })
    await rig.start()
    await rig.phone.waitFor('echo: recent')
    expect(said(rig)).toEqual([
      expect.stringMatching(
        /not carried out unasked:\n· “delete everything”, 11 min ago\n· “\/new”, 11 min ago\n.*\/retry/,
      ),
      'echo: recent',
    ])
    expect(old.map(rig.states)).toEqual(Array(2).fill(['received', 'stopped']))

    await rig.configure({ enabled: false })
    rig.phone.say('written overnight', { ageMs: 8 * 3_600_000 })
    rig.phone.say('written at lunch', { ageMs: 3_600_000 })
    await rig.configure({ enabled: true })
    await rig.phone.waitFor('echo: written at lunch')
    expect(said(rig).slice(2)).toEqual([
      expect.stringMatching(/not carried out unasked:\n· “written overnight”, 8 h/),
      'echo: written at lunch',
    ])
    expect(rig.model.prompts).toEqual(['recent', 'written at lunch'])
  })

  it('refuses a message past the queue’s limit, while commands still act', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    rig.model.on('stuck', hang())
    await begin(rig, 'stuck')
    for (let count = 1; count < MOST_WAITING; count++) rig.phone.say(`message ${count}`)
    const { text, end } = await exchange(rig, 'one too many')
    expect(text).toMatch(/“one too many”.*Too many messages are waiting/)
    expect(end).toMatchObject({ state: 'failed', stage: 'receive', error: { code: 'QUEUE_FULL' } })
    expect(await rig.ask('/stop all')).toContain(`${MOST_WAITING} messages`)
    expect(await rig.ask('room again')).toBe('echo: room again')
    expect(rig.model.prompts).toEqual(['stuck', 'room again'])
  })
})

describe.concurrent('the connection', () => {
  it('shows a dead link and an ended login in the status and the log, and keeps the queue', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const desktop = await rig.dsh.gui.createSession()
    let turns = 0
    async function statusAtDesktop() {
      const prompt = `status ${++turns}.`
      rig.model.on(prompt, call('wechat_bridge', { action: 'status' }))
      await rig.dsh.gui.prompt(desktop, prompt)
      return (await rig.model.waitFor((request) => request.prompt === prompt && request.step === 1)).toolResults[0]
    }
    await rig.ask('hello')

    await rig.wechat.close()
    await logged(rig, /poll-failed code=ECONNREFUSED/)
    expect(await statusAtDesktop()).toMatch(/Connection: down.*ECONNREFUSED/)
    rig.phone.say('during the outage')
    await rig.wechat.reopen()
    await rig.phone.waitFor('echo: during the outage')

    const loggedOut = logged(rig, /state=logged-out.*scan again/)
    rig.model.on('last words', { before: loggedOut })
    await begin(rig, 'last words')
    rig.wechat.switches.loggedOut = true
    rig.phone.say('while logged out')
    await loggedOut
    const polls = rig.wechat.requestsTo('getupdates').length
    await rig.until(() => rig.journal().some(({ out }) => out?.[0].text === 'echo: last words'))
    expect(await statusAtDesktop()).toMatch(/Replies held: 1\nConnection: logged out; scan again/)
    expect(rig.wechat.requestsTo('getupdates')).toHaveLength(polls)

    rig.wechat.switches.loggedOut = false
    await rig.phone.waitFor('echo: while logged out', { timeout: TIMINGS.probe + PATIENCE_MS })
    expect(said(rig).slice(2)).toEqual(['echo: last words', 'echo: while logged out'])

    await rig.stop()
    rig.wechat.rebind()
    const { botId, token } = rig.wechat.account
    await rig.start({ DSH_WECHAT_QUEUE_TOKEN: `${botId}:${token}` })
    expect(await rig.ask('to the new bot')).toBe('echo: to the new bot')
    const first = await rig.wechat.waitForRequest('getupdates', ({ headers }) => headers.authorization?.endsWith(token))
    expect(first.body.get_updates_buf).toBe('')
    expect(lastRequest(rig).prompts).toHaveLength(5)
  })

  it('shows a hung link, and heals without a restart', async () => {
    const rig = await startRig({ config: { language: 'en' }, wechat: { longPollMs: 200 } })
    await rig.ask('hello')
    rig.wechat.switches.stall = { getupdates: 'headers' }
    await logged(rig, /state=offline code=TIMEOUT/)
    rig.wechat.switches.stall = {}
    expect(await rig.ask('/status')).toContain('Connection: good')
  })
})
