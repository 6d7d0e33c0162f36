import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { said, UNRATIONED } from '../support/chat.ts'
import { CARRY_ON, effectsOf } from '../support/crash-rig.ts'
import { bash, call, gate, hang, scratch, startRig } from '../support/e2e.ts'
import { endings, reportResults, turnAtDesktop } from '../support/remote.ts'
import {
  CARD,
  cardAfter,
  hears,
  idle,
  PROMPTS,
  risky,
  reload,
  reply,
  status,
  told,
  watchDesktop,
} from '../support/two-screens.ts'

async function start(config = {}) {
  const rig = await startRig({ ...UNRATIONED, config: { ...UNRATIONED.config, ...config } })
  return Object.assign(rig, { desk: await watchDesktop(rig) })
}

async function desktopSession(rig, title, cwd = scratch()) {
  const sessionId = await rig.dsh.gui.createSession({ cwd })
  await turnAtDesktop(rig, sessionId, `聊聊${title}`)
  await rig.dsh.gui.call('session.rename', { sessionId, title })
  return sessionId
}

const script = (rig, text, step) =>
  rig.model.on(text, step, ({ toolResults }) => `${text}的结果：${toolResults.join()}`)
const bind = (rig, session) => reply(rig, `/sessions ${session}`, '已接上')

describe.concurrent('a prompt on two screens', () => {
  it.each(['WeChat', 'the desktop'])('of a turn begun in %s is answered on either', async (origin) => {
    const rig = await start()
    const session = await desktopSession(rig, '搬家')
    await bind(rig, session)
    for (const [kind, { step, word, result }] of Object.entries(PROMPTS)) {
      for (const side of ['phone', 'desk']) {
        const text = `${kind} ${side}`
        script(rig, text, step)
        if (kind === 'plan') await reply(rig, '/plan', /plan/i)
        await cardAfter(rig, async () => {
          if (origin === 'WeChat') return rig.phone.say(text)
          await rig.dsh.gui.prompt(session, text)
          await rig.desk.prompt()
          return status(rig)
        })
        const prompt = await rig.desk.prompt()
        const notes = told(rig, '已在电脑上处理').length
        if (side === 'phone') rig.phone.say(word)
        else expect(await rig.desk.answer(prompt)).toBe(true)
        expect(await hears(rig, `${text}的结果`)).toContain(result)
        await rig.desk.cleared()
        expect(told(rig, '已在电脑上处理').length - notes).toBe(side === 'desk' ? 1 : 0)
        expect(await rig.desk.answer(prompt)).toBe(false)
      }
    }
    expect([told(rig, CARD).length, told(rig, '的结果').length]).toEqual([6, 6])
  })

  it('says that it is settled even if WeChat has yet to confirm the card', async () => {
    const rig = await start()
    const confirmation = gate()
    rig.wechat.intercept('sendmessage', async ({ proceed }) => {
      const sent = await proceed()
      await confirmation
      return sent
    })
    script(rig, '清理', PROMPTS.approval.step)
    await reply(rig, '清理', CARD)
    await rig.desk.answer(await rig.desk.prompt())
    await rig.until(() => rig.journal().some(({ event }) => event === 'desktop'))
    confirmation.open()
    await hears(rig, '已在电脑上处理')
  })

  it('gets one decision when both answer at once, and /yes all covers one turn', async () => {
    const rig = await start()
    for (const delayMs of [0, 5, 10, 20, 60]) {
      const text = `第${delayMs}次`
      script(rig, text, risky(`echo ${delayMs} >> effects.txt`))
      const approvals = told(rig, '✅ 已批准').length
      await cardAfter(rig, () => rig.phone.say(text))
      const prompt = await rig.desk.prompt()
      rig.phone.say('同意')
      await new Promise((resolve) => setTimeout(resolve, delayMs))
      const deskWon = await rig.desk.answer(prompt, false)
      await hears(rig, `${text}的结果`)
      await idle(rig)
      const runs = effectsOf(rig).filter((line) => line === String(delayMs)).length
      expect([runs, told(rig, '✅ 已批准').length - approvals]).toEqual(deskWon ? [0, 0] : [1, 1])
    }
    expect(rig.model.prompts).not.toContain('同意')

    rig.model.on('三步', ...['a', 'b', 'c'].map((name) => risky(`echo ${name} >> effects.txt`)), '三步都做了')
    const cards = told(rig, CARD).length
    await cardAfter(rig, () => rig.phone.say('三步'))
    await reply(rig, '/yes all', '三步都做了')
    await rig.desk.cleared()
    expect(told(rig, CARD)).toHaveLength(cards + 1)
    script(rig, '第四步', risky('echo d >> effects.txt'))
    await cardAfter(rig, () => rig.phone.say('第四步'))
    await reply(rig, '拒绝', '第四步的结果')
    expect(effectsOf(rig).slice(-3)).toEqual(['a', 'b', 'c'])
  })

  it('reaches the phone if it was open before /sessions N or /away, and never lapses', async () => {
    const rig = await start({ promptTimeoutMs: 1000, turnMaxMs: 1000, turnTimeoutMs: 1000 })
    const session = await desktopSession(rig, '装修')
    for (const [command, undo, kind] of [
      ['/sessions 1', '/unbind', 'approval'],
      ['/away', '/back', 'question'],
    ]) {
      const { step, word, result } = PROMPTS[kind]
      script(rig, kind, step)
      await rig.dsh.gui.prompt(session, kind)
      await rig.desk.prompt()
      await reply(rig, '/sessions', '1. 装修')
      expect(await cardAfter(rig, () => rig.phone.say(command))).not.toContain('内不回复')
      await new Promise((resolve) => setTimeout(resolve, 1500))
      expect(rig.desk.open.size).toBe(1)
      expect(await reply(rig, word, `${kind}的结果`)).toContain(result)
      await rig.desk.cleared()
      await rig.ask(undo)
    }
    expect(await endings(rig, session)).toEqual(Array(3).fill('completed'))
  })

  it.each(['WeChat', 'the desktop'])('of a turn begun in %s outlasts a reload, and a kill is told', async (origin) => {
    const rig = await start()
    const cwd = scratch()
    const session = await desktopSession(rig, '发布', cwd)
    await bind(rig, session)
    async function open(text, step) {
      script(rig, text, step)
      if (origin === 'WeChat') return cardAfter(rig, () => rig.phone.say(text))
      await rig.dsh.gui.prompt(session, text)
      await rig.desk.prompt()
      return cardAfter(rig, () => status(rig))
    }
    for (const [kind, side] of [
      ['approval', 'phone'],
      ['question', 'phone'],
      ['approval', 'desk'],
    ]) {
      const [text, { step, word, result }] = [`${kind} ${side}`, PROMPTS[kind]]
      await open(text, step)
      await reload(rig)
      expect(await status(rig)).toContain('在等你')
      const prompt = await rig.desk.prompt()
      if (side === 'phone') rig.phone.say(word)
      else await rig.desk.answer(prompt)
      expect(await hears(rig, `${text}的结果`)).toContain(result)
      await rig.desk.cleared()
    }

    rig.model.on(CARRY_ON, '刚才没有执行')
    await open('上线', risky('touch live'))
    await rig.kill()
    const before = said(rig).length
    rig.phone.say('同意')
    await rig.start()
    await hears(rig, /上线.*中断|刚才没有执行/s)
    await idle(rig)
    expect(
      said(rig)
        .slice(before)
        .filter((text) => /上线.*中断|刚才没有执行/s.test(text)),
    ).toHaveLength(1)
    expect(existsSync(join(cwd, 'live'))).toBe(false)
    expect(rig.model.prompts).not.toContain('同意')
  })
})

describe.concurrent('following the desktop', () => {
  it('sends nothing unasked, and of a bound session only the turn that was running', async () => {
    const rig = await start({ busyNoticeMs: 200 })
    const { gui } = rig.dsh
    await reply(rig, '你好', 'echo: 你好')
    const session = await desktopSession(rig, '年报')
    async function workAtDesk(text) {
      const sends = rig.wechat.requestsTo('sendmessage').length
      rig.model.on(text, PROMPTS.approval.step, { ...PROMPTS.question.step, delayMs: 400 }, reportResults)
      const ended = turnAtDesktop(rig, session, text)
      for (const type of ['approval', 'question']) {
        await rig.desk.answer(await rig.until(() => [...rig.desk.open.values()].find((it) => it.type.startsWith(type))))
      }
      await ended
      await status(rig)
      expect(rig.wechat.requestsTo('sendmessage')).toHaveLength(sends + 1)
    }
    await workAtDesk('没有接上时')

    const working = gate()
    rig.model.on('汇总数据', { ...PROMPTS.approval.step, before: working }, '汇总好了')
    await gui.prompt(session, '汇总数据')
    await rig.model.waitFor('汇总数据')
    expect(await bind(rig, session)).toMatch(/汇总数据.*正在思考/)
    expect(await status(rig)).toMatch(/▶️ 电脑上的任务「汇总数据」/)
    await cardAfter(rig, working.open)
    await reply(rig, '同意', '汇总好了')
    await workAtDesk('接上以后')

    rig.model.on('停不下来', hang())
    await gui.prompt(session, '停不下来')
    const request = await rig.model.waitFor('停不下来')
    await reply(rig, '/stop', /已停止.*停不下来/)
    await rig.until(() => request.aborted)
    expect(told(rig, /没有接上时|接上以后|results/)).toEqual([])
  })

  it('after /away names each session, takes quoted replies there, and ends with /back or typing', async () => {
    const rig = await start()
    const { gui } = rig.dsh
    const sessions = { 报税: await desktopSession(rig, '报税'), 旅行: await desktopSession(rig, '旅行') }
    async function leaveRunning(title, text, ...steps) {
      const before = gate()
      rig.model.on(text, { ...bash('true'), before }, ...steps)
      await gui.prompt(sessions[title], text)
      await rig.model.waitFor(text)
      return before.open
    }
    const ended = (title, turns) => rig.until(async () => (await endings(rig, sessions[title])).length === turns)
    async function sessionOfReplyTo(quote, text) {
      await reply(rig, text, /echo: /, { quote })
      return rig.model.requests.findLast(({ prompt }) => prompt.includes(text)).sessionId
    }

    const taxes = await leaveRunning('报税', '算个税', PROMPTS.approval.step, '应退 300 元')
    const trip = await leaveRunning('旅行', '查航班', '周五有票')
    await reply(rig, '/离开', '/back')
    trip()
    expect(await hears(rig, '周五有票')).toContain('旅行')
    expect(await cardAfter(rig, taxes)).toContain('报税')
    expect(await reply(rig, '同意', '应退 300 元')).toContain('报税')
    expect(await sessionOfReplyTo(await rig.phone.waitFor('周五有票'), '订一张')).toBe(sessions.旅行)
    expect(Object.values(sessions)).not.toContain(await sessionOfReplyTo(undefined, '不引用'))

    expect(await status(rig)).toContain('/back')
    await turnAtDesktop(rig, sessions.报税, '我回到电脑前了')
    expect(await status(rig)).not.toContain('/back')

    const hotel = await leaveRunning('旅行', '查酒店', '还有空房')
    await reply(rig, '/away', '24 小时')
    await reply(rig, '/回来', '欢迎回来')
    hotel()
    await ended('旅行', 4)

    rig.model.on('好了叫我', call('wechat_notify', { message: '申报表填好了' }), '已通知')
    await turnAtDesktop(rig, sessions.报税, '好了叫我')
    expect(await sessionOfReplyTo(await rig.phone.waitFor('申报表填好了'), '提交吧')).toBe(sessions.报税)
    expect(told(rig, /回到电脑前|还有空房|已通知/)).toEqual([])
  })
})
