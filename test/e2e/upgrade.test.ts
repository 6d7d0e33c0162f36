import { expect, it } from 'vitest'
import { endOf, lastRequest, said } from '../support/chat.ts'
import { startRig } from '../support/e2e.ts'
import { restoreOldHome } from '../support/old-home.ts'

const ANN = 'o9Ann@im.wechat'

it('carries on where release 0.1.0 was killed, with its login, conversations, settings and guest', async () => {
  const rig = await startRig({ boot: false, login: false, config: { language: 'en' } })
  const { model, phone, wechat } = rig
  const ann = wechat.phoneOf(ANN)
  restoreOldHome(rig)
  const received = rig.journal().filter(({ state }) => state === 'received')
  const idOf = (text) => received.find((line) => line.text === text).id
  // The stored cursor is past these, so they run only if it is lost.
  for (const { from } of received) wechat.phoneOf(from).say('Fetched before the kill')
  model.on('cut off', 'Here is the report.')
  await rig.start()

  await phone.waitFor('echo: This one waits')
  expect(said(rig)).toEqual(['明天晴，18 度。', 'Here is the report.', 'echo: This one waits'])
  expect(model.prompts).toEqual([expect.stringContaining('cut off'), 'This one waits'])
  for (const request of model.requests) {
    expect(request.prompts.slice(0, 3)).toEqual(['我叫小林', 'What is the weather?', 'Write the report'])
    expect(request.model).toBe('deepseek-v4-pro')
    expect(request.system).toContain('Answer briefly.')
  }
  expect((await endOf(rig, idOf('Write the report'))).state).toBe('replied')

  ann.say('Who am I?')
  await ann.waitFor('echo: Who am I?')
  expect(ann.texts).toEqual(['echo: Who am I?'])
  expect(lastRequest(rig).prompts).toEqual(['I am Ann', 'Who am I?'])
  expect(lastRequest(rig).system).not.toContain('Answer briefly.')
  expect(rig.log()).not.toMatch(/ERROR|journal has a gap|torn/)
})
