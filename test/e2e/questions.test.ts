import { describe, expect, it } from 'vitest'
import { call, gate, startRig } from '../support/e2e.ts'
import { answerCard, exchange, reportResults, turnFrom } from '../support/remote.ts'

const COLOUR = {
  id: 'colour',
  question: 'Which colour?',
  options: [{ label: 'Red', description: 'warm' }, { label: 'Green' }, { label: '蓝色' }],
}
const ask = (...questions) => call('ask_user_question', { questions })
const answersOf = (rig) => JSON.parse(rig.model.requests.at(-1).toolResults[0]).answers

describe.concurrent('questions and plan review', () => {
  it('takes an answer by number, by label or in words, past the messages that wait', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const { phone, model } = rig
    const thinking = gate()
    model.on('paint', { ...ask(COLOUR), before: thinking }, 'painted')
    phone.say('paint')
    const waiting = phone.say('3')
    // A file that directly follows a waiting text would be one request with it.
    phone.say('/prompt')
    await rig.until(() => rig.states(waiting).includes('queued'))
    thinking.open()
    expect((await phone.waitFor('❓')).text!.replace(/\d{3}/, 'NNN')).toBe(
      '❓ Which colour?\n\n1. Red — warm\n2. Green\n3. 蓝色\n\nReply with a number, or in your own words (code NNN).',
    )
    expect(await answerCard(rig, '/yes')).toContain('waiting for an answer')
    phone.sendFile('colours.txt', 'teal')
    await phone.waitFor('still needs your answer')
    await rig.ask('/queue')
    await rig.ask('/cancel 3')
    await rig.ask('/cancel 2')
    await answerCard(rig, '２', 'echo: 3')
    const answered = await model.waitFor(({ prompt, step }) => prompt === 'paint' && step === 1)
    expect(JSON.parse(answered.toolResults[0])).toEqual({ answers: [{ id: 'colour', selected: ['Green'] }] })
    expect(model.prompts).toEqual(['paint', '3'])

    const several = { ...COLOUR, id: 'several', question: 'Which ones?', multi_select: true }
    model.on('survey', ask(several, COLOUR, { id: 'why', question: 'Why?' }), 'thanks')
    expect(await exchange(phone, 'survey')).toContain('one or more numbers')
    await answerCard(rig, '1、3', 'Which colour?')
    await answerCard(rig, 'red', 'Why?')
    await answerCard(rig, 'It suits the 客厅!', 'thanks')
    expect(answersOf(rig)).toEqual([
      { id: 'several', selected: ['Red', '蓝色'] },
      { id: 'colour', selected: ['Red'] },
      { id: 'why', selected: [], custom: 'It suits the 客厅!' },
    ])

    model.on('dither', ask(COLOUR))
    await exchange(phone, 'dither', '❓')
    await exchange(phone, '/stop', 'Stopped')
    await turnFrom(rig, '2')

    model.on('delegate', call('subagent', { description: 'Pick', prompt: 'pick one' }), 'started')
    model.on('pick one', ask(COLOUR), reportResults)
    model.on('Put the open question into your final result', ask(COLOUR), 'the parent asked')
    await exchange(phone, 'delegate', 'Which colour?')
    await answerCard(rig, '1', 'the parent asked')

    await rig.ask('/preset code')
    const code = `return (await tools.ask_user_question(${JSON.stringify({ questions: [COLOUR] })})).answers[0].selected[0]`
    model.on('program', call('run_code', { code, description: 'Ask' }), reportResults)
    await exchange(phone, 'program', 'Which colour?')
    expect(await answerCard(rig, '3', 'results:')).toContain('蓝色')
  })

  it('stays in plan mode until the plan is approved, and tells the agent of silence', async () => {
    const rig = await startRig()
    const { phone, model } = rig
    const present = (plan) => call('exit_plan_mode', { plan })
    const plans = ['# 搬家\n\n先打包。', '# 搬家\n\n先叫车。', '# 搬家\n\n明天搬。', '# 搬家\n\n后天搬。']
    model.on('做个计划', ...plans.map(present), '开始执行')
    expect(await exchange(phone, '/plan 做个计划', '📋')).toMatch(/先打包。\n\n1\. 同意\n2\. 继续修改/)
    await answerCard(rig, '/no 先叫车吧', '先叫车。')
    await answerCard(rig, '可以', '还没有批准')
    await answerCard(rig, '能改到明天吗？', '明天搬。')
    await answerCard(rig, '2', '后天搬。')
    await answerCard(rig, '1', '开始执行')
    const [planning, , , stillPlanning, approved] = model.requests
    expect(approved.toolResults).toEqual([
      expect.stringMatching(/did not approve.*先叫车吧/),
      expect.stringMatching(/did not approve.*能改到明天吗？/),
      expect.stringMatching(/did not approve/),
      expect.stringMatching(/Plan approved/),
    ])
    const isPlanning = ({ system }) => system.includes('You are in plan mode')
    expect([planning, stillPlanning, approved].map(isPlanning)).toEqual([true, true, false])

    await rig.configure({ promptTimeoutMs: 4000 })
    model.on('问我', ask(COLOUR, { id: 'why', question: 'Why?' }), '我自己定了')
    await exchange(phone, '问我', '我自己定了')
    expect(answersOf(rig).map(({ custom }) => custom)).toEqual(Array(2).fill(expect.stringContaining('No answer came')))
    expect(phone.texts.join()).toContain('没有等到你的回答')
    expect(phone.texts.join()).not.toContain('Why?')

    model.on('再计划', present(plans[0]), '计划在此')
    await exchange(phone, '/plan 再计划', '计划在此')
    expect(model.requests.at(-1)!.toolResults[0]).toContain('No review came')
    expect(isPlanning(model.requests.at(-1)!)).toBe(true)
  })
})
