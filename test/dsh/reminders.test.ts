import { Context } from '@deepseek-ai/cordis'
import { expect, it, vi } from 'vitest'
import { dueReminders } from '../../lib/dsh/due-reminders.ts'
import { hasReminders, offerReminders } from '../../lib/dsh/reminders.ts'

const change = (data) => ({ type: 'schedule/change', time: 0, data })
const create = (id, kind) => change({ operation: 'create', schedule: { id, kind } })
const dispatch = (id) => change({ operation: 'dispatch', id })
const remove = (id) => change({ operation: 'delete', id })

it.each([
  [false, [{ type: 'turn/start', time: 0, data: {} }]],
  [true, [create('a', 'at')]],
  [false, [create('a', 'after'), dispatch('a')]],
  [true, [create('a', 'after'), create('b', 'at'), dispatch('a')]],
  [true, [create('a', 'every'), dispatch('a')]],
  [false, [create('a', 'every'), dispatch('a'), remove('a')]],
])('knows whether a reminder is still to come (%s, case %#)', (expected, events) => {
  expect(hasReminders(events)).toBe(expected)
})

function hostWith(load) {
  const ctx = new Context()
  ctx.provide('loader', { entries: () => [], import: load })
  return { ctx, log: { error: vi.fn() } as any }
}

it('mounts nothing on a host whose scheduler is a service, running or not', async () => {
  const apply = vi.fn()
  const running = hostWith(async () => ({ apply, registerScheduleTools() {} }))
  running.ctx.provide('schedule', {})
  for (const { ctx, log } of [running, hostWith(async () => ({ apply, default: class {} }))]) {
    await offerReminders(ctx, log)
    expect(log.error).not.toHaveBeenCalled()
  }
  expect(apply).not.toHaveBeenCalled()
})

it('only logs a scheduler that is missing or fails', async () => {
  const fail = () => {
    throw new Error('no')
  }
  for (const { ctx, log } of [hostWith(fail), hostWith(async () => ({ apply: fail, registerScheduleTools() {} }))]) {
    await offerReminders(ctx, log)
    expect(log.error).toHaveBeenCalledOnce()
  }
})

it('reads what is due from both forms of the scheduler’s message, and nothing from another', () => {
  const [early, late] = ['2026-03-01T07:00:00.000Z', '2026-03-01T08:00:00.000Z']
  const single = `[SCHEDULE REMINDER]\noccurrence_at: ${late}\nreminder_prompt_json: ${JSON.stringify('开"会"\n带电脑')}`
  const batch = `[SCHEDULE REMINDER BATCH]\nreminders_json: [{"occurrence_at":"${early}","reminder_prompt":"吃药"}]`
  expect(dueReminders([single])).toEqual({ text: '开"会"\n带电脑', dueAt: late })
  expect(dueReminders([batch, single])).toEqual({ text: '吃药 / 开"会"\n带电脑', dueAt: early })
  expect(dueReminders(['reminder_prompt_json: "喝水"\noccurrence_at: soon'])).toEqual({ text: '喝水' })
  expect(dueReminders(['reminders_json: [', 'hello'])).toEqual({ text: '' })
})
