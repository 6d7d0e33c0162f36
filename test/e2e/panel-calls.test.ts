import { mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { localDay } from '../../lib/store/files.ts'
import { logged } from '../support/chat.ts'
import { bash, gate, hang, httpError, scratch, startRig } from '../support/e2e.ts'
import { panelOf } from '../support/panel.ts'
import { noStandIns, sleepInhibitors } from '../support/sleep-inhibitors.ts'

describe.concurrent('what the panel can do', () => {
  test('stop and cancel tell the phone once, and a retry runs the chosen message without renewing the budget', async () => {
    const rig = await startRig({ config: { language: 'en', sendBudget: 4 } })
    const { phone, model } = rig
    const panel = panelOf(rig)
    const unhang = model.on('stuck', hang())
    const file = phone.sendFile('a.txt', 'contents')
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
    // The file leads the turn that it shares with its caption.
    await panel.call({ action: 'retry', id: file })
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
    const { board } = await panel.shows((now) => now.board.open[0]?.state === 'running')
    expect(board.open).toMatchObject([{ origin: 'job' }])
    await panel.call({ action: 'stop-message', id: board.open[0]!.id })
    await rig.phone.waitFor(/was stopped/)
    await rig.model.waitFor(({ aborted }) => aborted)
  })

  test('trust and distrust find a known id in any letter case, as in the chat', async () => {
    const rig = await startRig()
    const panel = panelOf(rig)
    const ann = rig.wechat.phoneOf('o9Ann@im.wechat')
    ann.say('let me in')
    await panel.shows(({ guests }) => guests?.refused.length)
    await panel.call({ action: 'trust', user: 'O9ANN@IM.WECHAT' })
    expect((await panel.overview()).guests?.trusted).toMatchObject([{ id: ann.userId }])
    ann.say('hello')
    await ann.waitFor('echo: hello')
    await panel.call({ action: 'distrust', user: 'o9ann@im.wechat' })
    expect((await panel.overview()).guests?.trusted).toEqual([])
    await expect(panel.call({ action: 'trust', user: rig.phone.userId.toUpperCase() })).rejects.toThrow('is-owner')
  })

  test('answers that share an unconfirmed bubble are each marked, and risky settings ask first', async () => {
    const rig = await startRig({ config: { sendBudget: 2 } })
    const { phone, wechat } = rig
    const panel = panelOf(rig)
    const release = gate()
    rig.model.on('first', { text: 'One.', before: release })
    const ids = [phone.say('first'), phone.say('second')]
    await panel.shows(({ board }) => board.openCount === 2)
    // The test spends the budget, so both answers wait, and then go together.
    await panel.call({ action: 'test' })
    await panel.headline('held')
    release.open()
    await panel.shows(({ board }) => board.openCount === 0)
    wechat.switches.silentBlock = true
    phone.say('/next')
    await panel.shows(({ board }) => ids.every((id) => board.deliveries[id]?.unconfirmed))
    expect(
      rig
        .journal()
        .findLast(({ type }) => type === 'bubble')
        .parts.map(({ message }) => message),
    ).toEqual(ids)

    const risky = {
      retentionDays: '3',
      owner: 'ann@im.wechat',
      allowFrom: 'ann@im.wechat',
      baseUrl: `${wechat.baseUrl}/other`,
    }
    const before = await panel.call({ action: 'settings' })
    for (const [key, value] of Object.entries(risky)) {
      expect((await panel.call({ action: 'set', key: key as any, value, language: 'en' })).question).toContain(value)
    }
    expect(await panel.call({ action: 'settings' })).toEqual(before)
    expect(await panel.call({ action: 'set', key: 'retentionDays', value: '90', language: 'en' })).toEqual({})
  })

  test('a start that a busy journal has spoilt is tried again by itself', async () => {
    const rig = await startRig({ plugins: [new URL('../support/busy-journal-plugin.mjs', import.meta.url)] })
    const panel = panelOf(rig)
    await rig.ask('before')
    await panel.call({ action: 'stop' })
    writeFileSync(join(rig.home, 'busy'), '')
    await panel.call({ action: 'start' })
    rmSync(join(rig.home, 'busy'))
    await logged(rig, /bridge not started.*EBUSY/)
    expect(await rig.ask('after')).toBe('echo: after')
  })

  test.skipIf(noStandIns)('keep-awake is switched from the panel, and health says when it has failed', async () => {
    const programs = scratch()
    const { PATH, holding } = sleepInhibitors(programs)
    const rig = await startRig({ env: { PATH } })
    const panel = panelOf(rig)
    const keepAwake = (value: string) => panel.call({ action: 'set', key: 'preventSleep', value, language: 'en' })
    await keepAwake('true')
    await rig.until(() => holding() === 1)
    await keepAwake('false')
    await rig.until(() => holding() === 0)
    for (const name of readdirSync(programs)) writeFileSync(join(programs, name), '#!/bin/sh\nexit 3\n')
    await keepAwake('true')
    expect((await panel.headline('keep-awake')).health[0]).toMatchObject({ level: 'warning', detail: '3' })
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

    expect(await panel.answer({ action: 'manual', page: '../README', language: 'en' })).toMatchObject({
      detail: 'page',
    })
    expect(await panel.answer({ action: 'manual', page: 'absent', language: 'zh' })).toMatchObject({
      refusal: 'no-page',
    })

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
