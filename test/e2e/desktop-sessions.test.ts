import { existsSync, globSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { retry, said } from '../support/chat.ts'
import { bash, call, gate, hang, scratch, startRig } from '../support/e2e.ts'
import { answerCard, endings, exchange, needsApproval, turnAtDesktop, turnFrom } from '../support/remote.ts'

const LOCKER = new URL('../support/session-locker.mjs', import.meta.url)

/** A session with one exchange in it, as someone at the desktop would leave it. */
async function desktopSession(rig, title, options = {}) {
  const sessionId = await rig.dsh.gui.createSession(options)
  await turnAtDesktop(rig, sessionId, `about ${title}`)
  await rig.dsh.gui.call('session.rename', { sessionId, title })
  return sessionId
}

const titlesIn = (list) => [...list.matchAll(/^\d+\. (.*?) · /gm)].map((match) => match[1])

describe.concurrent('desktop sessions', () => {
  it('continues a session with its own settings, live or closed, across a restart', async () => {
    const rig = await startRig({ config: { language: 'en', permission: 'read-only' } })
    const { model, phone } = rig
    expect(await rig.ask('/sessions')).toContain('no sessions')
    const cwd = scratch()
    const taxes = await desktopSession(rig, 'Taxes', { cwd, agentPreset: 'cordis' })
    await desktopSession(rig, 'Holiday')
    const pro = { provider: 'deepseek-official', model: 'deepseek-v4-pro' }
    await rig.dsh.gui.call('session.selectModel', { sessionId: taxes, ...pro })
    await turnAtDesktop(rig, taxes, 'and the receipts')
    await rig.dsh.gui.call('session.selectModel', {
      sessionId: await rig.dsh.gui.createSession(),
      ...pro,
      model: 'deepseek-v4-flash',
    })

    expect(await rig.ask('/会话')).toMatch(/1\. Taxes · \S+ · \d\d-\d\d \d\d:\d\d · desktop\n2\. Holiday/)
    expect(await rig.ask('/sessions 3')).toContain('No such session')
    await desktopSession(rig, 'Newer than the list')
    expect(await rig.ask('/会话１')).toContain('Now in “Taxes”')

    async function expectTaxes(name) {
      model.on(`file ${name}`, bash(`touch ${name}`))
      const request = await turnFrom(rig, `file ${name}`)
      expect(request).toMatchObject({ sessionId: taxes, model: pro.model })
      expect(request.prompts[0]).toBe('about Taxes')
      expect(request.tools.join()).toContain('cordis_')
      expect(existsSync(join(cwd, name))).toBe(true)
    }
    await expectTaxes('live')
    await rig.restart()
    expect(titlesIn(await rig.ask('/sessions'))).toEqual(['Taxes', 'Newer than the list', 'Holiday'])
    expect(await rig.ask('/current')).toBe(
      `Conversation: “Taxes” on the desktop\nModel: deepseek-v4-pro\nDirectory: ${cwd}\nPermission: workspace-write`,
    )
    await expectTaxes('closed')
    expect(JSON.stringify(await rig.dsh.gui.open(taxes))).toContain('echo: file closed')
    expect(await rig.ask('/history 2')).toBe(
      'You: file live\nAgent: echo: file live\n\nYou: file closed\nAgent: echo: file closed',
    )
    expect(await rig.ask('/history 99')).toContain('from 1 to 20')

    await turnAtDesktop(rig, taxes, 'back at my desk')
    expect(await rig.ask('/unbind')).toContain('Back in your own')
    expect(await rig.ask('/unbind')).toContain('already')
    expect((await turnFrom(rig, 'hello')).prompts).toEqual(['hello'])
    expect(phone.texts.join()).not.toContain('back at my desk')
    expect(await rig.ask(`/sessions ${taxes.toUpperCase()}`)).toContain('Now in “Taxes”')
  })

  it('waits behind the desktop, never stops its turn or drops its input, and shows its prompts only once the phone writes', async () => {
    const rig = await startRig({ config: { language: 'en', busyNoticeMs: 200 } })
    const { model, phone } = rig
    const { gui } = rig.dsh
    const session = await desktopSession(rig, 'Report')
    const working = gate()
    model.on('long task', { before: working })
    await gui.prompt(session, 'long task')
    await model.waitFor('long task')
    await gui.prompt(session, 'typed ahead')
    expect(await rig.ask('/sessions')).toMatch(/1\. Report · .* · running/)
    await rig.ask('/sessions 1')

    expect(await rig.ask('never mind')).toContain('busy at the desktop')
    expect(await rig.ask('/stop')).toMatch(/^Withdrew “never mind”\.\nStill running: .*“long task”/)
    await rig.configure({ deliverTimeoutMs: 1500 })
    await exchange(phone, 'too impatient', 'timed out before the agent took it')
    await rig.configure({ deliverTimeoutMs: 600_000 })
    const seen = said(rig).length
    await exchange(phone, 'my turn', 'busy at the desktop')
    working.open()
    await phone.waitFor('echo: my turn')
    expect(said(rig).slice(seen)).toEqual([
      expect.stringContaining('busy at the desktop'),
      expect.stringMatching(/echo: long task$/),
      'echo: my turn',
    ])
    expect(model.prompts).toEqual(['about Report', 'long task', 'typed ahead', 'my turn'])
    expect(await endings(rig, session)).toEqual(Array(4).fill('completed'))

    model.on('stuck', hang())
    phone.say('stuck')
    await model.waitFor('stuck')
    await gui.prompt(session, 'typed meanwhile')
    await exchange(phone, '/stop', 'Stopped')
    await rig.until(async () => (await endings(rig, session)).length === 6)
    expect(model.prompts.at(-1)).toBe('typed meanwhile')

    const prompts = {
      approval: needsApproval('touch desk', { sandbox_permissions: 'danger-full-access' }),
      question: call('ask_user_question', { questions: [{ id: 'q', question: 'Which?' }] }),
    }
    const calls = async () => (await gui.history(session)).filter(({ type }) => type === 'tool/call').length
    async function whileDesktopAsks(name, meanwhile = async () => {}) {
      const [called, ended] = [await calls(), (await endings(rig, session)).length]
      model.on(`desktop ${name}`, prompts[name])
      await gui.prompt(session, `desktop ${name}`)
      await rig.until(async () => (await calls()) > called)
      await meanwhile()
      await gui.cancel(session)
      await rig.until(async () => (await endings(rig, session)).length > ended)
    }
    for (const name of Object.keys(prompts)) await whileDesktopAsks(name)
    await exchange(phone, '/status', 'Idle')
    expect(phone.texts.join()).not.toMatch(/🔐|❓|desktop (approval|question)/)

    for (const [name, card] of Object.entries({ approval: '🔐', question: '❓' })) {
      await whileDesktopAsks(name, async () => void (await exchange(phone, '/status', card)))
      await phone.waitFor(`“desktop ${name}” was stopped on the computer`)
    }
    model.on('phone question', prompts.question, 'answered')
    await exchange(phone, 'phone question', '❓')
    await answerCard(rig, 'that one', 'answered')
  })

  it('says so when the session was archived, deleted or locked', async () => {
    const locks = scratch()
    const rig = await startRig({ config: { language: 'en' }, plugins: [{ path: LOCKER, config: { locks } }] })
    const archived = await desktopSession(rig, 'Archived')
    const deleted = await desktopSession(rig, 'Deleted')
    const locked = await desktopSession(rig, 'Locked')

    await rig.ask(`/sessions ${archived}`)
    await rig.dsh.gui.call('workspace.archiveSession', { sessionId: archived })
    expect(await rig.ask('one')).toMatch(/“one”.*was archived, so you are back in your own conversation/)
    expect(await retry(rig)).toEqual(['🔁 Retrying “one”.', 'echo: one'])
    expect(await rig.ask(`/sessions ${archived}`)).toContain('is archived')
    expect(await rig.ask('/sessions')).not.toContain('Archived')

    await rig.ask(`/sessions ${deleted}`)
    await rig.stop()
    for (const folder of globSync(join(rig.home, 'sessions/*', deleted))) rmSync(folder, { recursive: true })
    await rig.start()
    expect(await rig.ask('two')).toContain('was deleted')
    expect(await rig.ask('/current')).toContain('your own')

    writeFileSync(join(locks, locked), '')
    await rig.ask(`/sessions ${locked}`)
    expect(await rig.ask('three')).toContain('Another DSH or program has')
    rmSync(join(locks, locked))
    expect(await rig.ask('/retry')).toMatch(/1\. “two”.*\n2\. “three”/)
    expect(await retry(rig, '/retry 2')).toEqual(['🔁 Retrying “three”.', 'echo: three'])
    expect(rig.model.requests.at(-1)!.sessionId).toBe(locked)
  })
})
