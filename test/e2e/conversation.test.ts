import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { begin, CHAT_PLUGIN, endOf, exchange, lastRequest, retry, said } from '../support/chat.ts'
import { bash, gate, hang, httpError, startRig } from '../support/e2e.ts'
import { profileOf } from '../support/home.ts'
import { turnAtDesktop } from '../support/remote.ts'

const BRIEFING = 'through WeChat'
const WEB_SURFACE = 'through the DeepSeek Harness Web GUI'

describe.concurrent('the conversation', () => {
  it('answers a turn with a tool call in one bubble, lasts over a restart, and ends with /new', async () => {
    const rig = await startRig({ plugins: [CHAT_PLUGIN] })
    mkdirSync(rig.workspace, { recursive: true })
    writeFileSync(join(rig.workspace, 'AGENTS.md'), 'You are Captain Pelican.')
    rig.model.on(
      '算一下',
      bash('echo $((6 * 7))', {}, '我先算一算'),
      ({ toolResults }) => `是 ${toolResults[0]!.trim()}`,
    )

    const { id } = await exchange(rig, '算一下')
    expect(rig.phone.texts).toEqual(['是 42'])
    expect(rig.states(id)).toEqual(['received', 'queued', 'delivered', 'running', 'replied'])
    const first = lastRequest(rig)
    expect(first.system).toContain(BRIEFING)
    expect(first.system).not.toContain(WEB_SURFACE)
    expect(JSON.stringify(first.messages)).toContain('Captain Pelican')

    const { gui } = rig.dsh
    const sidebar = await rig.until(async () =>
      (await gui.call('workspace.list')).items.find(({ sessionIds }) => sessionIds.includes(first.sessionId)),
    )
    expect(sidebar.title).toBe('微信')
    expect(JSON.stringify(await gui.listSessions())).toMatch(/"微信 \d\d-\d\d \d\d:\d\d"/)

    const desktop = await gui.createSession()
    await gui.prompt(desktop, 'at the desktop')
    const { system } = await rig.model.waitFor('at the desktop')
    expect(system).toContain(WEB_SURFACE)
    expect(system).not.toContain(BRIEFING)
    expect(readFileSync(join(rig.home, 'owns.txt'), 'utf8')).toBe(`${first.sessionId} true\n${desktop} false\n`)

    await rig.restart()
    expect(await rig.ask('再算一下')).toBe('是 42')
    expect(lastRequest(rig)).toMatchObject({ prompts: ['算一下', '再算一下'], tools: first.tools })
    expect(lastRequest(rig).system).toContain(BRIEFING)
    expect(lastRequest(rig).system).not.toContain(WEB_SURFACE)

    expect(await rig.ask('/new')).toBe('已开始新对话。')
    await rig.ask('还记得吗')
    expect(lastRequest(rig)).toMatchObject({ prompts: ['还记得吗'], tools: first.tools })
    expect(rig.phone.texts).toHaveLength(4)
  })

  it('runs under the preset and the permission, and a changed permission reaches it', async () => {
    const rig = await startRig({ config: { permission: 'Read-Only', agentPreset: 'cordis' } })
    rig.model.on(/^write /, ({ step, prompt }) => (step === 0 ? bash(`touch ${prompt.slice(6)}`) : 'tried'))
    async function canWrite(name) {
      expect(await rig.ask(`write ${name}`)).toBe('tried')
      expect(lastRequest(rig).tools.filter((tool) => tool.startsWith('cordis_'))).not.toEqual([])
      return existsSync(join(rig.workspace, name))
    }

    expect(await canWrite('created')).toBe(false)
    await rig.restart()
    expect(await canWrite('resumed')).toBe(false)
    await rig.configure({ permission: 'workspace-write' })
    expect(await canWrite('widened')).toBe(true)
    await rig.configure({ permission: 'read-only' })
    expect(await canWrite('narrowed')).toBe(false)
    await rig.ask('／Permission Workspace-Write。')
    expect(await canWrite('chosen')).toBe(true)
    expect(lastRequest(rig).prompts).toHaveLength(5)
  })

  it('is shared with the desktop, whose turns stay there until the phone writes, and are not cancelled', async () => {
    const rig = await startRig({ config: { language: 'en', busyNoticeMs: 200 } })
    await rig.ask('one')
    const { sessionId, tools } = lastRequest(rig)
    await rig.restart()
    const { gui } = rig.dsh
    await gui.open(sessionId)

    await rig.ask('two')
    expect(lastRequest(rig)).toMatchObject({ sessionId, tools, prompts: ['one', 'two'] })
    expect(lastRequest(rig).system).toContain(BRIEFING)
    expect(lastRequest(rig).system).not.toContain(WEB_SURFACE)

    await turnAtDesktop(rig, sessionId, 'at my desk')

    const release = gate()
    rig.model.on('typed', { text: 'for both screens', before: release })
    await gui.prompt(sessionId, 'typed')
    const typed = await rig.model.waitFor('typed')
    expect(await rig.ask('unwanted')).toContain('busy at the desktop')
    expect(await rig.ask('/status')).toMatch(/^▶️ The desktop task “typed”.*thinking\nWaiting: 1\n/)
    expect(await rig.ask('/stop')).toBe(
      'Withdrew “unwanted”.\nStill running: the desktop task “typed”. Another /stop stops it.',
    )
    expect(await rig.ask('three')).toContain('busy at the desktop')
    release.open()
    await rig.phone.waitFor('echo: three')
    expect(typed.aborted).toBe(false)
    expect(lastRequest(rig).prompts).toEqual(['one', 'two', 'at my desk', 'typed', 'three'])
    expect(said(rig).slice(-2)).toEqual([expect.stringMatching(/for both screens$/), 'echo: three'])
    expect(rig.phone.texts.join()).not.toContain('at my desk')

    rig.model.on('endless', hang())
    const { id } = await begin(rig, 'endless')
    await gui.cancel(sessionId)
    await rig.phone.waitFor('“endless” was stopped on the computer')
    expect(await endOf(rig, id)).toMatchObject({ state: 'stopped', reason: 'desktop' })

    // DSH leaves a message in the inbox when the turn ahead of it fails.
    const fail = gate()
    rig.model.on('doomed', { ...httpError(400), before: fail })
    await gui.prompt(sessionId, 'doomed')
    await rig.model.waitFor('doomed')
    expect(await rig.ask('four')).toContain('busy at the desktop')
    fail.open()
    await rig.phone.waitFor('echo: four')
  })

  it('ends in one notice if it cannot be opened, and the next message is answered', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    await rig.ask('one')
    await rig.stop()
    const sessions = join(rig.home, 'sessions')
    for (const name of readdirSync(sessions, { recursive: true, encoding: 'utf8' })) {
      if (!name.endsWith('.zstd')) continue
      const bytes = readFileSync(join(sessions, name))
      // Past the header, without which DSH itself does not boot.
      writeFileSync(join(sessions, name), bytes.fill(0xff, 1000, 1100))
    }
    await rig.start()

    const { text, end } = await exchange(rig, 'two')
    expect(text).toContain('The conversation could not be opened')
    expect(end).toMatchObject({ state: 'failed', stage: 'session' })
    expect(await rig.ask('three')).toBe('echo: three')
    expect(await rig.ask('/retry')).toMatch(/^Retry which\?\n1\. “two”/)
    expect(await retry(rig, '/retry 1')).toEqual(['🔁 Retrying “two”.', 'echo: two'])
    expect(said(rig)).toHaveLength(6)
  })

  it('works in a profile that has nothing but dsh-base', async () => {
    const rig = await startRig({ boot: false, config: { language: 'en' } })
    const path = join(profileOf(rig.home), 'package.json')
    const profile = JSON.parse(readFileSync(path, 'utf8'))
    profile.dsh.profile.bundles = profile.dsh.profile.bundles.filter((name) => !name.endsWith('dsh-web-app'))
    writeFileSync(path, JSON.stringify(profile))
    function start() {
      const started = rig.start()
      rig.dsh.url = 'no web server'
      return started
    }
    rig.model.on('run', bash('echo ran'), ({ toolResults }) => toolResults[0]!.trim())

    await start()
    expect(await rig.ask('run one')).toBe('ran')
    await rig.stop()
    await start()
    expect(await rig.ask('run two')).toBe('ran')
    expect(lastRequest(rig).prompts).toEqual(['run one', 'run two'])
    expect(lastRequest(rig).system).toContain(BRIEFING)
    expect(await rig.ask('/status')).toContain('Model: deepseek')
    expect(await rig.ask('/help')).toContain('/compact')
    expect(rig.log()).not.toContain('ERROR')
  })
})
