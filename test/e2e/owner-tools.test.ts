import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { allSent } from '../support/chat.ts'
import { call, gate, scratch, startRig } from '../support/e2e.ts'
import { panelOf } from '../support/panel.ts'
import { exchange, reportResults, turnAtDesktop, turnFrom } from '../support/remote.ts'

const notify = (message, files?) => call('wechat_notify', { message, files })
const bridge = (action) => call('wechat_bridge', { action })

let turns = 0

/** Has a desktop agent make the calls, and gives their results. */
async function atDesktop(rig, session, ...calls) {
  const prompt = `task ${++turns}.`
  rig.model.on(prompt, ...calls)
  return (await turnAtDesktop(rig, session, prompt)).toolResults
}

function deliverable(cwd, name, content) {
  mkdirSync(join(cwd, 'deliverables'), { recursive: true })
  writeFileSync(join(cwd, 'deliverables', name), content)
}

/** Makes all that the journal holds older, as if DSH had been off for that long. */
function letTimePass(rig, ms) {
  for (const path of globSync(join(rig.dataDir, 'queue-*.jsonl'))) {
    const earlier = (_, at) => `"at":"${new Date(Date.parse(at) - ms).toISOString()}"`
    writeFileSync(path, readFileSync(path, 'utf8').replace(/"at":"([^"]+)"/g, earlier))
  }
}

describe.concurrent('wechat_notify', () => {
  it('reaches the owner from the desktop, with deliverables only, and says truly what became of it', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const { phone, wechat } = rig
    const cwd = scratch()
    const session = await rig.dsh.gui.createSession({ cwd })
    const run = (...calls) => atDesktop(rig, session, ...calls)
    expect(await run(notify('too early'), notify(' '), call('wechat_notify', { message: 'x', files: 'a' }))).toEqual([
      expect.stringContaining('held: the owner has not written'),
      expect.stringContaining('Not sent'),
      expect.stringContaining('Not sent'),
    ])
    await exchange(phone, '/next', 'too early')

    deliverable(cwd, '报告.txt', 'the figures')
    writeFileSync(join(cwd, 'secret.txt'), 'not for sending')
    const [result] = await run(notify('Build done', ['报告.txt', '../secret.txt', join(cwd, 'secret.txt')]))
    expect(result).toMatch(/^The message: sent\.\n报告\.txt: sent\.\n.*secret\.txt was not sent/)
    expect(phone.bubbles.slice(1).map(({ text, bytes }) => text ?? String(bytes))).toEqual([
      'Build done',
      'the figures',
    ])

    wechat.switches.refuseSends = true
    expect(await run(notify('after a day'))).toEqual([expect.stringContaining('held: WeChat refuses')])
    wechat.switches.refuseSends = false
    await exchange(phone, '/next', 'after a day')

    const results = await run(...[4, 5, 6, 7, 8].map((number) => notify(`news ${number}`)))
    expect(results.map((text) => /: (sent|held: the limit)/.exec(text)?.[1])).toEqual([
      ...Array(3).fill('sent'),
      ...Array(2).fill('held: the limit'),
    ])
    await rig.kill()
    await rig.start()
    await turnFrom(rig, 'answers still pass')
    expect(phone.texts.join()).not.toContain('news 7')
    await rig.stop()
    letTimePass(rig, 61 * 60_000)
    await rig.start()
    await phone.waitFor('news 8')
    expect(phone.texts.join().match(/news \d/g)).toEqual(['news 4', 'news 5', 'news 6', 'news 7', 'news 8'])
  })

  it('sends fifty a day at most, and the rest a day later', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const { phone } = rig
    const shown = () => phone.texts.join().match(/news \d+/g) ?? []
    /** Lets the time pass with the bridge off. The answer to a new message goes after all the notifications that are due. */
    async function after(minutes) {
      await panelOf(rig).call({ action: 'stop' })
      letTimePass(rig, minutes * 60_000)
      await panelOf(rig).call({ action: 'start' })
      await turnFrom(rig, `anything after ${shown().length}, ${minutes} minutes on?`)
      await allSent(rig)
      return shown().length
    }
    await turnFrom(rig, 'hello')
    const news = Array.from({ length: 52 }, (_, index) => `news ${index}`)
    await atDesktop(rig, await rig.dsh.gui.createSession(), { calls: news.flatMap((text) => notify(text).calls) })

    const counts = [shown().length]
    for (let hour = 0; hour < 8; hour++) counts.push(await after(61))
    expect(counts).toEqual([6, 12, 18, 24, 30, 36, 42, 48, 50])
    expect(await after(16 * 60)).toBe(52)
    expect(shown()).toEqual(news)
  })

  it('works inside a WeChat turn, and a slow upload does not hold up /stop', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const { model, phone, wechat } = rig
    model.on('work', notify('half way'), reportResults)
    await exchange(phone, 'work', 'results:')
    expect(phone.texts).toEqual(['half way', 'results: The message: sent.'])

    deliverable(rig.workspace, 'film.bin', 'frames')
    wechat.switches.stall = { upload: 'headers' }
    model.on('send the film', notify('on its way', ['film.bin']))
    await exchange(phone, 'send the film', 'on its way')
    await exchange(phone, '/stop', 'Stopped')
    expect((await turnFrom(rig, 'still here')).prompts).toEqual(['work', 'send the film', 'still here'])
  })
})

describe.concurrent('wechat_bridge', () => {
  it('reports, stops and starts from the desktop, and keeps the answer of a WeChat turn that calls it', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const { model, phone, wechat } = rig
    const session = await rig.dsh.gui.createSession()
    const run = (...calls) => atDesktop(rig, session, ...calls)
    const count = (event) => rig.log().split(event).length - 1
    await turnFrom(rig, 'private words')
    const [status, logs, wrong] = await run(bridge('status'), bridge('logs'), bridge('explode'))
    expect(status).toMatch(/is running.*Connection: good/s)
    expect(logs).toContain('bridge running')
    expect([logs.includes('private words'), logs.includes(wechat.account.token)]).toEqual([false, false])
    expect(wrong).toContain('status, logs, start, stop, restart')

    expect(await run(bridge('stop'), notify('hello?'))).toEqual([
      'The WeChat bridge is stopped.',
      expect.stringContaining('Not sent. The WeChat bridge is stopped.'),
    ])
    phone.say('while it was off')
    expect(await run(bridge('start'), bridge('restart'))).toEqual(Array(2).fill('The WeChat bridge is running.'))
    await phone.waitFor('echo: while it was off')

    await rig.until(() => count('bridge running') === 3)
    for (const actions of [['restart'], ['stop', 'start']]) {
      const starts = count('bridge running')
      const name = actions.join(' and ')
      model.on(`please ${name}`, ...actions.map(bridge), `I did ${name}`)
      phone.say(`please ${name}`)
      await turnFrom(rig, `behind ${name}`)
      await rig.until(() => count('bridge running') > starts)
      expect(phone.texts.join().split(`I did ${name}`)).toHaveLength(2)
    }

    const stops = count('bridge stopped')
    const answering = gate()
    model.on('switch off', bridge('status'), bridge('stop'), { text: 'goodbye', before: answering })
    phone.say('switch off')
    const { toolResults } = await model.waitFor(({ prompt, step }) => prompt === 'switch off' && step === 2)
    expect(toolResults[1]).toContain('will stop once your answer')
    answering.open()
    await rig.until(() => count('bridge stopped') > stops)
    expect(phone.texts.at(-1)).toBe('goodbye')
    expect(new Set(model.prompts).size).toBe(model.prompts.length)
  })
})
