import { describe, expect, it } from 'vitest'
import { allSent, begin, CHAT_PLUGIN, endOf, exchange, lastRequest, logged, said } from '../support/chat.ts'
import { gate, hang, hangMidStream, httpError, startRig } from '../support/e2e.ts'

describe.concurrent('commands', () => {
  it('shows and stops a stuck turn, before the model’s first byte and mid-stream, as people type it', async () => {
    const rig = await startRig()
    rig.model.on('不出声', hang())
    rig.model.on('说一半', hangMidStream('这半句不该发出'))
    const typed = [
      ['不出声', '／status', '正在思考', '／stop'],
      ['说一半', '/状态。', '正在写回答', '/STOP'],
      ['不出声', ' /Status ', '正在思考', '/ stop'],
      ['说一半', '/ 状态', '正在写回答', ' /stop。 '],
    ] as const
    for (const [prompt, status, step, stop] of typed) {
      const { id, request } = await begin(rig, prompt)
      const next = rig.phone.say('下一条')
      const shown = await rig.until(async () => ((await rig.ask(status)).includes(step) ? said(rig).at(-1) : undefined))
      expect(shown).toMatch(
        new RegExp(
          `^▶️ 「${prompt}」已用 \\d+ 秒，${step}\n排队：1 条\n连接：正常\n对话：.*\n模型：.*\n文件夹：.*\n权限：`,
        ),
      )

      const after = rig.phone.bubbles.length
      expect(await rig.ask(stop)).toContain(`⏹ 已停止「${prompt}」。\n还有 1 条在排队。`)
      await rig.phone.waitFor('echo: 下一条', { after })
      expect(await endOf(rig, id)).toMatchObject({ state: 'stopped', reason: 'user' })
      expect((await endOf(rig, next)).state).toBe('replied')
      await rig.until(() => request.aborted)
    }
    expect(rig.phone.texts.join()).not.toContain('这半句')
    expect(new Set(rig.model.requests.map(({ sessionId }) => sessionId)).size).toBe(1)
    expect(await rig.ask('/status')).toMatch(/^✅ 空闲\n/)
    expect(await rig.ask('/stop')).toBe('现在没有正在处理的任务。')

    const help = await rig.ask('/帮助')
    expect(help).toMatch(/^直接发消息.*\n\/停止 \/stop：.*\n\/帮助 \/help：.*DSH 的命令：\/压缩 \/compact、/s)
    expect(await rig.ask('好')).toBe('echo: 好')
    expect(rig.phone.texts.at(-2)).toBe(help)
  })

  it('stops everything, withdraws what waits, and sets the rest of an answer aside', async () => {
    const rig = await startRig({ config: { language: 'en', bubbleChars: 200, sendBudget: 2, mergeWindowMs: 60_000 } })
    rig.model.on('stuck', hang())
    const ids = [(await begin(rig, 'stuck')).id, rig.phone.say('two'), rig.phone.say('three')]
    expect(await rig.ask('／Stop　ALL')).toBe('⏹ Stopped everything: 3 messages.')
    for (const id of ids) expect((await endOf(rig, id)).state).toBe('stopped')

    await allSent(rig)
    rig.phone.sendFile('a.txt', 'waits for its caption')
    expect(await rig.ask('/stop')).toBe('Withdrew your attachment.')
    expect(rig.model.prompts).toEqual(['stuck'])

    await allSent(rig)
    rig.model.on('essay', `${'word '.repeat(80)}THE END`)
    rig.phone.say('essay')
    await rig.phone.waitFor('send limit')
    await allSent(rig)
    expect(await rig.ask('/stop')).toBe('⏹ The rest is set aside. Send /next if you want it.')
    await allSent(rig)
    expect(await rig.ask('/status')).toContain('Set aside: 1')
    await allSent(rig)
    expect(rig.phone.texts.join()).not.toContain('THE END')
    rig.phone.say('/next')
    await rig.phone.waitFor('THE END')
  })

  it('runs DSH’s commands in queue order, and passes paths and unknown words to the agent', async () => {
    const rig = await startRig({ config: { language: 'en' }, plugins: [CHAT_PLUGIN] })
    const help = await rig.ask('/help')
    expect(help).toMatch(/^Just write.*\n\/stop .*\n\/help .*DSH’s own: \/compact \/explode /s)
    expect(help).not.toContain('/export')

    const release = gate()
    rig.model.on('first', { text: 'a long answer '.repeat(100), before: release })
    const first = await begin(rig, 'first')
    const ids = [first.id, ...['／Compact', 'second', '/new', 'third'].map((text) => rig.phone.say(text))]
    expect(await rig.ask('/status')).toContain('Waiting: 4')
    release.open()
    await rig.phone.waitFor('echo: third')
    const ends = rig.journal().filter(({ id, state }) => state === 'replied' && ids.includes(id))
    expect(ends.map(({ id }) => id)).toEqual(ids)
    const asked = rig.model.requests.map(({ compaction, prompt }) => (compaction ? 'summary' : prompt))
    expect(asked).toEqual(['first', 'summary', 'second', 'third'])
    expect(lastRequest(rig).prompts).toEqual(['third'])

    for (const text of ['/Users/me/a.txt 看一下', '/frobnicate this', '/help.txt', 'say /stop {{model}}']) {
      expect(await rig.ask(text)).toBe(`echo: ${text}`)
    }
    expect(await rig.ask('/new and a question')).toContain('nothing was done')
    expect(await rig.ask('/export')).toContain('only works on the computer')
    expect(await rig.ask('/permission everything')).toMatch(/^There is no “everything”, so nothing has changed/)
    const thrown = await exchange(rig, '/explode my private words')
    expect(thrown.text).toContain('cannot handle my private words')
    await logged(rig, new RegExp(`message failed id=${thrown.id}`))
    expect(rig.log()).not.toContain('private')
    expect(await rig.ask('still there')).toBe('echo: still there')
  })
})

describe.concurrent('while a turn runs', () => {
  it('shows typing until it ends in any way, and a failure of that never matters', async () => {
    const rig = await startRig()
    for (const [prompt, reply] of Object.entries({ answer: {}, error: httpError(400), stop: {} })) {
      const release = gate()
      rig.model.on(prompt, { ...reply, before: release })
      const { id } = await begin(rig, prompt)
      await rig.until(() => rig.phone.typing)
      if (prompt === 'stop') rig.phone.say('/stop')
      else release.open()
      await endOf(rig, id)
      await rig.until(() => !rig.phone.typing)
    }

    rig.wechat.intercept('sendtyping', () => ({ status: 500 }))
    rig.model.on('regardless', { before: logged(rig, /typing-failed code=HTTP_500/) })
    rig.phone.say('regardless')
    await rig.phone.waitFor('echo: regardless')
  })

  it('acknowledges only a message that has to wait, and reports progress at doubling intervals', async () => {
    const rig = await startRig({ config: { language: 'en', queueAckText: '收到 {{稍等}}' } })
    const release = gate()
    rig.model.on('slow', { before: release })
    await begin(rig, 'slow')
    expect(await rig.ask('behind it')).toBe('收到 {{稍等}}')
    release.open()
    await rig.phone.waitFor('echo: behind it')
    expect(said(rig)).toEqual(['收到 {{稍等}}', 'echo: slow', 'echo: behind it'])

    await rig.configure({ progressNoticeMs: 1000 })
    const done = gate()
    rig.model.on('long', { text: 'finished', midway: done })
    rig.phone.say('long')
    await rig.phone.waitFor('after 3 s')
    done.open()
    await rig.phone.waitFor('finished')
    expect(said(rig).slice(3)).toEqual([
      expect.stringContaining('Still working after 1 s'),
      '⏳ Still working after 3 s: writing the answer. Send /stop to stop.',
      'finished',
    ])
  })
})
