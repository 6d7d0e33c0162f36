import { describe, expect, it } from 'vitest'
import { holdInGui, said, UNRATIONED } from '../support/chat.ts'
import { CARRY_ON, effectsOf } from '../support/crash-rig.ts'
import { bash, call, gate, hang, startRig } from '../support/e2e.ts'
import { cli, panelOf } from '../support/panel.ts'
import { endings } from '../support/remote.ts'
import { atEvent, crashAt, TRIPWIRE } from '../support/tripwire.ts'
import { hears, heldUntil, idle, release, reload, reply, status, told } from '../support/two-screens.ts'

const isWakeUp = (name) => (request) => request.prompts.includes(`开始 ${name}`) && /\bjob\b/i.test(request.prompt)

/** Starts a job. Once that is released, its end wakes the agent for a turn with these steps. */
async function startJob(rig, name, ...steps) {
  rig.model.on(`开始 ${name}`, bash(heldUntil(name), { run_in_background: true }), `已开始 ${name}`)
  rig.model.on(isWakeUp(name), ...steps)
  await reply(rig, `开始 ${name}`, `已开始 ${name}`)
}

/** Starts a subagent. Once `done` opens, its end wakes the agent for a turn with these steps. */
async function startSubagent(rig, name, done, ...steps) {
  rig.model.on(`委派 ${name}`, call('subagent', { description: '调查', prompt: `调查 ${name}` }), `已委派 ${name}`)
  rig.model.on(`调查 ${name}`, { text: `线索 ${name}`, before: done })
  rig.model.on(`线索 ${name}`, ...steps)
  await reply(rig, `委派 ${name}`, `已委派 ${name}`)
  return rig.model.waitFor(`调查 ${name}`)
}

/** Runs a goal into its third round, which `done` holds. The round after that completes it. */
async function startGoal(rig, done) {
  let rounds = 0
  rig.model.on('<goal_round>', ({ step, toolResults }) => {
    if (step === 0 && ++rounds <= 3) return { text: `第 ${rounds} 轮`, before: rounds === 3 ? done : undefined }
    if (step === 0) return call('get_goal')
    const { id, revision } = JSON.parse(toolResults[0]).goal
    return call('update_goal', { goal_id: id, revision, action: 'complete' })
  })
  rig.model.on('<goal_complete>', '目标达成')
  rig.phone.say('/goal 整理照片')
  await rig.until(() => rounds === 3)
  return rig.model.requests.findLast(({ prompt }) => prompt.includes('<goal_round>'))
}

const fresh = (rig) => reply(rig, '/new', '新对话')
const withoutStatus = (texts) => texts.filter((text) => !text.includes('连接：'))

/** Leaves a conversation at each step of the agent's own work. `finish` lets all of them go on. */
async function workAtEveryStep(rig, betweenConversations = fresh) {
  const [found, done] = [gate(), gate()]
  found.open()
  await startJob(rig, 'waiting', '结果 waiting')
  await betweenConversations(rig)
  await startSubagent(rig, 'digging', done, '结果 digging')
  await betweenConversations(rig)
  await startJob(rig, 'tool', bash(`echo once >> effects.txt; ${heldUntil('step')}`), '结果 tool')
  await betweenConversations(rig)
  await startJob(rig, 'thinking', { text: '结果 thinking', before: done })
  await betweenConversations(rig)
  await startSubagent(rig, 'writing', found, { text: '结果 writing', midway: done })
  for (const name of ['tool', 'thinking']) release(rig, name)
  await rig.model.waitFor(isWakeUp('thinking'))
  await rig.model.waitFor(({ prompt, streamingAt }) => prompt.includes('线索 writing') && streamingAt)
  await rig.until(() => effectsOf(rig).length > 0)
  return () => {
    for (const name of ['waiting', 'step']) release(rig, name)
    done.open()
  }
}

describe.concurrent.each(['kill', 'stop'])('work that no message began, after a %s', (end) => {
  it('ends in one answer or one notice, whichever step it was at', async () => {
    const rig = await startRig(UNRATIONED)
    rig.model.on(CARRY_ON, ({ prompts }) => `结果 ${prompts[0].split(' ')[1]}`)
    const finish = await workAtEveryStep(rig)
    expect(await status(rig)).not.toContain('空闲')
    const before = said(rig).length
    const since = () => withoutStatus(said(rig).slice(before))
    await rig[end]()
    finish()
    await rig.start()
    await rig.until(() => since().length >= 5)
    await idle(rig)
    await rig.restart()
    await idle(rig)

    expect(since()).toHaveLength(5)
    for (const sign of [/中断.*waiting\.flag/s, /中断.*子智能体/s, /不确定是否已生效.*effects\.txt/s]) {
      expect(since().filter((text) => sign.test(text))).toEqual([expect.stringContaining('继续')])
    }
    for (const name of ['thinking', 'writing']) expect(told(rig, `结果 ${name}`)).toHaveLength(1)
    expect(effectsOf(rig)).toEqual(['once'])
  })

  it('says once how to resume a goal that was in its third round, and that works', async () => {
    const rig = await startRig(UNRATIONED)
    await startGoal(rig, gate())
    expect(await status(rig)).toMatch(/▶️.*目标/)
    const before = said(rig).length
    await rig[end]()
    await rig.start()
    await hears(rig, '/goal resume')
    await idle(rig)
    await rig.restart()
    await idle(rig)
    expect(withoutStatus(said(rig).slice(before))).toEqual([expect.stringMatching(/整理照片.*\/goal resume/s)])
    await reply(rig, '/goal resume', '目标达成')
  })
})

describe.concurrent('work that no message began', () => {
  it('runs on through a reload at every step, and each answer comes once', async () => {
    const rig = await startRig(UNRATIONED)
    const finish = await workAtEveryStep(rig)
    const before = said(rig).length
    await reload(rig)
    expect(await status(rig)).not.toContain('空闲')
    finish()
    await hears(rig, '结果', 5)
    await idle(rig)
    await rig.restart()
    await idle(rig)
    expect(
      withoutStatus(said(rig).slice(before))
        .map((text) => text.split('\n')[0])
        .sort(),
    ).toEqual(['digging', 'thinking', 'tool', 'waiting', 'writing'].map((name) => `结果 ${name}`))
    expect(effectsOf(rig)).toEqual(['once'])
  })

  it.each(['the GUI', 'the bridge'])('in a conversation that %s opened, outlasts reloads', async (opener) => {
    const rig = await startRig(UNRATIONED)
    if (opener === 'the GUI') await holdInGui(rig)
    const [written, round] = [gate(), gate()]
    await startJob(rig, 'build', bash(heldUntil('step')), { text: '构建通过', midway: written })
    await reload(rig)
    release(rig, 'build')
    const { sessionId } = await rig.model.waitFor(isWakeUp('build'))
    await reload(rig)
    release(rig, 'step')
    await rig.model.waitFor((request) => isWakeUp('build')(request) && request.step === 1 && request.streamingAt)
    const turns = (await endings(rig, sessionId)).length
    await rig.configure({ enabled: false })
    written.open()
    await rig.until(async () => (await endings(rig, sessionId)).length > turns)
    await rig.configure({ enabled: true })
    await hears(rig, '构建通过')

    await startGoal(rig, round)
    await reload(rig)
    expect(await status(rig)).toMatch(/▶️.*目标/)
    round.open()
    await hears(rig, '目标达成')
    await reload(rig)
    await idle(rig)
    expect(told(rig, /构建通过|目标达成|^第 \d 轮|⚠️/)).toEqual(['构建通过', '目标达成'])
  })

  it.each(['SIGKILL', 'SIGTERM'])('sends the answer once if %s comes just as the turn ends', async (signal) => {
    const rig = await startRig({ ...UNRATIONED, boot: false, plugins: [TRIPWIRE] })
    const after = atEvent('assistant/message', '构建通过')
    const wire = { after, at: atEvent('turn/end'), flush: true, ...(signal === 'SIGTERM' && { signal }) }
    await crashAt(rig, wire, async () => {
      await startJob(rig, 'build', '构建通过')
      release(rig, 'build')
    })
    await rig.start()
    await hears(rig, '构建通过')
    await idle(rig)
    expect(withoutStatus(said(rig))).toEqual(['已开始 build', '构建通过'])
  })

  it('shows in /status, the panel and trace, and /stop ends it without waking the agent', async () => {
    const rig = await startRig(UNRATIONED)
    const panel = panelOf(rig)
    await startJob(rig, 'build', hang())
    release(rig, 'build')
    const woken = await rig.model.waitFor(isWakeUp('build'))
    expect(await status(rig)).toMatch(/▶️ 后台任务.*正在思考/)
    const { id } = rig.journal().find(({ kind }) => kind === 'turn')
    expect(JSON.stringify((await panel.overview()).board)).toContain(id)
    await reply(rig, '/stop', '已停止后台任务')
    await rig.until(() => woken.aborted)
    expect((await cli(rig.home, ['trace', id])).stdout).toMatch(/Running.*Stopped/s)

    await startJob(rig, 'server', '又启动了')
    expect(await status(rig)).toMatch(/后台运行中.*server\.flag/)
    await reply(rig, '停', /已停止.*server\.flag/)
    await idle(rig)

    const digging = await startSubagent(rig, 'leak', gate(), '又启动了')
    expect(await status(rig)).toMatch(/后台运行中.*子智能体/)
    await reply(rig, '/stop', /已停止.*子智能体/)
    await rig.until(() => digging.aborted)
    await idle(rig)

    const round = await startGoal(rig, gate())
    await reply(rig, '/stop', /已停止.*目标/)
    await rig.until(() => round.aborted)
    await idle(rig)
    await reply(rig, '还在吗', 'echo: 还在吗')
    await rig.restart()
    await idle(rig)
    expect(rig.model.prompts.map((prompt) => /<goal_round>|\bjob\b/.exec(prompt)?.[0] ?? prompt)).toEqual([
      ...['开始 build', 'job', '开始 server', '委派 leak', '调查 leak'],
      ...Array(3).fill('<goal_round>'),
      '还在吗',
    ])
    expect(told(rig, /⚠️|又启动了/)).toEqual([])
  })

  it('holds an answer that comes while nobody is logged in, also over a restart', async () => {
    const rig = await startRig({ ...UNRATIONED, login: false })
    const panel = panelOf(rig)
    await panel.logIn()
    await startJob(rig, 'build', '构建通过')
    await panel.call({ action: 'logout' })
    release(rig, 'build')
    const { sessionId } = await rig.model.waitFor(isWakeUp('build'))
    await rig.until(async () => (await endings(rig, sessionId)).length === 2)
    await rig.restart()
    expect(told(rig, '构建通过')).toEqual([])
    await panel.logIn()
    await reply(rig, '我回来了', 'echo: 我回来了')
    expect(told(rig, /构建通过|⚠️/)).toEqual([expect.stringContaining('构建通过')])
  })
})
