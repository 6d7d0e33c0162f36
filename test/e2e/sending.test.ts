import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { WORDING } from '../../lib/text/wording/index.ts'
import { allSent } from '../support/chat.ts'
import { bash, gate, type Rig, scratch, startRig } from '../support/e2e.ts'

const PROBE = new URL('../support/outbox-probe.mjs', import.meta.url)
const RULE = '\n\n———\n\n'
const NOTE = `\n\n${WORDING.zh.outbox.budgetSpent}`

const numbers = (count: number) => Array.from({ length: count }, (_, i) => i + 1)
const outcomes = (rig: Rig) => rig.journal().flatMap(({ type, outcome }) => (type === 'sent' ? outcome : []))
const replied = (rig: Rig, id: string) => rig.until(() => rig.states(id).includes('replied'))
/** The answers on the phone from a bubble on, whether or not they share bubbles. */
const answers = (rig: Rig, from = 0) => rig.phone.texts.slice(from).flatMap((text) => text.split(RULE))

describe.concurrent('sending', () => {
  it('answers twenty messages at once in twenty turns, in order and within ten sends', async () => {
    const path = join(scratch(), 'probe.jsonl')
    const rig = await startRig({ plugins: [{ path: PROBE, config: { path } }] })
    const { phone, model } = rig
    const noted = (key: string) =>
      readFileSync(path, 'utf8')
        .split('\n')
        .flatMap((line) => (line && key in JSON.parse(line) ? [JSON.parse(line)[key]] : []))

    // A text on an idle lane waits for two fsyncs. Nothing waits for those of `running` and `sent`.
    await rig.ask('open the conversation')
    await rig.until(() => noted('synced').flat().includes('sent'))
    const before = noted('synced').length
    model.on('idle', () => rig.until(() => noted('synced').slice(before).flat().includes('running')).then(() => 'ok'))
    await rig.ask('on an idle lane')
    await rig.until(() => noted('synced').slice(before).flat().includes('sent'))
    expect(noted('synced').slice(before)).toEqual([
      ['received', 'queued', 'delivered'],
      ['running'],
      ['replied', 'bubble'],
      ['sent'],
    ])

    // Turns slower than the pace: each answer has a bubble of its own, until the budget is spent.
    const slow = numbers(20).map((i) => `slow ${i}`)
    model.on('slow', async ({ prompt }) => {
      await rig.until(() => phone.texts.length - 2 >= Math.min(slow.indexOf(prompt), 10))
    })
    await replied(rig, slow.map((text) => phone.say(text)).at(-1)!)
    const echoes = slow.map((text) => `echo: ${text}`)
    expect(phone.texts.slice(2)).toEqual([...echoes.slice(0, 9), echoes[9] + NOTE])
    expect(await rig.ask('/next')).toBe(echoes.slice(10).join(RULE))

    // Turns quicker than the pace: answers share bubbles.
    await rig.configure({ sendIntervalMs: 1500 })
    const quick = numbers(20).map((i) => `quick ${i}`)
    const allDone = gate()
    const release = rig.wechat.intercept('sendmessage', () => allDone.then(() => undefined))
    await replied(rig, quick.map((text) => phone.say(text)).at(-1)!)
    allDone.open()
    release()
    await phone.waitFor('quick 20')
    expect(answers(rig, 13)).toEqual(quick.map((text) => `echo: ${text}`))
    expect(phone.texts.length - 13).toBeLessThanOrEqual(2)

    expect(model.prompts.slice(2)).toEqual([...slow, ...quick])
    expect(noted('inInbox').length).toBeGreaterThanOrEqual(42)
    expect(Math.max(...noted('inInbox'))).toBe(1)
    expect(outcomes(rig)).not.toContain('refused')
  })

  it('gets every word of a long answer there, in order and once, and no narration', async () => {
    const rig = await startRig()
    const { phone, model } = rig

    model.on('busy', ...numbers(12).map((i) => bash(`echo ${i}`, {}, `Step ${i}`)), 'All done')
    expect(await rig.ask('busy')).toBe('All done')

    const code = numbers(120).map((i) => `print("第${i}行 👨‍👩‍👧")`)
    const mixed = `${'说明😀'.repeat(760)}\n\n\`\`\`python\n${code.join('\n')}\n\`\`\`\n\n${'结尾👍🏽'.repeat(330)}`
    expect(mixed.length).toBeGreaterThan(7400)
    model.on('mixed', `${mixed}完`)
    phone.say('mixed')
    await phone.waitFor('完')
    const pieces = phone.texts.slice(1)
    const bare = (text: string) => text.replace(/```(python)?|\s/g, '')
    expect(pieces).toHaveLength(4)
    expect(bare(pieces.join(''))).toBe(`${bare(mixed)}完`)
    for (const piece of pieces) {
      expect(piece.split('```').length % 2, 'fences are balanced').toBe(1)
      expect(piece.isWellFormed() && !/^(\u200d|\p{Emoji_Modifier})|\u200d$/u.test(piece)).toBe(true)
    }

    const words = numbers(6000).map((i) => `w${String(i).padStart(6, '0')}`)
    await allSent(rig)
    // With no upload to be had, it goes as bubbles.
    rig.wechat.switches.uploadRefused = true
    model.on('essay', `${words.join(' ')}.`)
    phone.say('essay')
    await phone.waitFor(NOTE)
    expect(phone.texts).toHaveLength(15)
    await allSent(rig)
    await rig.restart()
    phone.say('/next')
    await phone.waitFor(NOTE, { after: 15 })
    expect(phone.texts).toHaveLength(25)
    phone.say('thanks')
    await phone.waitFor('echo: thanks')
    expect(phone.texts.join(' ').match(/w\d{6}/g)).toEqual(words)
    expect(Math.max(...phone.texts.map((text) => text.length))).toBeLessThanOrEqual(2000)
    expect(outcomes(rig)).not.toContain('refused')
    expect(model.prompts).toEqual(['busy', 'mixed', 'essay', 'thanks'])
  })

  it('keeps answers while sends fail or the window is closed, with and without a restart', async () => {
    const rig = await startRig({ config: { language: 'en' }, wechat: { refusedIdStaysRefused: true } })
    const { phone, model, wechat } = rig
    const sends = () => wechat.requestsTo('sendmessage')

    let mend = wechat.intercept('sendmessage', () => ({ status: 502 }))
    phone.say('one')
    await replied(rig, phone.say('two'))
    await rig.until(() => sends().length > 0)
    mend()
    await phone.waitFor('two')

    // The bubble reaches the phone and its receipt is lost, and then DSH dies.
    wechat.switches.sendAnswer = 'drop'
    phone.say('three')
    await phone.waitFor('three')
    mend = wechat.intercept('sendmessage', () => ({ drop: true }))
    await replied(rig, phone.say('four'))
    await rig.kill()
    mend()
    wechat.switches.sendAnswer = 'id'
    await rig.start()
    await phone.waitFor('four')

    model.on('report', () => void wechat.advanceClock(25 * 3_600_000))
    const ids = [phone.say('report'), phone.say('behind it')]
    await replied(rig, ids[1])
    await rig.until(() => outcomes(rig).includes('refused'))
    await rig.restart()
    expect(phone.texts.join()).not.toContain('report')
    phone.say('/status')
    await phone.waitFor('Connection: good')
    await phone.waitFor('behind it')
    await rig.ask('hi')

    const said = ['one', 'two', 'three', 'four', 'report', 'behind it', 'hi']
    expect(answers(rig).filter((text) => !text.includes('Connection'))).toEqual(said.map((text) => `echo: ${text}`))
    expect(model.prompts).toEqual(said)
    expect(outcomes(rig).filter((outcome) => outcome !== 'accepted')).toEqual(['refused'])
  })

  it('records no send as confirmed that was not, and does not resend into a silent block', async () => {
    const rig = await startRig({ config: { language: 'en' } })
    const { phone, model, wechat } = rig
    await rig.ask('hello')

    wechat.switches.silentBlock = true
    phone.say('blocked')
    await rig.until(() => rig.log().includes('WARN  send unconfirmed'))
    wechat.switches.silentBlock = false
    const status = await rig.ask('/status')
    expect(status).toContain(WORDING.en.outbox.offerResend(1))
    expect(status).not.toContain('scan')
    await rig.until(() => phone.texts.length === 3)
    expect(wechat.requestsTo('sendmessage')).toHaveLength(4)
    expect(rig.journal().filter(({ text }) => text === 'echo: blocked')).toHaveLength(1)

    mkdirSync(join(rig.workspace, 'deliverables'), { recursive: true })
    writeFileSync(join(rig.workspace, 'deliverables/a.txt'), 'content')
    model.on('file', 'See deliverables/a.txt')
    const cases = [
      [{ json: { ret: -2 } }, /send refused .*code=RET_-2/, ['refused', 'accepted']],
      [{ json: {} }, /send unconfirmed/, ['unconfirmed']],
      [{ body: '' }, /send outcome unknown/, ['accepted']],
      [{ body: '<html>Bad gateway</html>' }, /send outcome unknown/, ['accepted']],
      [{ json: { errcode: -14 } }, /send outcome unknown .*code=logged-out/, ['accepted']],
    ] as const
    const isFile = (item) => item.type === 4
    const isText = (item) => item.text_item?.text.includes('echo: text')
    for (const [reply, logged, expected] of cases) {
      for (const [prompt, isMeant] of [['text', isText] as const, ['file', isFile] as const]) {
        const [logSeen, linesSeen] = [rig.log().length, rig.journal().length]
        const remove = wechat.intercept('sendmessage', ({ body }) => {
          return isMeant(body.msg.item_list[0]) ? (remove(), reply) : undefined
        })
        const id = phone.say(prompt)
        const recorded = () => {
          const lines = rig.journal().slice(linesSeen)
          const { key } = lines.find((line) => line.id === id && line.out).out.at(-1)
          return lines.flatMap(({ outcome, parts }) =>
            outcome && parts.some((part) => part.key === key) ? outcome : [],
          )
        }
        await rig.until(() => logged.test(rig.log().slice(logSeen)))
        if (expected.at(-1) === 'accepted') phone.say('/next')
        await rig.until(() => recorded().length === expected.length)
        expect(recorded()).toEqual(expected)
      }
    }
    // All but the unconfirmed pair were sent again, and arrived once.
    expect(answers(rig).filter((text) => text === 'echo: text')).toHaveLength(4)
    expect(phone.bubbles.filter(({ name }) => name === 'a.txt')).toHaveLength(4)
  })
})
