import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { retry } from '../support/chat.ts'
import { call, hangMidStream, type Rig, startRig } from '../support/e2e.ts'
import { askedFor, place, reached } from '../support/media.ts'
import { filesHolding, panelOf } from '../support/panel.ts'
import { answerCard } from '../support/remote.ts'
import { SHELL_TOOL } from '../support/shell.ts'

const PLUGIN = new URL('../support/newer-dsh-plugin.mjs', import.meta.url)
const GUEST = 'guest@im.wechat'

function startNewer({ log = 'snapshot', config = {}, ...options } = {}) {
  return startRig({ plugins: [{ path: PLUGIN, config: { log } }], config: { language: 'en', ...config }, ...options })
}

/** Runs `action` with a fault of the plugin's in wait, and checks that it struck. */
async function withFault<T>(rig: Rig, name: string, action: () => Promise<T>, content = 'on') {
  writeFileSync(join(rig.home, name), content)
  const result = await action()
  expect(existsSync(join(rig.home, name))).toBe(false)
  return result
}

describe.concurrent('on a DSH with the services of newer releases', () => {
  it('questions, plans and permissions come to WeChat, and presented files go there', async () => {
    const rig = await startNewer({ config: { allowFrom: [GUEST] } })
    const { phone, model } = rig
    const report = ({ toolResults }) => `Result: ${toolResults.at(-1)}`
    const reply = (text: string) => answerCard(rig, text, 'Result:')

    const questions = [{ id: 'drink', question: 'Which?', options: [{ label: 'Tea' }, { label: 'Coffee' }] }]
    model.on('thirsty', call('ask_user_question', { questions }), report)
    expect(await rig.ask('thirsty')).toMatch(/Which\?[^]*2.*Coffee/)
    expect(await reply('2')).toContain('"selected":["Coffee"]')

    model.on('a trip', call('exit_plan_mode', { plan: '# Go by train' }), report)
    expect(await rig.ask('/plan a trip')).toContain('Go by train')
    expect(await reply('fly instead')).toMatch(/keep planning.*fly instead/)
    expect(await rig.ask('plan a trip again')).toContain('Go by train')
    expect(await reply('1')).toMatch(/Result: Plan approved/)

    model.on('browse', call('use_computer'), report)
    expect(await rig.ask('browse')).toMatch(/Use Safari\?[^]*It sees every tab[^]*Reply yes or no/)
    expect(await reply('/yes')).toContain('Result: Allow')
    const guest = rig.wechat.phoneOf(GUEST)
    guest.say('browse')
    await guest.waitFor('Result: Error: Only the owner')

    place(rig, 'deliverables/slides.pdf', 'slides')
    const outside = place(rig, 'SOUL.md', 'private')
    const files = [{ path: 'deliverables/slides.pdf' }, { path: outside }]
    model.on('present', call('present', { files }), 'Done.')
    expect(await rig.ask('present')).toMatch(/^Done\.\n\n.*SOUL\.md was not sent/)
    await phone.waitFor(({ kind }) => kind === 'file')
    expect(phone.bubbles.filter(({ bytes }) => bytes)).toMatchObject([{ bytes: Buffer.from('slides') }])
  })

  it('the chosen model is used, a closing agent loses no message, and the status follows the stream', async () => {
    const rig = await startNewer({ config: { model: 'deepseek-v4-pro' } })
    const { phone, model } = rig
    const flash = { provider: 'deepseek-official', model: 'deepseek-v4-flash' }
    model.on('switch', call('select_model', flash), 'Switched.')
    await rig.ask('switch')
    await rig.ask('back')
    await rig.ask('/model deepseek-v4-flash')
    await rig.ask('chosen')
    expect(model.requests.map((request) => request.model.split('-').at(-1))).toEqual(['pro', 'flash', 'pro', 'flash'])

    for (const code of ['AGENT_CLOSED', 'AGENT_INPUT_CLOSED']) {
      expect(await withFault(rig, 'agent-closing', () => rig.ask(code), code)).toBe(`echo: \`${code}\``)
    }
    expect(model.requests.at(-1)!.prompts).toEqual(['switch', 'back', 'chosen', 'AGENT_CLOSED', 'AGENT_INPUT_CLOSED'])

    model.on('slowly', hangMidStream())
    phone.say('slowly')
    await model.waitFor(({ prompt, streamingAt }) => prompt === 'slowly' && streamingAt)
    await rig.until(async () => /writing the answer/.test(await rig.ask('/status')))
  })

  it('the GUI’s way of linking files is not asked for, and a task that falls due after a restart arrives', async () => {
    const rig = await startNewer()
    await rig.ask('remind me')
    const { sessionId, system } = rig.model.requests.at(-1)!
    expect(system).toContain('this_session')
    expect(system).not.toContain('clickable in Web')

    await rig.stop()
    rig.model.on('Time for tea', 'Tea is ready.')
    await withFault(rig, 'task-due', () => rig.start().then(() => rig.phone.waitFor('Tea is ready.')), sessionId)
    expect(rig.phone.texts.filter((text) => text.includes('Tea is ready.'))).toHaveLength(1)
  })

  it.for(['snapshot', 'query'])('a crash is recovered from with the log read by %s', async (log) => {
    const rig = await startNewer({ log })
    rig.model.on(/^a long job/, hangMidStream())
    rig.model.on('carry on', 'Finished.')
    const id = rig.phone.say('a long job')
    await rig.model.waitFor(({ streamingAt }) => streamingAt)
    await rig.kill()
    await rig.start()
    await askedFor(rig, id)
    expect(rig.model.prompts).toEqual(['a long job', expect.stringContaining('carry on')])
    expect(rig.phone.texts).toEqual(['Finished.'])
    expect(await rig.ask('/history')).toMatch(/a long job[^]*Finished\./)
  })

  it('the login is a record, presets load late, and a session may be locked or archived', async () => {
    const rig = await startNewer({ login: false, boot: false, config: { agentPreset: 'standard' } })
    const { phone, model } = rig
    const panel = panelOf(rig)
    await withFault(rig, 'presets-loading', () => rig.start().then(() => panel.headline('login-none')))
    const { token } = await panel.logIn()
    expect(JSON.parse(readFileSync(join(rig.home, 'records.json'), 'utf8'))).toMatchObject({
      'wechat-queue/account': { kind: 'grant', payload: { token } },
    })
    expect(filesHolding(rig.home, token)).toEqual([])
    await askedFor(rig, phone.say('one'))

    await rig.restart()
    const refused = await withFault(rig, 'session-owned', () => rig.ask('two'))
    expect(refused).toContain('Another DSH or program has')
    expect(await withFault(rig, 'presets-loading', () => retry(rig))).toEqual(['🔁 Retrying “two”.', 'echo: two'])
    const { sessionId, prompts, tools } = model.requests.at(-1)!
    expect(prompts).toEqual(['one', 'two'])
    expect(tools).toContain(SHELL_TOOL)

    await rig.dsh.gui.call('workspace.archiveSession', { sessionId })
    await reached(rig, phone.say('three'), 'replied')
    await phone.waitFor('echo: three')
    expect(phone.texts.join()).toContain('archived')
    expect(model.requests.at(-1)!.prompts).toEqual(['three'])
  })
})
