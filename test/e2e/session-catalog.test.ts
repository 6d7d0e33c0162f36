import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { call, hang, scratch, startRig } from '../support/e2e.ts'
import { turnAtDesktop } from '../support/remote.ts'
import { logPath, sessionCopier } from '../support/stored-sessions.ts'

const plugins = [new URL('../support/catalog-plugin.mjs', import.meta.url)]

const ask = (rig, method, ...args) => rig.dsh.gui.call(method, { args }, '/catalog')
const topics = async (rig) => (await ask(rig, 'sessions')).map(({ topic }) => topic)
const cachePath = (rig) => join(rig.home, 'catalog', 'session-index.json')
const cacheText = (rig) => (existsSync(cachePath(rig)) ? readFileSync(cachePath(rig), 'utf8') : '')

async function desktopSession(rig, text, options = {}) {
  const id = await rig.dsh.gui.createSession(options)
  await turnAtDesktop(rig, id, text)
  return id
}

async function ownSession(rig, text) {
  await rig.ask(text)
  return rig.model.requests.at(-1).sessionId
}

describe.concurrent('the list of conversations', () => {
  it('has each one that a person would look for, with its topic and folder, by last activity', async () => {
    const rig = await startRig({ plugins })
    const { gui } = rig.dsh
    const cwd = scratch()
    const taxes = await desktopSession(rig, '> 去年的\n[1, 2] 报税', { cwd })
    rig.phone.say('[微笑]\n订一张去杭州的票', { quote: 'an unknown message' })
    await rig.phone.waitFor('订一张')
    const own = rig.model.requests.at(-1).sessionId
    expect(rig.model.requests.at(-1).messages.some(({ content }) => /^\[The user quotes/m.test(content))).toBe(true)
    await gui.createSession()
    await gui.call('workspace.archiveSession', { sessionId: await desktopSession(rig, 'archived') })
    rig.model.on('delegate', call('subagent', { description: 'Count', prompt: 'count sheep' }), 'Started')
    const parent = await desktopSession(rig, 'delegate')
    await rig.until(() => rig.model.requests.some(({ prompt }) => /finished|settled/i.test(prompt)))
    rig.model.on('more receipts', hang())
    await gui.prompt(taxes, 'more receipts')
    await rig.until(() => rig.model.requests.some(({ prompt }) => prompt === 'more receipts'))
    await gui.call('session.rename', { sessionId: own, title: '出差' })

    const listed = await ask(rig, 'sessions', parent)
    expect(listed).toMatchObject([
      { id: taxes, topic: '> 去年的 [1, 2] 报税', cwd, isRunning: true },
      { id: own, title: '出差', topic: '[微笑] 订一张去杭州的票', isRunning: false },
    ])
    expect((await ask(rig, 'history', own))[0].asked).toBe('[微笑]\n订一张去杭州的票')

    await rig.until(() => cacheText(rig).includes('出差'))
    await rig.restart()
    await rig.dsh.gui.open(own)
    expect(await ask(rig, 'sessions', parent)).toEqual(listed.map((row) => ({ ...row, isRunning: false })))
  })

  it('reads no log twice, and is right whatever has become of its cache or of the logs', async () => {
    const rig = await startRig({ plugins })
    await ask(rig, 'prepare')
    const first = await desktopSession(rig, 'first')
    const secret = await desktopSession(rig, 'my diagnosis')
    await rig.until(() => cacheText(rig).includes('my diagnosis'))
    await rig.restart()
    expect(await ask(rig, 'logsReadForList')).toEqual([])
    expect(await topics(rig)).toEqual(['my diagnosis', 'first'])
    const outdated = cacheText(rig)

    await turnAtDesktop(rig, first, 'again')
    await rig.stop()
    rmSync(dirname(logPath(rig.home, secret)), { recursive: true })
    const copy = sessionCopier(rig.home, first)
    copy('from-another-dsh', (log) =>
      log.replaceAll('"text":"first"', '"text":"copied"').split('"again"')[0].replace(/.*$/, ''),
    )
    copy('damaged', (log) => log.replace('"turn/start"', '"turn/start'))
    for (const cache of [outdated, outdated.slice(0, 99), undefined]) {
      if (cache) writeFileSync(cachePath(rig), cache)
      else rmSync(cachePath(rig))
      await rig.start()
      const listed = await ask(rig, 'sessions')
      expect(listed.map(({ topic }) => topic)).toEqual(['first', 'copied'])
      expect(listed[0].activeAt).toBeGreaterThan(listed[1].activeAt)
      expect(cacheText(rig)).toContain('copied')
      expect(cacheText(rig)).not.toContain('diagnosis')
      await rig.stop()
    }
  })
})

describe.concurrent('what is known of one conversation', () => {
  it('gives its permission, how full its context is, and the skills of its folder and preset', async () => {
    const models = [{ id: 'deepseek-v4-flash', contextWindow: 100_000 }]
    const patches = [{ id: 'llm-deepseek', config: { models } }]
    const rig = await startRig({ plugins, patches, config: { permission: 'read-only' } })
    const cwd = scratch()
    for (const [name, more] of [
      ['deploy', ''],
      ['internal', 'user-invocable: false\n'],
    ]) {
      const folder = join(cwd, '.dsh', 'skills', name)
      mkdirSync(folder, { recursive: true })
      writeFileSync(join(folder, 'SKILL.md'), `---\nname: ${name}\ndescription: A skill\n${more}---\nDo it.\n`)
    }
    expect(await ask(rig, 'hasSkill', 'deploy', cwd, 'not-made-yet')).toBe(true)
    expect(await ask(rig, 'hasSkill', 'deploy', scratch())).toBe(false)
    expect(await ask(rig, 'hasSkill', 'internal', cwd)).toBe(false)
    expect(await ask(rig, 'hasSkill', 'deplo', cwd)).toBe(false)
    const minimal = await desktopSession(rig, 'hello', { cwd, agentPreset: 'minimal' })
    const standard = await rig.dsh.gui.createSession({ cwd })
    expect(await ask(rig, 'hasSkill', 'deploy', cwd, standard)).toBe(true)
    expect(await ask(rig, 'hasSkill', 'deploy', cwd, minimal)).toBe(false)
    expect((await ask(rig, 'facts', standard)).contextUsed).toBeUndefined()

    const own = await ownSession(rig, 'hello')
    const facts = await ask(rig, 'facts', own)
    expect(facts).toMatchObject({ permission: 'read-only', preset: 'standard', model: { model: 'deepseek-v4-flash' } })
    expect(facts.contextUsed).toBeCloseTo(0.25, 2)

    const meters = join(rig.home, 'storages', 'session_projcache.json')
    await rig.until(() => existsSync(meters) && readFileSync(meters, 'utf8').includes(own))
    await rig.restart()
    expect(await ask(rig, 'facts', own)).toEqual(facts)
    expect(await ask(rig, 'hasSkill', 'deploy', cwd, minimal)).toBe(false)
    expect(await ask(rig, 'facts', 'unknown')).toBeNull()
  })

  it('outlasts a virus scanner that holds its log, and the damaged log of another', async () => {
    const rig = await startRig({ plugins })
    const own = await ownSession(rig, 'remember 42')
    const other = await desktopSession(rig, 'other')
    const busy = join(rig.home, 'busy')
    await rig.restart()
    writeFileSync(logPath(rig.home, other), 'no log at all')

    writeFileSync(busy, '1000')
    const [facts] = await Promise.all([ask(rig, 'facts', own), rig.ask('too early')])
    expect(facts).toEqual({ failed: 'SESSION_LOCKED' })
    expect(rig.model.requests).toHaveLength(2)

    writeFileSync(busy, '3')
    expect(await rig.ask('which number?')).toContain('which number?')
    expect(readFileSync(busy, 'utf8')).toBe('0')
    expect(rig.model.requests.at(-1)).toMatchObject({ sessionId: own })
    expect(rig.model.requests.at(-1).prompts[0]).toContain('remember 42')
    expect(await ask(rig, 'facts', other)).toEqual({ failed: 'SESSION_UNREADABLE' })
  })
})
