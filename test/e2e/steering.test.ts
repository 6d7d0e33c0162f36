import { describe, expect, it } from 'vitest'
import { begin, endOf, said, UNRATIONED } from '../support/chat.ts'
import { CARRY_ON } from '../support/crash-rig.ts'
import { bash, call, gate, hang, httpError, startRig } from '../support/e2e.ts'
import { pathsIn, place, png, reached } from '../support/media.ts'
import { hears, heldUntil, idle, release, reload, reply, status, told } from '../support/two-screens.ts'

const start = (config = {}) => startRig({ ...UNRATIONED, config: { ...UNRATIONED.config, ...config } })

/** How often the agent remembers having been told `text`, as a further turn shows. */
async function timesSeen(rig, text) {
  await reply(rig, '还记得吗', 'echo: 还记得吗')
  return rig.model.requests.at(-1).prompts.join('\n').split(text).length - 1
}

const turnOf = (rig, id) => rig.journal().findLast((line) => line.id === id && line.state === 'running').turn

/** Begins a task whose model request is held, and gives the way to let it go on to `step`. */
async function heldTask(rig, text, step = bash('true')) {
  const before = gate()
  rig.model.on(text, { ...step, before }, `做完了：${text}`)
  return { ...(await begin(rig, text)), goOn: before.open }
}

describe.concurrent('correcting a running turn', () => {
  it('is strictly serial by default, and says once how far the turn has come', async () => {
    const rig = await start({ waitNoticeMs: 300 })
    const todos = ['读说明', '安装依赖', '构建', '测试'].map((content, index) => ({
      content,
      status: ['completed', 'in_progress'][index] ?? 'pending',
    }))
    const install = bash(heldUntil('install'), { description: '用 npm 安装' })
    rig.model.on('搭环境', { ...call('todo_write', { todos }), promptTokens: 250_000 }, install, '搭好了')
    await begin(rig, '搭环境')
    await rig.until(async () => (await status(rig)).includes('用 npm 安装'))
    rig.phone.say('不对，用 pnpm')
    expect(await hears(rig, '在排队')).toMatch(/2\/4 安装依赖.*用 npm 安装.*\/steer.*\/stop/s)
    const last = rig.phone.say('再跑测试')
    await reached(rig, last, 'queued')
    const now = await status(rig)
    for (const part of [/2\/4 安装依赖.*用 npm 安装/, '排队：2 条', '权限：仅限文件夹', '上下文已用 25%']) {
      expect(now).toMatch(part)
    }
    release(rig, 'install')
    await hears(rig, 'echo: 再跑测试')
    expect(told(rig, /搭好了|echo/)).toEqual(['搭好了', 'echo: 不对，用 pnpm', 'echo: 再跑测试'])
    // The last message may also get a notice about the second turn.
    expect(told(rig, /在排队.*搭环境/s)).toHaveLength(1)
  })

  it('gives the text, or the newest waiting message, to the turn, and ends it with that turn', async () => {
    const rig = await start()
    expect(await rig.ask('/steer')).toContain('没有在排队的消息')
    await reply(rig, '/steer 没有任务时', 'echo: 没有任务时')

    for (const [command, words] of [
      ['/steer 用 pnpm', '用 pnpm'],
      ['／插话用 yarn', '用 yarn'],
    ]) {
      const task = await heldTask(rig, `任务 ${words.length}${words[2]}`)
      const id = rig.phone.say(command)
      await hears(rig, '下一步就会看到', words === '用 pnpm' ? 1 : 2)
      task.goOn()
      await hears(rig, `echo: ${words}`)
      expect([(await endOf(rig, task.id)).state, (await endOf(rig, id)).state]).toEqual(['replied', 'replied'])
      expect(turnOf(rig, id)).toBe(turnOf(rig, task.id))
      expect([await timesSeen(rig, words), told(rig, `echo: ${words}`).length]).toEqual([1, 1])
    }

    const task = await heldTask(rig, '写报告')
    const [older, newest] = [rig.phone.say('之后发邮件'), rig.phone.say('用中文写')]
    await reached(rig, newest, 'queued')
    await reply(rig, '/插话', /用中文写.*下一步就会看到/)
    task.goOn()
    await hears(rig, 'echo: 之后发邮件')
    expect(said(rig).slice(-2)).toEqual(['echo: 用中文写', 'echo: 之后发邮件'])
    expect([newest, older].map((id) => turnOf(rig, id) - turnOf(rig, task.id))).toEqual([0, 1])
    expect(await timesSeen(rig, '用中文写')).toBe(1)
  })

  it('has the words seen once when the turn ends, fails or is stopped first', async () => {
    const rig = await start()
    const ending = await heldTask(rig, '快好了', { text: '已经好了' })
    await reply(rig, '/steer 加个标题', '下一步就会看到')
    ending.goOn()
    await hears(rig, 'echo: 加个标题')
    expect(await timesSeen(rig, '加个标题')).toBe(1)
    expect(told(rig, '已经好了')).toHaveLength(1)

    for (const delayMs of [0, 5, 10, 20, 40]) {
      const words = `补充${delayMs}号`
      const racing = await heldTask(rig, `赛跑 ${delayMs}`, { text: '到了' })
      const id = rig.phone.say(`/steer ${words}`)
      setTimeout(racing.goOn, delayMs)
      expect((await endOf(rig, id)).state).toBe('replied')
      expect([await timesSeen(rig, words), told(rig, `echo: ${words}`).length]).toEqual([1, 1])
    }

    const failing = await heldTask(rig, '会失败', httpError(402))
    await reply(rig, '/steer 换个办法', '下一步就会看到')
    failing.goOn()
    await hears(rig, '余额不足')
    await hears(rig, 'echo: 换个办法')
    expect(await timesSeen(rig, '换个办法')).toBe(1)

    await heldTask(rig, '会被停止')
    const withdrawn = rig.phone.say('/steer 删掉旧的')
    await reached(rig, withdrawn, 'delivered')
    await reply(rig, '/stop all', '已全部停止')
    expect((await endOf(rig, withdrawn)).state).toBe('stopped')
    expect(await timesSeen(rig, '删掉旧的')).toBe(0)
  })

  it.each(['kill', 'stop'])('has the words seen once after a %s before or after the model saw them', async (end) => {
    const rig = await start()
    rig.model.on(CARRY_ON, '接着做完了')
    for (const [words, isSeen] of [
      ['先别删', false],
      ['留个备份', true],
    ]) {
      const task = await heldTask(rig, isSeen ? '清理日志' : '清理缓存')
      const id = rig.phone.say(`/steer ${words}`)
      await hears(rig, '下一步就会看到', isSeen ? 2 : 1)
      if (isSeen) {
        rig.model.on(words, hang())
        task.goOn()
        await rig.model.waitFor(words)
      }
      await rig[end]()
      await rig.start()
      expect([(await endOf(rig, task.id)).state, (await endOf(rig, id)).state]).toEqual(['replied', 'replied'])
      await idle(rig)
      expect(await timesSeen(rig, words)).toBe(1)
    }
    expect(told(rig, '⚠️')).toEqual([])
  })

  it('gives the words to the same turn, once, after a reload', async () => {
    const rig = await start()
    const task = await heldTask(rig, '清理缓存')
    const id = rig.phone.say('/steer 先别删')
    await hears(rig, '下一步就会看到')
    await reload(rig)
    await status(rig)
    task.goOn()
    await hears(rig, 'echo: 先别删')
    expect((await endOf(rig, id)).state).toBe('replied')
    expect(turnOf(rig, id)).toBe(turnOf(rig, task.id))
    expect(await timesSeen(rig, '先别删')).toBe(1)
  })

  it('merges or steers all follow-ups if the settings say so', async () => {
    const rig = await start({ followUps: 'merge', mergeWindowMs: 500 })
    const task = await heldTask(rig, '订机票')
    const ids = ['要靠窗', '周五出发'].map((text) => rig.phone.say(text))
    await reached(rig, ids[1], 'queued')
    task.goOn()
    await hears(rig, /echo: 要靠窗\s+周五出发/)
    for (const id of ids) expect((await endOf(rig, id)).state).toBe('replied')
    for (const text of ['再订酒店', '要含早餐']) rig.phone.say(text)
    await hears(rig, /echo: 再订酒店\s+要含早餐/)
    expect(rig.model.prompts).toHaveLength(3)

    await rig.configure({ followUps: 'steer' })
    const steered = await heldTask(rig, '租车')
    const id = rig.phone.say('要自动挡')
    await reached(rig, id, 'delivered')
    steered.goOn()
    await hears(rig, 'echo: 要自动挡')
    expect(turnOf(rig, id)).toBe(turnOf(rig, steered.id))
    expect(await timesSeen(rig, '要自动挡')).toBe(1)
  })
})

describe.concurrent("people's own words", () => {
  it('takes bare words and Chinese names, and corrects a slip at once', async () => {
    const rig = await start()
    rig.model.on('卡住', hang())
    for (const word of ['停', '停止。', ' Stop ', '/停止']) {
      const { request } = await begin(rig, '卡住')
      await reply(rig, word, '已停止「卡住」')
      await rig.until(() => request.aborted)
    }
    await reply(rig, 'stop', /echo: stop|没有正在处理/)
    const help = await rig.ask('帮助')
    expect(help).toMatch(/常用\W+\/停止 \/stop/)
    expect(await rig.ask('/帮助')).toBe(help)

    place(rig, '.dsh/skills/stats/SKILL.md', '---\nname: stats\ndescription: 统计\n---\n数一数文件。\n')
    await reply(rig, '/新对话', '已开始新对话')
    const { request } = await begin(rig, '卡住')
    expect(await rig.ask('/stpo')).toContain('是想发 /stop 吗')
    expect(await rig.ask('/队列')).toContain('没有排队')
    expect(await rig.ask('/状态')).toContain('「卡住」')
    expect(request.aborted).toBe(false)
    await reached(rig, rig.phone.say('/stats'), 'queued')
    await reply(rig, '/stop', '已停止「卡住」')
    await rig.model.waitFor(({ messages }) => JSON.stringify(messages).includes('数一数文件'))
    expect(told(rig, '是想发')).toHaveLength(1)
  })

  it('takes a late caption with its photo, and a file with the text before it, while they wait', async () => {
    const rig = await start()
    const { phone, model } = rig
    for (const [name, send, words, file] of [
      ['一', () => [phone.sendImage(png(1), { ageMs: 8000 }), phone.say('这是什么花')], '这是什么花', /\.png$/],
      [
        '二',
        () => [phone.say('翻译这份', { ageMs: 4000 }), phone.sendFile('合同.txt', '甲方')],
        '翻译这份',
        /合同\.txt$/,
      ],
    ]) {
      const task = await heldTask(rig, `任务${name}`)
      const ids = send()
      for (const id of ids) await reached(rig, id, 'queued')
      const earlier = model.prompts.length
      task.goOn()
      for (const id of ids) expect((await endOf(rig, id)).state).toBe('replied')
      expect(model.prompts.slice(earlier)).toEqual([expect.stringContaining(words)])
      expect(pathsIn(model.prompts.at(-1))).toEqual([expect.stringMatching(file)])
    }
  })
})
