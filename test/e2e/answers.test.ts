import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { endOf, exchange, lastRequest, retry, said, UNRATIONED } from '../support/chat.ts'
import { bash, call, gate, hang, httpError, startRig } from '../support/e2e.ts'
import { panelOf } from '../support/panel.ts'
import { endings } from '../support/remote.ts'

const TABLE = '| 名称 | 数量 |\n| --- | --- |\n| 苹果 | 3 |'

describe.concurrent('how a turn ends', () => {
  it('sends the answer alone, or one notice that says what to do', async () => {
    const rig = await startRig()
    const failures = [
      [401, 'AUTH', 'API Key 无效.*/retry'],
      [402, 'QUOTA', '余额不足，请充值.*/retry'],
      [400, 'INVALID_REQUEST', 'Scripted failure.*重试也没用.*/new'],
    ] as const
    for (const [status, code, advice] of failures) {
      const mend = rig.model.on(`问题 ${status}`, httpError(status))
      const { text, end } = await exchange(rig, `问题 ${status}`)
      expect(text).toMatch(new RegExp(`^⚠️ 「问题 ${status}」没有完成。.*${advice}`))
      expect(end).toMatchObject({ state: 'failed', stage: 'turn', error: { code } })
      mend()
      expect(await retry(rig)).toEqual([`🔁 重试「问题 ${status}」。`, `echo: 问题 ${status}`])
      expect(rig.journal().filter(({ retryOf }) => retryOf === end.id)).toMatchObject([{ kind: 'retry' }])
    }
    expect(await rig.ask('/retry')).toBe('没有需要重试的消息。')

    rig.model.on('长', { text: '写到一半', finish: 'length' })
    expect(await rig.ask('长')).toMatch(/^写到一半\n\n.*长度上限/)
    rig.model.on('想', { reasoning: '想了很久', text: '', finish: 'length' })
    expect(await rig.ask('想')).toMatch(/^（回答达到模型的长度上限/)
    const wordless = { reasoning: '不用说了', text: '' }
    rig.model.on('默', bash('true'), wordless)
    expect(await rig.ask('默')).toBe('已完成。')
    rig.model.on('旁白', bash('true', {}, '第一步'), bash('pwd', {}, '第二步'), wordless)
    expect(await rig.ask('旁白')).toBe('第二步')

    const paragraphs = Array.from({ length: 20 }, (_, index) => `第 ${index} 段${'字'.repeat(65)}`)
    rig.model.on('多段', [...paragraphs, TABLE].join('\n\n'))
    expect(await rig.ask('多段')).toMatch(/^第 0 段.*第 19 段.*苹果/s)
    expect(said(rig)).toHaveLength(15)
  })

  it('says where to put a missing API key', async () => {
    const rig = await startRig({ config: { language: 'en' }, env: { DEEPSEEK_API_KEY: undefined } })
    const { text, end } = await exchange(rig, 'hello')
    expect(text).toContain('No API key is set for the model. Add one in DSH’s settings')
    expect(end.error.code).toBe('MISSING_CREDENTIAL')
  })
})

describe.concurrent('turns that the agent starts by itself', () => {
  const isFollowUp = (request) => /job/i.test(request.prompt) && !request.prompt.startsWith('start')

  /** Has the agent start a job, whose end begins a turn with `reply`, once the first turn is over. */
  async function afterJob(rig, reply, meanwhile = async () => {}) {
    const flag = `flag-${rig.model.requests.length}`
    const seen = rig.model.requests.length
    rig.model.on('start', bash(`until [ -e ${flag} ]; do sleep 0.05; done`, { run_in_background: true }), 'started')
    rig.model.on(isFollowUp, reply)
    expect(await rig.ask('start')).toBe('started')
    const after = rig.phone.bubbles.length
    await meanwhile()
    await writeFile(join(rig.workspace, flag), '')
    const request = await rig.until(() => rig.model.requests.slice(seen).find(isFollowUp))
    return { request, bubble: async () => (await rig.phone.waitFor(() => true, { after })).text }
  }

  it('forwards them, and of a goal only the last round', async () => {
    const rig = await startRig({ ...UNRATIONED, config: { ...UNRATIONED.config, language: 'en' } })
    expect(await (await afterJob(rig, 'the build is green')).bubble()).toBe('the build is green')

    const found = gate()
    rig.model.on('delegate', call('subagent', { description: 'Dig', prompt: 'dig deep' }), 'digging')
    rig.model.on('dig deep', { text: 'raw ore', before: found })
    rig.model.on('raw ore', 'refined gold')
    expect(await rig.ask('delegate')).toBe('digging')
    found.open()
    await rig.phone.waitFor('refined gold')
    expect(said(rig)).toEqual(['started', 'the build is green', 'digging', 'refined gold'])

    let rounds = 0
    rig.model.on('<goal_round>', ({ step, toolResults }) => {
      if (step === 0) return ++rounds < 3 ? `round ${rounds}` : call('get_goal')
      const { id, revision } = JSON.parse(toolResults[0]!).goal
      return call('update_goal', { goal_id: id, revision, action: 'complete' })
    })
    rig.model.on('<goal_complete>', 'the goal is met')
    rig.phone.say('/goal tidy up')
    await rig.phone.waitFor('the goal is met')
    expect(rounds).toBe(3)
    expect(said(rig).slice(4)).toEqual([expect.stringContaining('tidy up'), 'the goal is met'])

    rig.model.on('<goal_round>', () => `round ${++rounds}`)
    rig.model.on('two rounds', call('create_goal', { objective: 'polish', max_goal_rounds: 2 }), 'on it')
    rig.phone.say('two rounds')
    await rig.phone.waitFor('round 5')
    expect(said(rig).slice(6)).toEqual(['on it', 'round 5'])
  })

  it('forwards them once across a restart of the bridge, and those that ran while it was stopped', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const panel = panelOf(rig)
    const finish = gate()
    const running = await afterJob(rig, { text: 'across the restart', midway: finish })
    await panel.call({ action: 'restart' })
    expect(await rig.ask('/status')).toContain('The background task')
    finish.open()
    await rig.phone.waitFor('across the restart')

    const { sessionId } = running.request
    await afterJob(rig, 'while stopped', () => panel.call({ action: 'stop' }))
    await rig.until(async () => (await endings(rig, sessionId)).length === 4)
    await panel.call({ action: 'start' })
    await rig.phone.waitFor('while stopped')
    await panel.call({ action: 'restart' })
    await rig.ask('anything else?')
    const answers = said(rig).filter((text) => !text.includes('The background task'))
    expect(answers).toEqual(['started', 'across the restart', 'started', 'while stopped', 'echo: anything else?'])
  })

  it('keeps them behind the answer that came before, through a stop and a new login', async () => {
    const rig = await startRig({ login: false })
    const panel = panelOf(rig)
    await panel.logIn()
    const [stopped, found] = [gate(), gate()]
    rig.model.on('delegate', call('subagent', { description: 'Dig', prompt: 'dig deep' }), {
      text: 'digging',
      before: stopped,
    })
    rig.model.on('dig deep', { text: 'raw ore', before: found })
    rig.model.on('raw ore', 'refined gold')
    rig.phone.say('delegate')
    const { sessionId } = await rig.model.waitFor(({ prompt, step }) => prompt === 'delegate' && step === 1)
    await panel.call({ action: 'stop' })
    for (const [ended, next] of [stopped, found].entries()) {
      next.open()
      await rig.until(async () => (await endings(rig, sessionId)).length > ended)
    }
    await panel.call({ action: 'logout' })
    await panel.call({ action: 'start' })
    await panel.logIn()
    rig.phone.say('/next')
    await rig.phone.waitFor('refined gold')
    expect(rig.phone.texts.join().match(/digging|refined gold/g)).toEqual(['digging', 'refined gold'])
  })

  it('shows, stops and times them out, and never advises a /retry that would run something else', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const stopped = await afterJob(rig, hang())
    expect(await rig.ask('/status')).toMatch(/^▶️ The background task.*thinking/)
    const waiting = rig.phone.say('meanwhile')
    await rig.until(() => rig.states(waiting).includes('delivered'))
    expect(await rig.ask('/stop')).toContain('Stopped the background task')
    await rig.phone.waitFor('echo: meanwhile')
    expect(stopped.request.aborted).toBe(true)

    const failure = await (await afterJob(rig, httpError(402))).bubble()
    expect(failure).toContain('balance is empty. Top it up, then send “go on”.')

    // Rounds this short are often over before a stop reaches them.
    rig.model.on('<goal_round>', 'another round')
    await rig.ask('/goal never rest')
    await rig.until(() => rig.model.prompts.filter((prompt) => prompt.includes('<goal_round>')).length > 2)
    expect(await rig.ask('/stop')).toMatch(/Stopped.* the goal/)
    expect(await rig.ask('quiet now')).toBe('echo: quiet now')
    expect(await rig.ask('/goal')).toMatch(/paused|disarmed/)
    expect(lastRequest(rig).prompt).toBe('quiet now')

    await rig.configure({ turnTimeoutMs: 4000 })
    const silent = await afterJob(rig, hang())
    expect(await silent.bubble()).toBe(
      '⏱ The background task timed out after 4 s without activity. Send “go on” to try again.',
    )
    await rig.until(() => silent.request.aborted)
  })

  it('counts the turn of /plan as that message’s own, also when it has to wait for one of these', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const planned = await exchange(rig, '/plan a trip')
    expect(planned.text).toBe('echo: a trip')
    expect(rig.states(planned.id)).toEqual(['received', 'queued', 'delivered', 'running', 'replied'])
    expect(rig.journal().filter(({ kind }) => kind === 'turn')).toEqual([])

    rig.model.on('a maze', hang())
    const id = rig.phone.say('/plan a maze')
    const request = await rig.model.waitFor('a maze')
    expect(await rig.ask('/stop')).toBe('⏹ Stopped “/plan a maze”.')
    expect((await endOf(rig, id)).state).toBe('stopped')
    await rig.until(() => request.aborted)
    await rig.ask('/plan OFF')

    for (const [topic, ending] of [
      ['a party', { text: 'job done' }],
      ['a picnic', httpError(400)],
    ] as const) {
      const release = gate()
      await afterJob(rig, { ...ending, before: release })
      const waiting = rig.phone.say(`/plan ${topic}`)
      await rig.until(() => rig.states(waiting).includes('delivered'))
      release.open()
      expect((await endOf(rig, waiting)).out[0].text).toBe(`echo: ${topic}`)
      await rig.phone.waitFor(`echo: ${topic}`)
    }
  })

  it('sends the round after which a goal was paused', async () => {
    const rig = await startRig()
    const release = gate()
    rig.model.on('<goal_round>', { text: '做到一半', before: release })
    await rig.ask('/goal 整理文件')
    await rig.model.waitFor('<goal_round>')
    const pause = rig.phone.say('/goal pause')
    await rig.until(() => rig.states(pause).includes('delivered'))
    release.open()
    await rig.phone.waitFor('做到一半')
    expect(rig.model.requests).toHaveLength(1)
  })
})
