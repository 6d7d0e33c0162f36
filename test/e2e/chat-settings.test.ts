import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { bash, call, gate, startRig } from '../support/e2e.ts'
import { panelOf } from '../support/panel.ts'
import { exchange, turnFrom } from '../support/remote.ts'

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='

describe.concurrent('settings from the chat', () => {
  it('shows each one, refuses what does not exist, and applies a change to the next turn and after a restart', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const { model } = rig
    await turnFrom(rig, 'first')
    expect(await rig.ask('/model')).toMatch(/^Model: deepseek-v4-flash\n\nChoices:\n1\. .*flash\n2\. deepseek-v4-pro/)
    expect(await rig.ask('/preset')).toMatch(/^Preset: standard\n\nChoices:.*\. code/s)
    expect(await rig.ask('/cwd')).toContain(`Directory: ${rig.workspace}`)
    expect(await rig.ask('/prompt')).toContain('no standing instructions')
    writeFileSync(join(rig.workspace, 'a-file'), '')
    for (const wrong of ['/model gpt-9', '/model 40', '/preset turbo', '/cwd nowhere', '/cwd a-file']) {
      expect(await rig.ask(wrong)).toContain('nothing has changed')
    }

    expect(await rig.ask('/model ２')).toBe('Model is now deepseek-v4-pro.')
    await rig.ask('/prompt Answer in {{verse}}, 用中文')
    const second = await turnFrom(rig, 'second')
    expect(second).toMatchObject({ model: 'deepseek-v4-pro', prompts: ['first', 'second'] })
    expect(second.system).toContain('Answer in {{verse}}, 用中文')

    const folder = join(rig.home, 'user', '我的 项目')
    mkdirSync(folder)
    expect(await rig.ask('/cwd “$HOME／我的 项目”。')).toBe(
      `Directory is now ${folder}.\nThat needs a new conversation, so one has begun.`,
    )
    model.on('third', bash('touch here'))
    expect((await turnFrom(rig, 'third')).prompts).toEqual(['third'])
    expect(existsSync(join(folder, 'here'))).toBe(true)
    expect(await rig.ask('/preset standard')).toBe('Preset is now standard.')
    expect(await rig.ask('/preset CODE')).toContain('needs a new conversation')
    expect(await turnFrom(rig, 'fourth')).toMatchObject({ tools: ['run_code'], prompts: ['fourth'] })

    await rig.restart()
    const resumed = await turnFrom(rig, 'fifth')
    await rig.ask('/new')
    for (const request of [resumed, await turnFrom(rig, 'sixth')]) {
      expect(request).toMatchObject({ model: 'deepseek-v4-pro', tools: ['run_code'] })
      expect(request.system).toContain('Answer in {{verse}}')
      expect(JSON.stringify(request.messages)).toContain('我的 项目')
    }
    expect(resumed.prompts).toEqual(['fourth', 'fifth'])
    expect(await rig.ask('/prompt')).toContain('Answer in {{verse}}')
    await rig.ask('/prompt Clear。')
    expect((await turnFrom(rig, 'seventh')).system).not.toContain('verse')
  })

  it('leaves a conversation that holds a picture when the new model reads none', async () => {
    const models = [{ id: 'seeing', inputModalities: ['text', 'image'] }, { id: 'blind' }]
    const rig = await startRig({ config: { model: 'seeing' }, patches: [{ id: 'llm-deepseek', config: { models } }] })
    await turnFrom(rig, '你好')
    writeFileSync(join(rig.workspace, 'dot.png'), Buffer.from(PIXEL, 'base64'))
    rig.model.on('看图', call('read_image', { file_path: 'dot.png' }))
    expect((await turnFrom(rig, '看图')).images).toHaveLength(1)
    const old = rig.phone.bubbles.at(-1)
    expect(await rig.ask('/model blind')).toContain('新对话')
    expect(await turnFrom(rig, '继续')).toMatchObject({ model: 'blind', prompts: ['继续'] })

    // What still goes to the old conversation keeps its model, also after a restart.
    await rig.restart()
    rig.phone.say('这张图呢', { quote: old })
    await rig.phone.waitFor(/echo.*这张图呢/s)
    expect(rig.model.requests.at(-1)).toMatchObject({ model: 'seeing', images: [expect.anything()] })

    // A change in the panel takes effect with the next message.
    await rig.ask('/model seeing')
    rig.model.on('再看', call('read_image', { file_path: 'dot.png' }))
    await turnFrom(rig, '再看')
    expect((await turnFrom(rig, '还在')).prompts).toEqual(['继续', '再看', '还在'])
    await panelOf(rig).call({ action: 'set', key: 'model', value: 'deepseek-official/blind', language: 'zh' })
    expect(await turnFrom(rig, '再来')).toMatchObject({ model: 'blind', prompts: ['再来'] })
    expect((await turnFrom(rig, '然后')).prompts).toEqual(['再来', '然后'])
    expect(rig.phone.texts.filter((text) => text.includes('看不了原来对话里的图片'))).toHaveLength(1)
  })
})

it.concurrent('withdraws the very message that /queue listed under a number', async () => {
  const rig = await startRig({ config: { language: 'en' } })
  const { model, phone } = rig
  const [first, second] = [gate(), gate()]
  model.on('running', { before: first })
  model.on('apples', { before: second })
  expect(await rig.ask('/queue')).toBe('Nothing is waiting.')
  for (const text of ['running', 'apples', 'pears', 'plums']) phone.say(text)
  await model.waitFor('running')
  expect(await rig.ask('/cancel 1')).toContain('Send /queue')
  expect(await rig.ask('/队列')).toContain('Waiting:\n1. “apples”\n2. “pears”\n3. “plums”\n')

  first.open()
  await Promise.all([model.waitFor('apples'), phone.waitFor('echo: running')])
  expect(await rig.ask('/cancel 1')).toContain('no longer waiting')
  expect(await rig.ask('/cancel２')).toBe('Withdrew “pears”.')
  expect(await rig.ask('/cancel 2')).toContain('no longer waiting')
  second.open()
  await phone.waitFor('echo: plums')
  expect(model.prompts).toEqual(['running', 'apples', 'plums'])

  const help = await exchange(phone, '/help')
  expect([help.includes('/stop'), help.includes('/help'), help.includes('/compact')]).toEqual([true, true, true])
})
