import { existsSync, globSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { call, gate, hang, startRig } from '../support/e2e.ts'
import { panelOf } from '../support/panel.ts'
import { isAlive } from '../support/processes.ts'
import { endings, exchange, leaveWorkBehind, reportResults, turnAtDesktop, turnFrom } from '../support/remote.ts'
import { FRIEND, startWeLink } from '../support/welink.ts'

const ANN = 'o9Ann@im.wechat'
const BOB = 'o9Bob@im.wechat'
const ownerTools = ({ tools }) => tools.filter((name) => /^(wechat|welink)_/.test(name))

describe.concurrent('guests', () => {
  it('gives a guest a lane, a folder and a sandbox of their own, and nothing of the owner’s', async () => {
    const config = { language: 'en', allowFrom: [ANN], permission: 'danger-full-access', agentPreset: 'cordis' }
    const rig = await startRig({ config })
    const { model, phone } = rig
    const ann = rig.wechat.phoneOf(ANN)
    await rig.ask('/prompt My PIN is private')
    const owners = await turnFrom(rig, 'my private diary')
    const working = gate()
    model.on('private task', { before: working })
    phone.say('private task')
    phone.say('private errand')
    await model.waitFor('private task')

    model.on('make mine', call('write', { file_path: 'mine', content: '' }))
    const request = await turnFrom(rig, 'make mine', ann)
    expect(globSync(join(rig.dataDir, 'guests/*/mine'))).toHaveLength(1)
    expect(JSON.stringify(request.messages)).toContain('workspace-write')
    expect(owners.tools.length - ownerTools(owners).length).toBeGreaterThan(request.tools.length)

    const target = join(rig.workspace, 'intruder')
    model.on(
      'ask for more',
      call('write', {
        file_path: target,
        content: '',
        sandbox_permissions: 'danger-full-access',
        justification: 'Why',
      }),
      reportResults,
    )
    expect(await exchange(ann, 'ask for more')).toMatch(/^results: Error: A guest/)
    expect(existsSync(target)).toBe(false)
    const barred = ['/permission danger-full-access', '/yes', '/sessions', `/sessions ${owners.sessionId}`, '/cwd /']
    for (const command of [...barred, '/preset code', `/trust ${BOB}`, `/distrust ${ANN}`, '/trustlist']) {
      expect(await exchange(ann, command)).toContain('Only the owner')
    }
    expect(await exchange(ann, '/help')).not.toMatch(/\/(permission|sessions|cwd|trust|yes)/)
    expect(await exchange(ann, '/status')).toContain('Idle')
    expect(await exchange(ann, '/stop all')).toBe('Nothing is running.')
    for (const command of ['/queue', '/cancel 1', '/history', '/prompt', '/retry']) await exchange(ann, command)

    const link = `dsh-session:${Buffer.from(JSON.stringify(owners.sessionId)).toString('base64url')}`
    await exchange(ann, `summarise ${link}`, 'echo:')
    ann.say('and this one', { quote: phone.bubbles.at(-1) })
    await ann.waitFor('and this one')
    const guests = model.requests.filter(({ sessionId }) => sessionId === request.sessionId)
    expect(JSON.stringify([guests, ann.texts])).not.toMatch(/private (diary|task|errand)|My PIN/)

    model.on('take your time', hang())
    ann.say('take your time')
    await model.waitFor('take your time')
    working.open()
    await phone.waitFor('echo: private errand')
    await rig.ask('/new')
    await exchange(phone, `summarise ${link}`, 'echo:')
    expect(JSON.stringify(model.requests.at(-1)!.messages)).toContain('private diary')
    expect(await rig.ask('/sessions')).not.toContain('guest')
    expect(await rig.ask(`/sessions ${request.sessionId}`)).toContain('No such session')
    expect(phone.texts.join()).not.toContain('🔐')
  })

  it('offers the WeChat and WeLink tools to the owner’s agents and subagents, and to none of a guest’s with full tools', async (test) => {
    const welink = await startWeLink()
    test.onTestFinished(() => welink.close())
    const { baseUrl, tokenFile } = welink
    const patches = [{ id: 'wechat-queue-welink', config: { baseUrl, tokenFile, allowedConversations: [FRIEND] } }]
    const rig = await startRig({ config: { allowFrom: [ANN] }, patches })
    await panelOf(rig).setFullTools(ANN)
    const { model } = rig

    /** The requests of an agent, its subagent, and a fork of that, after each has called the tools. */
    async function callEverywhere(phone, who) {
      const calls = [
        call('wechat_notify', { message: `ping from ${who}` }),
        call('wechat_bridge', { action: 'status' }),
        call('welink_active_dates', { username: FRIEND }),
      ].flatMap((reply) => reply.calls!)
      const prompts = ['agent', 'subagent', 'fork'].map((name) => `${name} of ${who}`)
      for (const [depth, tool] of ['subagent', 'subagent_fork', undefined].entries()) {
        const next = tool ? call(tool, { description: 'Help', prompt: prompts[depth + 1] }, 'on it') : 'done'
        model.on(({ prompt }) => prompt.startsWith(prompts[depth]), { calls }, next, 'done')
      }
      phone.say(prompts[0])
      return Promise.all(
        prompts.map((text) => model.waitFor(({ prompt, step }) => prompt.startsWith(text) && step === 1)),
      )
    }

    await turnFrom(rig, '你好')
    for (const round of ['a guest', 'a resumed guest']) {
      for (const request of await callEverywhere(rig.wechat.phoneOf(ANN), round)) {
        expect([ownerTools(request), /we(chat|link)_/.test(request.system)]).toEqual([[], false])
        expect(request.toolResults).toEqual(Array(3).fill(expect.stringMatching(/^Error/)))
      }
      await rig.restart()
    }
    expect([welink.requests, rig.phone.texts]).toEqual([[], ['echo: 你好']])
    for (const request of await callEverywhere(rig.phone, 'the owner')) {
      expect(request.toolResults.join()).toMatch(/The message: sent.*bridge is running.*2026-03-02/s)
    }
  })

  it('admits by /trust, and revokes at once by /distrust or by an edit of allowFrom', async () => {
    const rig = await startRig({ config: { language: 'en', allowFrom: [BOB] } })
    const { model } = rig
    const [ann, bob] = [ANN, BOB].map(rig.wechat.phoneOf)
    const refused = ann.say('let me in')
    await rig.until(async () => (await rig.ask('/trustlist')).includes(`Recently refused:\n${ANN}`))
    expect(rig.states(refused)).toEqual([])
    expect(await rig.ask('/trust Ann')).toContain('whole user id')
    expect(await rig.ask(`/trust “${ANN.toUpperCase()}”。`)).toMatch(
      /^o9Ann@im.wechat is now a guest.*only its own folder/s,
    )
    const { sessionId } = await turnFrom(rig, 'hello', bob)
    await rig.restart()
    // An agent that the GUI holds outlives the reload that an edit causes.
    await rig.dsh.gui.open(sessionId)
    expect(await rig.ask('/trustlist')).toBe('Guests:\n1. o9Bob\n2. o9Ann')

    async function expectRevoked(guest, revoke) {
      await panelOf(rig).setFullTools(guest.userId)
      await turnFrom(rig, 'hello', guest)
      const task = `task of ${guest.userId}`
      model.on(task, call('subagent', { description: 'Help', prompt: `part of the ${task}` }), hang())
      model.on(`part of the ${task}`, hang())
      const ids = [guest.say(task), guest.say('waiting')]
      const requests = await Promise.all([
        model.waitFor(({ prompt, step }) => prompt === task && step === 1),
        model.waitFor(`part of the ${task}`),
      ])
      await rig.until(() => rig.states(ids[1]).includes('queued'))
      await revoke()
      await rig.until(() => requests.every(({ aborted }) => aborted))
      await rig.until(() => ids.every((id) => rig.states(id).at(-1) === 'stopped'))
      const later = guest.say('again')
      await rig.until(() => rig.log().includes(later))
      expect([rig.states(later), [...new Set(guest.texts)]]).toEqual([[], ['echo: hello']])
    }
    await expectRevoked(ann, async () => expect(await rig.ask(`/distrust ${ANN}`)).toContain('no longer a guest'))
    await rig.ask(`/trust ${BOB}`)
    await expectRevoked(bob, () => rig.configure({ allowFrom: [] }))
    expect(await rig.ask('/trustlist')).toContain('no guests')
    expect(model.prompts.filter((prompt) => !/^(hello|task of|part of)/.test(prompt))).toEqual([])
  })

  it('stops what a revoked guest left in the background, and lets only the owner wake their agent again', async () => {
    const rig = await startRig({ config: { language: 'en', allowFrom: [BOB] } })
    await panelOf(rig).setFullTools(BOB)
    const { model } = rig
    const bob = rig.wechat.phoneOf(BOB)
    const { sessionId } = await turnFrom(rig, 'hello', bob)
    await rig.restart()
    await rig.dsh.gui.open(sessionId)

    const { helper, pid } = await leaveWorkBehind(rig, bob, join(rig.dataDir, 'guests/*'))
    expect(isAlive(pid)).toBe(true)
    const [asked, turns] = [model.requests.length, (await endings(rig, sessionId)).length]

    await rig.configure({ allowFrom: [] })
    await rig.until(() => helper.aborted && !isAlive(pid))
    // The news of the subagent's end wakes the agent.
    await rig.until(async () => (await endings(rig, sessionId)).length > turns)
    expect(model.requests.slice(asked)).toEqual([])

    await rig.ask(`/trust ${BOB}`)
    await turnFrom(rig, 'back again', bob)
    await rig.ask(`/distrust ${BOB}`)
    const reload = () => rig.configure({ retentionDays: 29 }).then(() => rig.ask('/status'))
    for (const [round, meanwhile] of [async () => {}, reload].entries()) {
      const found = gate()
      const asked = `what did Bob want ${round}`
      model.on(asked, { ...call('glob', { pattern: '*' }), before: found }, 'found it')
      const turn = turnAtDesktop(rig, sessionId, asked)
      await model.waitFor(asked)
      await meanwhile()
      found.open()
      expect(await turn).toMatchObject({ step: 1, aborted: false })
    }
    expect(bob.texts).toEqual(['echo: hello', 'started', 'echo: back again'])
  })
})
