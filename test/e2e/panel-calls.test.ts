import { mkdirSync, rmdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { localDay } from '../../lib/store/files.ts'
import { logged } from '../support/chat.ts'
import { bash, hang, httpError, startRig } from '../support/e2e.ts'
import { panelOf } from '../support/panel.ts'

describe.concurrent('what the panel can do', () => {
  test('stop and cancel tell the phone once, and a retry runs the chosen message without renewing the budget', async () => {
    const rig = await startRig({ config: { language: 'en', sendBudget: 4 } })
    const { phone, model } = rig
    const panel = panelOf(rig)
    const unhang = model.on('stuck', hang())
    phone.sendFile('a.txt', 'contents')
    const [stuck, waiting] = [phone.say('stuck'), phone.say('waiting')]
    await model.waitFor('stuck')
    await panel.shows(({ board }) => board.openCount === 3)

    await panel.call({ action: 'stop-message', id: waiting })
    await phone.waitFor('“waiting” was stopped')
    await panel.call({ action: 'stop-message', id: stuck })
    await phone.waitFor('“stuck” was stopped')
    await expect(panel.call({ action: 'stop-message', id: stuck })).rejects.toThrow('ended')
    expect(phone.texts).toHaveLength(2)

    unhang()
    await panel.call({ action: 'retry', id: waiting })
    await expect(panel.call({ action: 'retry', id: waiting })).rejects.toThrow('not-retriable')
    await phone.waitFor('echo: waiting')
    await panel.call({ action: 'retry', id: stuck })
    const last = await phone.waitFor('echo:', { after: 3 })
    expect(last.text).toMatch(/a\.txt[^]*send limit is reached/)
    expect(model.prompts.at(-1)).toContain('stuck')
    const retries = rig.journal().filter(({ state, retryOf }) => state === 'received' && retryOf)
    expect(retries.map(({ bot }) => bot)).toEqual([undefined, undefined])

    // The budget is spent, so a resend waits in the outbox like anything else.
    await panel.call({ action: 'resend', id: retries[0].id })
    await panel.headline('held')
    await expect(panel.call({ action: 'resend', id: retries[0].id })).rejects.toThrow('still-unsent')
    phone.say('/stop')
    await panel.headline('aside')
    await panel.call({ action: 'release' })
    await phone.waitFor('echo: waiting', { after: 4 })
    expect(model.prompts).toHaveLength(3)
  })

  test('a turn that the agent began by itself is listed, and can be stopped', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const panel = panelOf(rig)
    rig.model.on(() => true, hang())
    rig.model.on('begin', bash('until [ -e go ]; do sleep 0.05; done', { run_in_background: true }), 'Begun.')
    expect(await rig.ask('begin')).toBe('Begun.')
    writeFileSync(join(rig.workspace, 'go'), '')
    await rig.until(() => rig.model.requests.length === 3)
    const { activities } = await panel.shows((now) => now.activities.some(({ message }) => !message))
    await panel.call({ action: 'stop-background', user: activities[0]!.user })
    await rig.phone.waitFor(/background task.* was stopped/)
    await rig.model.waitFor(({ aborted }) => aborted)
  })

  test('trust and distrust find a known id in any letter case, as in the chat', async () => {
    const rig = await startRig()
    const panel = panelOf(rig)
    const ann = rig.wechat.phoneOf('o9Ann@im.wechat')
    ann.say('let me in')
    await panel.shows(({ guests }) => guests?.refused.length)
    await panel.call({ action: 'trust', user: 'O9ANN@IM.WECHAT' })
    expect((await panel.overview()).guests?.trusted).toEqual([ann.userId])
    ann.say('hello')
    await ann.waitFor('echo: hello')
    await panel.call({ action: 'distrust', user: 'o9ann@im.wechat' })
    expect((await panel.overview()).guests?.trusted).toEqual([])
    await expect(panel.call({ action: 'trust', user: rig.phone.userId.toUpperCase() })).rejects.toThrow('is-owner')
  })

  test('health names each trouble, and no answer holds a secret', async () => {
    const rig = await startRig()
    const { wechat, phone } = rig
    const panel = panelOf(rig)
    rig.model.on('my words', httpError(400, 'Cannot read: my words'))
    await panel.headline('connected')
    const obstacle = join(rig.dataDir, `queue-${localDay(Date.now())}.jsonl`)
    mkdirSync(obstacle)
    const id = phone.say('my words')
    await panel.headline('disk')
    rmdirSync(obstacle)
    await phone.waitFor('my words')

    wechat.switches.sendAnswer = 'ret-only'
    phone.say('/status')
    await panel.headline('unconfirmed')
    await wechat.close()
    await panel.headline('offline')
    await wechat.reopen()

    await logged(rig, new RegExp(`message failed id=${id}`))
    const diagnostics = await panel.call({ action: 'diagnostics' })
    expect(diagnostics).toContain(`message failed id=${id}`)
    expect(diagnostics).not.toContain('my words')
    const all = JSON.stringify([diagnostics, await panel.overview(), await panel.call({ action: 'trace', id })])
    const { contextToken } = rig.journal()[0]
    for (const secret of [wechat.account.token, contextToken]) expect(all).not.toContain(secret)

    await panel.call({ action: 'stop' })
    expect((await panel.headline('stopped')).board.recent).toHaveLength(2)
    expect(await panel.answer({ action: 'retry', id })).toMatchObject({ refusal: 'not-running' })
    expect(await panel.answer({ action: 'dispose' })).toMatchObject({ refusal: 'bad-request' })
    expect(await panel.answer({ action: 'trace', id: 7 })).toEqual({ refusal: 'bad-request', detail: 'id' })

    const foreign = await fetch(`${rig.dsh.url}/wechat-queue/call`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', origin: 'http://127.0.0.1:1' },
      body: JSON.stringify({ type: 'client-request', rpcId: '1', method: 'call', payload: { action: 'start' } }),
    })
    expect(foreign.status).toBe(403)

    await rig.configure({ owner: undefined })
    await panel.headline('no-owner')
    await rig.configure({ enabled: false })
    await panel.headline('disabled')
  })
})
