import { describe, expect, it } from 'vitest'
import { begin, lastRequest, UNRATIONED } from '../support/chat.ts'
import { bash, call, gate, hang, httpError, startRig } from '../support/e2e.ts'
import { cardAfter, hears, idle, reply, risky, status, told } from '../support/two-screens.ts'

describe.concurrent('a command', () => {
  it('acts on the message that it quotes, or on several by number', async () => {
    const rig = await startRig(UNRATIONED)
    const { model, phone } = rig
    const mend = model.on('失败', httpError(402))
    const [failed] = ['失败甲', '失败乙'].map((text) => phone.say(text))
    await hears(rig, '余额不足', 2)
    mend()
    await reply(rig, '/retry', 'echo: 失败甲', { quote: failed })

    const before = gate()
    model.on('长任务', { ...bash('true'), before })
    await begin(rig, '长任务')
    const [first, second] = ['一', '二', '三', '四', '五', '六'].map((text) => phone.say(text))
    expect(await reply(rig, '/cancel', '已取消', { quote: second })).toBe('已取消「二」。')
    await reply(rig, '/steer', '已把「一」插进', { quote: { id: first, shape: 'inline' } })
    await reply(rig, '/queue', '4. 「六」')
    await reply(rig, '/cancel 1 9', '请先发 /queue')
    expect(await reply(rig, '/取消 1，２', '已取消')).toBe('已取消「三」、「四」。')
    expect(await reply(rig, '/cancel all', '已取消')).toBe('已取消「五」、「六」。')
    before.open()
    await idle(rig)
    expect(lastRequest(rig).prompts.slice(-2)).toEqual(['长任务', '一'])
  })

  it('reaches a desktop task after /away only where that is plainly meant', async () => {
    const rig = await startRig(UNRATIONED)
    const { gui } = rig.dsh
    async function atDesktop(text, ...steps) {
      const session = await gui.createSession()
      rig.model.on(text, ...steps)
      await gui.prompt(session, text)
      return rig.model.waitFor(text)
    }
    const before = gate()
    const install = await atDesktop('装依赖', { ...bash('true'), before })
    await reply(rig, '/away', '/back')
    await reply(rig, '/插话用 pnpm', '已插话')
    before.open()
    expect(await hears(rig, 'echo: 用 pnpm')).toContain('回复时请引用这条消息')
    expect(lastRequest(rig).sessionId).toBe(install.sessionId)

    const migration = await atDesktop('迁移', hang())
    await reply(rig, '/away', '/back')
    rig.model.on('我的任务', hang())
    await begin(rig, '我的任务')
    rig.phone.say('停')
    await reply(rig, '停', /^电脑上的任务「迁移」还在运行/)
    expect(told(rig, '已停止')).toEqual([expect.stringContaining('已停止「我的任务」')])

    await atDesktop('发布', risky('true'))
    await cardAfter(rig, () => reply(rig, '/away', '/back'))
    await reply(rig, '几点了', 'echo: 几点了')
    expect(told(rig, '已排队')).toEqual([])
    await reply(rig, '/stop', /「迁移」、.*「发布」还在运行/)
    expect(migration.aborted).toBe(false)
    await rig.until(async () => (await reply(rig, '/stop all', '迁移')).startsWith('⏹'))
    await rig.until(() => migration.aborted)
    await idle(rig)
  })

  it('is answered in Chinese if it is DSH’s, and the truth is told of reminders and of a missing file', async () => {
    const rig = await startRig(UNRATIONED)
    const { model } = rig
    expect(await rig.ask('/计划')).toMatch(/^已进入计划模式/)
    expect(await rig.ask('/计划 关闭')).toBe('已退出计划模式。')
    for (const typed of ['/目标', '/目标 状态'])
      expect(await rig.ask(typed)).toBe('现在没有目标。发 /goal 加上要做的事来设定。')
    expect(await rig.ask('/计划 状态')).toContain('发 /plan off 退出')
    model.on('写完周报', hang())
    expect(await rig.ask('/目标写完周报')).toMatch(/^🎯 已设定目标[^A-Z]*内容：写完周报[^A-Z]*$/)
    await model.waitFor('写完周报')
    await rig.ask('/新对话')
    expect(await rig.ask('/停止 全部')).toMatch(/已停止目标.*\n.*\/goal resume.*\/goal clear/)
    expect(await rig.ask('/目标 查看')).toMatch(/内容：写完周报.*另一个对话/s)
    expect(await rig.ask('/goal resume')).toContain('接着做目标')
    await rig.until(() => model.prompts.filter((prompt) => prompt.includes('写完周报')).length === 2)
    expect(await rig.ask('/stop')).toContain('/goal resume')

    // With a goal in each of two conversations, the advice says how to reach either.
    model.on('整理照片', hang())
    await rig.ask('/目标 整理照片')
    await model.waitFor('整理照片')
    await rig.ask(/写完周报」 (\/sessions \S+)/.exec(await rig.ask('/stop'))[1])
    expect(await rig.ask('/目标')).toContain('内容：写完周报')
    expect(await rig.ask('/目标 取消')).toContain('目标已清除')

    await rig.ask('/new')
    expect(await rig.ask('/模型pro')).toContain('deepseek-v4-pro')
    model.on('提醒我', call('schedule_create', { prompt: '喝水', after_seconds: 3600 }), '记下了')
    await rig.ask('提醒我')
    await rig.until(async () => (await status(rig)).includes('⏰'))
    const { sessionId } = model.requests.at(-1)
    await rig.ask('/new')
    await rig.ask(/⏰.*先发 (\/sessions \S+)/.exec(await status(rig))[1])
    await rig.ask('有哪些提醒')
    expect(model.requests.at(-1).sessionId).toBe(sessionId)
    model.on('发我', '已发给你：deliverables/周报.pdf')
    expect(await reply(rig, '发我', '已发给你')).toContain('没有找到可以发送的 deliverables/周报.pdf')
  })
})
