import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { bash, call, gate, hang, startRig } from '../support/e2e.ts'
import { answerCard, cardsShown, exchange, needsApproval, reportResults, turnFrom } from '../support/remote.ts'

const CARD = '🔐'
const GUEST = 'o9Guest@im.wechat'
const readOnly = (config = {}) => startRig({ config: { language: 'en', permission: 'read-only', ...config } })
const exists = (rig, name) => existsSync(join(rig.workspace, name))
const cards = (rig) => rig.phone.texts.filter((text) => text.includes(CARD))

/** Has the agent ask to make a file, and gives the card. */
function askToMake(rig, name) {
  rig.model.on(`make ${name}`, needsApproval(`touch ${name}`), `${name} is settled`)
  return exchange(rig.phone, `make ${name}`, CARD)
}

describe.concurrent('approvals', () => {
  it('shows what would run, and lets it through the sandbox after a clear yes alone', async () => {
    const rig = await readOnly({ allowFrom: [GUEST] })
    const { phone, model } = rig
    model.on('unasked', bash('touch unasked'), reportResults)
    await exchange(phone, 'unasked', 'results:')
    expect(exists(rig, 'unasked')).toBe(false)

    const card = await askToMake(rig, 'first')
    expect(card).toMatch(
      /run (?:bash:\n```\n|pwsh:\n```\n.* # )touch first\n```\nReason: It has to write\n.*change files in the working directory.*\n.*code \d{3}.*10 min/,
    )
    expect(await rig.ask('/status')).toContain('waiting for your reply')
    expect(await answerCard(rig, 'ok')).toContain('Not approved yet')
    expect(await rig.ask('what for')).toContain('still needs your decision')
    expect(await rig.ask('/yes if it is safe')).toContain('nothing was done')
    expect(await exchange(rig.wechat.phoneOf(GUEST), '/yes')).toContain('Only the owner')
    expect(exists(rig, 'first')).toBe(false)
    await answerCard(rig, '／ＹＥＳ。', 'first is settled')
    expect(exists(rig, 'first')).toBe(true)
    await phone.waitFor('echo: what for')
    expect(model.prompts).not.toContain('ok')
    expect(await rig.ask('/yes')).toBe('Nothing is waiting for your approval.')

    await askToMake(rig, 'second')
    await answerCard(rig, '/no', 'second is settled')
    expect(exists(rig, 'second')).toBe(false)
    expect(model.requests.at(-1)!.toolResults[0]).toMatch(/rejected/)

    const path = join(rig.workspace, '笔记 *a*.txt')
    const write = { file_path: path, content: 'noted', sandbox_permissions: 'workspace-write', justification: 'Notes' }
    model.on('note', call('write', write), 'written')
    expect(await exchange(phone, 'note', CARD)).toContain(`run write:\n\`\`\`\n${path}\n`)
    await answerCard(rig, 'yes', 'written')
    expect(readFileSync(path, 'utf8')).toBe('noted')

    const workdir = join(rig.workspace, 'photos')
    mkdirSync(workdir)
    model.on('tidy', needsApproval('rm -f *', { workdir }), 'left alone')
    expect(await exchange(phone, 'tidy', CARD)).toContain(workdir)
    await answerCard(rig, '/no not those', 'left alone')
    expect(model.requests.at(-1)!.toolResults[0]).toContain('rejected this, and said: not those')
  })

  it('takes no /yes that was written before the card was sent', async () => {
    const rig = await readOnly()
    const { phone, model } = rig
    const thinking = gate()
    model.on('early', { ...needsApproval('touch early'), before: thinking }, 'early is settled')
    phone.say('early')
    await model.waitFor('early')
    expect(await rig.ask('/yes')).toContain('Nothing is waiting')
    thinking.open()
    await phone.waitFor(CARD)
    const late = phone.bubbles.length
    phone.say('/yes', { ageMs: 120_000 })
    await phone.waitFor('you may not have seen it, so nothing was decided', { after: late })
    await answerCard(rig, '/no', 'early is settled')
    expect(exists(rig, 'early')).toBe(false)

    const calls = ['one', 'two'].flatMap((name) => needsApproval(`touch ${name}`).calls!)
    model.on('both', { calls }, 'both are settled')
    expect(await exchange(phone, 'both', CARD)).not.toContain('touch two')
    await cardsShown(rig, 2)
    const approval = phone.say('/yes')
    await phone.waitFor('touch two')
    rig.wechat.repeat(approval)
    await rig.until(() => rig.log().includes('duplicate ignored'))
    await answerCard(rig, '/no', 'both are settled')
    expect([exists(rig, 'one'), exists(rig, 'two')]).toEqual([true, false])
  })

  it('ends on /stop and on a crash, and asks again after a restart of the bridge or a reload', async () => {
    const rig = await readOnly()
    await askToMake(rig, 'stopped')
    rig.phone.say('/stop')
    await exchange(rig.phone, '/yes', 'Nothing is waiting')
    await turnFrom(rig, 'next')

    const desktop = await rig.dsh.gui.createSession()
    rig.model.on('restart it', call('wechat_bridge', { action: 'restart' }))
    for (const [name, interrupt] of Object.entries({
      restarted: () => rig.dsh.gui.prompt(desktop, 'restart it'),
      reloaded: () => rig.configure({ progressNoticeMs: 0 }),
    })) {
      const card = await askToMake(rig, name)
      const after = rig.phone.bubbles.length
      await interrupt()
      expect((await rig.phone.waitFor(CARD, { after })).text).toBe(card)
      expect(exists(rig, name)).toBe(false)
      await answerCard(rig, '/yes', `${name} is settled`)
    }

    await askToMake(rig, 'crashed')
    const after = rig.phone.bubbles.length
    await rig.kill()
    await rig.start()
    expect((await rig.phone.waitFor('did not finish', { after })).text).toMatch(
      /waited for your approval\. It did not run.*crashed.*\/retry/s,
    )
    expect(await rig.ask('/yes')).toContain('Nothing is waiting')
    expect(['stopped', 'restarted', 'reloaded', 'crashed'].filter((name) => exists(rig, name))).toEqual([
      'restarted',
      'reloaded',
    ])
    expect(cards(rig)).toHaveLength(6)
  })

  it('lapses after silence, also when the card cannot be sent, and the queue goes on', async () => {
    const rig = await startRig({ config: { permission: 'read-only', promptTimeoutMs: 4000 } })
    const { phone, model, wechat } = rig
    expect(await askToMake(rig, 'silent')).toContain('回复“同意”或“拒绝”')
    await turnFrom(rig, '还在吗')
    expect(phone.texts.join()).toMatch(/没有等到你的批准.*silent is settled.*echo: 还在吗/s)

    wechat.switches.refuseSends = true
    model.on('unsent', needsApproval('touch unsent'), 'unsent is settled')
    const id = phone.say('unsent')
    await rig.until(() => rig.states(id).includes('replied'))
    wechat.switches.refuseSends = false
    await exchange(phone, '/yes', 'unsent is settled')
    expect(phone.texts.join()).toContain('请求没能发到微信')
    expect(cards(rig)).toHaveLength(1)
    expect([exists(rig, 'silent'), exists(rig, 'unsent')]).toEqual([false, false])
  })

  it('asks in a turn that the agent began by itself, and under the code preset, one request at a time', async () => {
    const rig = await readOnly()
    const { phone, model } = rig
    const helper = gate()
    model.on('delegate', call('subagent', { description: 'Look', prompt: 'look around' }), 'started')
    model.on('look around', { text: 'all clear', before: helper })
    model.on('all clear', needsApproval('touch later'), 'later is settled')
    await exchange(phone, 'delegate', 'started')
    helper.open()
    await phone.waitFor('touch later')
    await answerCard(rig, '/yes', 'later is settled')
    expect(exists(rig, 'later')).toBe(true)

    const slowHelper = gate()
    model.on('look around', { text: 'all clear', before: slowHelper })
    model.on('all clear', needsApproval('touch behind'), 'behind is settled')
    model.on('stuck', hang())
    await exchange(phone, 'delegate', 'started')
    await rig.ask('/preset code')
    phone.say('stuck')
    await model.waitFor('stuck')
    slowHelper.open()
    await phone.waitFor('touch behind')
    await exchange(phone, '/stop', 'Stopped “stuck”')
    // The request belongs to another turn than the one that was stopped.
    expect(await answerCard(rig, '/no')).toContain('Refused')
    await phone.waitFor('behind is settled')
    expect(exists(rig, 'behind')).toBe(false)

    const code = `
      const options = { description: 'Make it', sandbox_permissions: 'workspace-write', justification: 'To write' }
      const made = await Promise.allSettled(['a', 'b'].map((name) => tools.bash({ command: 'touch ' + name, ...options })))
      return made.map(({ status }) => status).join()`
    model.on('program', call('run_code', { code, description: 'Make two files' }), reportResults)
    const first = await exchange(phone, 'program', CARD)
    expect([first.includes('```\ntouch a\n```'), first.includes('touch b')]).toEqual([true, false])
    await answerCard(rig, '/no', '```\ntouch b\n```')
    await answerCard(rig, '/yes', 'rejected,fulfilled')
    expect([exists(rig, 'a'), exists(rig, 'b')]).toEqual([false, true])
  })
})
