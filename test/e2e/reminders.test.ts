import { describe, expect, it } from 'vitest'
import { UNRATIONED } from '../support/chat.ts'
import { call, startRig } from '../support/e2e.ts'
import { hears, idle, reply, told } from '../support/two-screens.ts'

/** Sets a reminder, and gives its conversation and a time by which it is due. */
async function remind(rig, what, seconds) {
  rig.model.on(what, `该${what}了`)
  rig.model.on(`提醒我${what}`, call('schedule_create', { prompt: what, after_seconds: seconds }), '记下了')
  await reply(rig, `提醒我${what}`, '记下了')
  return { session: rig.model.requests.at(-1).sessionId, dueAt: Date.now() + seconds * 1000 }
}

describe.concurrent('a reminder reaches the phone once', () => {
  it('after /new, and a reply that quotes it goes to its conversation', async () => {
    const rig = await startRig(UNRATIONED)
    const { session } = await remind(rig, '喝水', 2)
    await reply(rig, '/new', '新对话')
    await reply(rig, '别的事', 'echo: 别的事')
    const quote = await rig.phone.waitFor('该喝水了')
    rig.model.on('知道了', '好')
    await reply(rig, '知道了', /^好\n.*另一个对话/s, { quote })
    expect(rig.model.requests.at(-1).sessionId).toBe(session)
    expect(told(rig, '该喝水了')).toHaveLength(1)
  })

  it('from an earlier conversation, whether it falls due while DSH is off or after the restart', async () => {
    const rig = await startRig(UNRATIONED)
    await remind(rig, '开会', 10)
    await reply(rig, '/new', '新对话')
    const { dueAt } = await remind(rig, '吃药', 3)
    await reply(rig, '/new', '新对话')
    await rig.stop()
    await rig.until(() => Date.now() > dueAt)
    await rig.start()
    await hears(rig, '该吃药了')
    await hears(rig, '该开会了')
    await idle(rig)
    await rig.kill()
    await rig.start()
    await idle(rig)
    expect(['该吃药了', '该开会了', '⚠️'].map((text) => told(rig, text).length)).toEqual([1, 1, 0])
  })

  it('after a kill that closely follows the promise', async () => {
    const rig = await startRig(UNRATIONED)
    await remind(rig, '关火', 3)
    await rig.kill()
    await rig.start()
    await hears(rig, '该关火了')
    await idle(rig)
    expect(told(rig, '该关火了')).toHaveLength(1)
  })
})

it.concurrent(
  'says when a reminder falls outside the 24 hours in which WeChat lets the bot write, and what a failed one was',
  async () => {
    const rig = await startRig(UNRATIONED)
    const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString()
    const rules = [{ after_seconds: 1200 }, { at: inHours(20) }, { at: inHours(30) }, { every_seconds: 86_400 }]
    const warnings = []
    for (const rule of rules) {
      rig.model.on(
        '定个提醒',
        call('schedule_create', { prompt: '发天气', ...rule }),
        ({ toolResults }) => toolResults[0],
      )
      const answer = await reply(rig, '定个提醒', 'scheduledAt')
      warnings.push(answer.includes('24 小时'))
    }
    expect(warnings).toEqual([false, false, true, true])

    rig.model.on('三点开会', { error: { status: 402, message: 'Insufficient Balance' } })
    rig.model.on('提醒我', call('schedule_create', { prompt: '三点开会', after_seconds: 1 }), '记下了')
    await reply(rig, '提醒我', '记下了')
    await hears(rig, '定时任务「三点开会」没有完成')
    expect(Date.parse(rig.journal().find(({ origin }) => origin === 'reminder').dueAt)).toBeLessThan(Date.now())
  },
)
