import { randomBytes } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { UNRATIONED } from '../support/chat.ts'
import { call, gate, httpError, startRig } from '../support/e2e.ts'
import { cli, filesHolding, panelOf, startCli } from '../support/panel.ts'
import { exchange, reportResults, turnFrom } from '../support/remote.ts'
import { guestId } from '../support/rig.ts'
import { OWNER } from '../support/wechat/index.ts'

const STORE = '.credentials.yaml'
const [ANN, BOB] = [guestId('Ann'), guestId('Bob')]

describe.concurrent('a login for each person', () => {
  test('three people keep to what is theirs through kills, a reload, colliding ids and a dead login', async () => {
    const config = { ...UNRATIONED.config, language: 'en' }
    const rig = await startRig({ login: false, config, wechat: { ...UNRATIONED.wechat, collidingIds: true } })
    const { model, wechat } = rig
    const panel = panelOf(rig)
    await panel.headline('login-none')
    await panel.logIn()
    const tokens = [(await panel.addGuest('Ann', ANN)).token, (await panel.addGuest('Bob', BOB)).token]
    expect(tokens.map((token) => filesHolding(rig.home, token))).toEqual([[STORE], [STORE]])
    const people = Object.entries({ olive: OWNER, ann: ANN, bob: BOB }).map(([mark, id]) => ({
      mark: `${mark}${randomBytes(4).toString('hex')}`,
      phone: wechat.phoneOf(id),
    }))
    const [owner, ann, bob] = people
    const everyone = (action) => Promise.all(people.map(action))

    const ids = people.map(({ mark, phone }) => phone.say(`hello ${mark}`))
    expect(new Set(ids).size).toBe(1)
    await everyone(({ mark, phone }) => phone.waitFor(`echo: hello ${mark}`))
    await everyone(async ({ mark, phone }) => {
      const file = { file_path: 'deliverables/result.txt', content: mark }
      model.on(`work on it ${mark}`, call('write', file), 'Here is result.txt')
      phone.sendFile(`${mark}.txt`, mark)
      phone.say(`work on it ${mark}`, { quote: ids[0] })
      expect(String((await phone.waitFor(({ kind }) => kind === 'file')).bytes)).toBe(mark)
    })

    const interruptions = {
      kill: () => rig.kill().then(() => rig.start()),
      reload: () => rig.configure({ retentionDays: 29 }),
    }
    for (const [round, name] of ['kill', 'reload', 'kill'].entries()) {
      const held = gate()
      model.on(`slow ${round}`, { before: held })
      await everyone(({ mark, phone }) => {
        phone.say(`slow ${round} ${mark}`)
        phone.say(`next ${round} ${mark}`)
        return model.waitFor(`slow ${round} ${mark}`)
      })
      await interruptions[name]()
      held.open()
      await everyone(({ mark, phone }) => phone.waitFor(`echo: next ${round} ${mark}`))
    }

    // Ann's login dies with an answer on its way, and nothing that is sent to Bob returns.
    const late = gate()
    model.on('late', { before: late })
    ann.phone.say(`late ${ann.mark}`)
    await model.waitFor('late')
    wechat.rebind(ANN)
    await panel.headline('guest-login')
    late.open()
    wechat.switchesOf(BOB).stall = { sendmessage: 'headers' }
    bob.phone.say(`stalled ${bob.mark}`)
    await wechat.waitForRequest('sendmessage', ({ body }) => JSON.stringify(body).includes('stalled'))
    await turnFrom(rig, `meanwhile ${owner.mark}`)
    await panel.addGuest('Ann', ANN)
    await turnFrom(rig, `back ${ann.mark}`, ann.phone)
    wechat.switchesOf(BOB).stall = {}
    await rig.restart()
    await bob.phone.waitFor('echo: stalled')
    expect(ann.phone.texts.join()).toContain(`echo: late ${ann.mark}`)
    expect(model.requests.findLast(({ prompt }) => prompt.startsWith('back'))!.prompts[0]).toBe(`hello ${ann.mark}`)
    expect((await panel.headline('connected')).guests!.trusted.map(({ name }) => name)).toEqual(['Ann', 'Bob'])

    const marksIn = (value) => people.map(({ mark }) => mark).filter((mark) => JSON.stringify(value).includes(mark))
    for (const { mark, phone } of people) {
      expect(marksIn(phone.bubbles.map(({ text, bytes }) => text ?? String(bytes)))).toEqual([mark])
      for (const text of [`hello ${mark}`, ...[0, 1, 2].map((round) => `next ${round} ${mark}`)]) {
        expect(model.prompts.filter((prompt) => prompt === text)).toHaveLength(1)
        expect(phone.texts.join().split(`echo: ${text}`)).toHaveLength(2)
      }
    }
    expect(model.requests.filter(({ messages }) => marksIn(messages).length !== 1)).toEqual([])
  })

  test('guests are added on the command line, and named, listed and given full tools by the owner', async () => {
    const rig = await startRig({ boot: false, config: { language: 'en' } })
    const { wechat, model } = rig
    const panel = panelOf(rig)
    async function logIn(name: string, as: string) {
      const run = await startCli(rig.home, ['login', '--guest', name, '--base-url', wechat.baseUrl])
      await wechat.scanner.confirm({ as })
      return { code: await run.ended, output: run.stdout + run.stderr }
    }
    expect(await cli(rig.home, ['login', '--guest', '12', '--base-url', wechat.baseUrl])).toMatchObject({ code: 2 })
    expect(await logIn(' Ａnn ', ANN)).toEqual({ code: 0, output: expect.stringContaining('at its next start') })
    await logIn('Bob', BOB)
    await rig.start()
    const [ann, bob] = [ANN, BOB].map(wechat.phoneOf)
    await turnFrom(rig, 'from the first', ann)
    await turnFrom(rig, 'from the second', bob)
    expect((await logIn('妈妈', guestId('Mum'))).output).toContain('妈妈 is now a guest')
    expect(await rig.ask('/trustlist')).toBe('Guests:\n1. Ann\n2. Bob\n3. 妈妈')

    expect((await cli(rig.home, ['status'])).stdout).toMatch(/1\. Ann +Connected\n.*2\. Bob/)
    for (const person of ['ann', '1']) {
      const { stdout } = await cli(rig.home, ['trace', '--from', person])
      expect([/Ann.*from the first/.test(stdout), stdout.includes('second')]).toEqual([true, false])
    }
    expect((await cli(rig.home, ['trace', 'Bob'])).stdout).toMatch(/^\S+.*Bob.*from the second\n$/)

    model.on('look around', call('read', { file_path: `${rig.dataDir}/access.json` }), reportResults)
    expect(await exchange(ann, 'look around')).toContain('Error')
    await panel.call({ action: 'full-tools', user: ANN, isGiven: true })
    await panel.call({ action: 'rename', user: ANN, name: 'bob' })
    await rig.restart()
    expect(await exchange(ann, 'look around')).toContain('fullTools')
    expect(await exchange(bob, 'look around')).toContain('Error')
    expect(await rig.ask('/trustlist')).toContain('1. bob 2 (full tools)')

    expect(await rig.ask('/distrust １')).toContain('bob 2 is no longer a guest')
    expect(await rig.ask('/distrust 1')).toContain('is not a guest')
    expect(await rig.ask('/distrust 妈妈')).toContain('妈妈 is no longer a guest')
    expect(filesHolding(rig.home, wechat.accountOf(ANN).token)).toEqual([])
    await logIn('Ann', ANN)
    expect(await exchange(ann, 'look around')).toContain('Error')
    expect(await logIn('Me', OWNER)).toEqual({ code: 1, output: expect.stringContaining('nobody was added') })
    expect(await rig.ask('/trustlist')).toBe('Guests:\n1. Bob\n2. Ann')
  })

  test('namesakes, scans by the wrong person, dead logins and removals are told as they are', async () => {
    const rig = await startRig({
      guests: ['Ann'],
      wechat: UNRATIONED.wechat,
      config: { ...UNRATIONED.config, language: 'en' },
    })
    const { model, wechat, guests } = rig
    const panel = panelOf(rig)
    const scanner = async () => (await panel.overview()).guests!.scan!.scanner
    await turnFrom(rig, 'hello', guests.Ann)
    await panel.addGuest('Bob', ANN)
    expect(await scanner()).toEqual({ name: 'Ann', isNew: false })
    const run = await startCli(rig.home, ['login', '--guest', 'Bob', '--base-url', wechat.baseUrl])
    await run.prints('https://')
    await wechat.scanner.confirm({ as: ANN })
    await run.prints('That was Ann, who is a guest already')
    await panel.addGuest('Ann', BOB)
    expect(await scanner()).toEqual({ name: 'Ann 2', isNew: true })
    await panel.call({ action: 'rename', user: ANN, name: 'Mum' })
    expect((await rig.dsh.gui.call('workspace.list', {})).items).toMatchObject([{ title: 'WeChat guest Mum' }])
    await panel.call({ action: 'restart' })
    expect(await rig.ask('/trustlist')).toBe('Guests:\n1. Mum\n2. Ann 2')

    model.on('costly', httpError(402))
    expect(await exchange(guests.Ann, 'costly')).toContain('Tell the person who added you')
    expect(await rig.ask('costly')).not.toContain('who added you')

    wechat.rebind(BOB)
    await panel.headline('guest-login')
    expect(await rig.ask('/trustlist')).toContain('1. Mum\n2. Ann 2 (login ended)')
    expect(await rig.ask('/status')).toContain('The login has ended for Ann 2.')
    expect(await exchange(guests.Ann, '/status')).not.toMatch(/Ann 2|wechat-guest/)

    // No panel is looking when the link that was sent before the removal is opened.
    await panel.call({ action: 'login', guest: 'Ann 2' })
    await panel.shows((now) => now.guests!.scan?.step === 'scan')
    await rig.ask('/distrust Ann 2')
    const { token } = await wechat.scanner.confirm({ as: BOB })
    await turnFrom(rig, 'meanwhile')
    await rig.restart()
    expect([await rig.ask('/trustlist'), filesHolding(rig.home, token)]).toEqual(['Guests:\n1. Mum', []])

    const waiting = await startCli(rig.home, ['login', '--guest', 'Mum', '--base-url', wechat.baseUrl])
    await waiting.prints('https://')
    await rig.ask('/distrust Mum')
    const late = await wechat.scanner.confirm({ as: ANN })
    expect([await waiting.ended, waiting.stderr]).toEqual([1, expect.stringContaining('A guest was removed')])
    expect([(await panel.overview()).guests!.trusted, filesHolding(rig.home, late.token)]).toEqual([[], []])
  })
})
