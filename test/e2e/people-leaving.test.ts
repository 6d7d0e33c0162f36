import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { call, hang, type Rig, scratch, startRig } from '../support/e2e.ts'
import { filesHolding, panelOf, startCli } from '../support/panel.ts'
import { isAlive } from '../support/processes.ts'
import { exchange, leaveWorkBehind, turnFrom } from '../support/remote.ts'
import { guestId } from '../support/rig.ts'
import { OWNER } from '../support/wechat/index.ts'

const [ANN, BOB, NEW] = ['Ann', 'Bob', 'New'].map(guestId)

const logsOf = (rig: Rig, session: string) => globSync(join(rig.home, 'sessions/*', session))

describe.concurrent('people who leave', () => {
  test('erasing a guest removes all that is theirs, troubles nobody else, and lets no old message run again', async () => {
    const rig = await startRig({ guests: ['Ann', 'Bob'], config: { language: 'en' } })
    const { model, wechat, guests } = rig
    const panel = panelOf(rig)
    const { token } = wechat.accountOf(ANN)
    await turnFrom(rig, 'the owner stays')
    const bobs = await turnFrom(rig, 'a word from Bob', guests.Bob)
    guests.Ann.sendFile('diary.txt', 'private pages')
    const first = guests.Ann.say('private words')
    await guests.Ann.waitFor('private words')
    await panel.call({ action: 'full-tools', user: ANN, isGiven: true })
    model.on('private task', call('subagent', { description: 'Help', prompt: 'a private part' }), hang())
    model.on('a private part', hang())
    guests.Ann.say('private task')
    const [anns, helper] = await Promise.all([model.waitFor('private task'), model.waitFor('a private part')])
    await rig.until(() => logsOf(rig, helper.sessionId).length > 0)
    const owners = Promise.withResolvers<void>()
    model.on('long job', { before: owners.promise })
    rig.phone.say('long job')
    await model.waitFor('long job')

    writeFileSync(join(rig.dataDir, 'access.json.4012345678'), `what a kill has left of ${ANN}`)
    await panel.call({ action: 'erase', user: ANN })
    owners.resolve()
    await rig.phone.waitFor('echo: long job')
    await rig.until(() => helper.aborted)
    await rig.until(() => filesHolding(rig.home, 'private').length === 0)
    expect([ANN, token, 'diary'].flatMap((text) => filesHolding(rig.home, text))).toEqual([])
    expect([anns, helper].flatMap(({ sessionId }) => logsOf(rig, sessionId))).toEqual([])
    expect(globSync(join(rig.dataDir, 'guests/*'))).toHaveLength(1)
    const { items: groups } = await rig.dsh.gui.call('workspace.list', {})
    expect(groups.map(({ title }) => title).sort()).toEqual(['WeChat', 'WeChat guest Bob'])
    expect(readFileSync(join(rig.home, 'storages/session_projcache.json'), 'utf8')).not.toMatch(/private|guest Ann/)
    expect((await panel.headline('connected')).health).toHaveLength(1)

    // Removing alone keeps the history. The GUI holds Bob's agent, so his conversation goes at DSH's next start.
    await rig.restart()
    await rig.dsh.gui.open(bobs.sessionId)
    await panel.call({ action: 'distrust', user: BOB })
    expect((await panel.overview()).guests).toMatchObject({ trusted: [], former: [{ name: 'Bob' }] })
    expect(filesHolding(rig.home, 'a word from Bob')).not.toEqual([])
    await panel.call({ action: 'erase', user: BOB })
    await rig.logInGuest('Bob')
    const fresh = await turnFrom(rig, 'Bob anew', guests.Bob)
    expect(fresh.prompts).toEqual(['Bob anew'])
    await rig.kill()
    await rig.start()
    expect((await turnFrom(rig, 'Bob again', guests.Bob)).prompts).toEqual(['Bob anew', 'Bob again'])
    expect(logsOf(rig, bobs.sessionId)).toEqual([])

    // Ann is admitted by her id, and her old bot is the owner's from now on, so WeChat replays her history to it.
    await rig.stop()
    const { botId } = wechat.accountOf(ANN)
    await rig.configure({ allowFrom: [ANN] })
    writeFileSync(join(rig.dataDir, 'cursor.txt'), '')
    await rig.start({ DSH_WECHAT_QUEUE_TOKEN: `${botId}:${token}` })
    expect((await turnFrom(rig, 'Ann anew', guests.Ann)).prompts).toEqual(['Ann anew'])
    await rig.until(() => rig.log().includes(`duplicate ignored id=${first}`))
    expect(model.prompts.filter((prompt) => prompt === 'long job')).toHaveLength(1)
  })

  test('another person’s scan changes nothing until it is decided on, and a hand-over leaves them nothing', async () => {
    const rig = await startRig({ login: false, config: { language: 'en', permission: 'danger-full-access' } })
    const { model, wechat, phone } = rig
    const panel = panelOf(rig)
    await panel.headline('login-none')
    const first = await panel.logIn()
    wechat.phoneOf('stranger@im.wechat').say('let me in')
    await panel.shows(({ guests }) => guests!.refused.length > 0)

    const { token } = await panel.scanAsOther(ANN)
    expect((await panel.overview()).login).toMatchObject({ owner: OWNER, undecided: { user: ANN, canTakeOver: true } })
    expect(filesHolding(rig.home, token)).toEqual([])
    phone.sendFile('diary.txt', 'private pages')
    const { sessionId } = await exchange(phone, 'private words', 'private words').then(() => model.requests.at(-1)!)
    await expect(panel.call({ action: 'hand-over', user: BOB })).rejects.toThrow('decided')
    await panel.call({ action: 'keep-as-guest', user: ANN, name: 'Ann' })
    const ann = wechat.phoneOf(ANN)
    await turnFrom(rig, 'private to Ann', ann)
    await panel.scanAsOther(ANN)
    await panel.call({ action: 'discard-login', user: ANN })
    await turnFrom(rig, 'still a guest', ann)

    const project = scratch()
    writeFileSync(join(project, 'notes.txt'), 'not from WeChat')
    await rig.ask(`/cwd ${project}`)
    phone.sendFile('letter.txt', 'private letter')
    const { helper, pid } = await leaveWorkBehind(rig, phone, project)
    expect([isAlive(pid), existsSync(join(project, 'attachments/letter.txt'))]).toEqual([true, true])

    await panel.scanAsOther(NEW)
    await panel.call({ action: 'hand-over', user: NEW })
    await phone.waitFor('handed over to another WeChat account')
    await ann.waitFor('has a new owner')
    const next = wechat.phoneOf(NEW)
    expect((await turnFrom(rig, 'mine now', next)).prompts).toEqual(['mine now'])
    await rig.until(() => helper.aborted && !isAlive(pid))
    const { board, guests, login } = await panel.headline('connected')
    expect([board.recent.map(({ text }) => text), login.owner]).toEqual([['mine now'], NEW])
    expect(guests).toEqual({ trusted: [], former: [], refused: [] })
    await rig.until(() => filesHolding(rig.home, 'private').length === 0)
    expect([OWNER, ANN, first.token, 'stranger@'].flatMap((text) => filesHolding(rig.home, text))).toEqual([])
    expect([logsOf(rig, sessionId), globSync(join(project, '**/*.txt'))]).toEqual([[], [join(project, 'notes.txt')]])
    await rig.restart()
    expect((await turnFrom(rig, 'still mine', next)).prompts).toEqual(['mine now', 'still mine'])

    // A logout does not make the next scanner the owner, unless it has erased everything.
    await panel.call({ action: 'logout' })
    await panel.scanAsOther(BOB)
    await panel.logIn(NEW)
    await panel.call({ action: 'logout', erase: true })
    await rig.until(() => filesHolding(rig.home, 'mine').length === 0)
    await panel.logIn(BOB)
    await turnFrom(rig, 'a clean slate', wechat.phoneOf(BOB))
  })

  test('the command line asks too, and nothing hands over while the setting names the owner', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const { wechat } = rig
    const panel = panelOf(rig)
    async function scan(as: string, answer: string) {
      const run = await startCli(rig.home, ['login', '--base-url', wechat.baseUrl])
      await wechat.scanner.confirm({ as })
      run.child.stdin.end(answer)
      return [await run.ended, run.stdout + run.stderr]
    }
    await turnFrom(rig, 'private words')
    await panel.scanAsOther(NEW)
    expect((await panel.headline('login-undecided')).login.undecided!.canTakeOver).toBe(false)
    await expect(panel.call({ action: 'hand-over', user: NEW })).rejects.toThrow('owner-is-set')
    await panel.call({ action: 'discard-login', user: NEW })
    expect(await scan(NEW, 'hand over\n')).toEqual([
      1,
      expect.stringMatching(/cannot be handed over.*Nothing was changed/s),
    ])
    expect(await scan(ANN, 'Ann\r\n')).toEqual([0, expect.stringContaining('Ann is now a guest')])
    await turnFrom(rig, 'as a guest', wechat.phoneOf(ANN))

    await panel.logIn(OWNER)
    await rig.stop()
    await rig.configure({ owner: undefined })
    rig.env.DSH_WECHAT_QUEUE_TOKEN = undefined
    await rig.start()
    await turnFrom(rig, 'still the owner')
    await rig.stop()
    expect(await scan(NEW, '')).toEqual([1, expect.stringContaining('Nothing was changed')])
    expect(await scan(NEW, 'Hand over\n')).toEqual([0, expect.stringContaining('at its next start')])
    await rig.start()
    await turnFrom(rig, 'mine now', wechat.phoneOf(NEW))
    await rig.until(() => ['private', 'as a guest'].every((text) => filesHolding(rig.home, text).length === 0))
  })
})
