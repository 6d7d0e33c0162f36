import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { WORDING } from '../../lib/text/wording/index.ts'
import { allSent } from '../support/chat.ts'
import { gate, type Rig, startRig } from '../support/e2e.ts'

const WORDS = WORDING.zh.outbox
const rows = (mark: string, count: number) => Array.from({ length: count }, (_, i) => `${mark}第${i}行。`).join('\n\n')
const fileOnPhone = (rig: Rig, name: string) => rig.until(() => rig.phone.bubbles.find((each) => each.name === name))

describe.concurrent('answers that do not simply arrive', () => {
  it('sends a long one as a file through 500s and a kill, and resends a blocked one with its file', async () => {
    const rig = await startRig()
    const { phone, model, wechat } = rig

    const mend = wechat.intercept('upload', () => ({ status: 500, headers: { 'x-error-code': '-5104001' } }))
    model.on('年报', rows('年报', 4000))
    const opening = await rig.ask('年报')
    expect(opening).toContain('年报第0行')
    expect(opening).toContain(WORDS.fullTextFollows)
    await rig.until(() => rig.log().includes('-5104001'))
    expect(await rig.ask('在吗')).toBe('echo: 在吗')
    await rig.kill()
    mend()
    await rig.start()
    expect(String((await fileOnPhone(rig, WORDS.fullTextName)).bytes)).toBe(`\uFEFF${rows('年报', 4000)}`)
    expect(phone.texts).toHaveLength(2)

    mkdirSync(join(rig.workspace, 'deliverables'), { recursive: true })
    writeFileSync(join(rig.workspace, 'deliverables/账单.csv'), '1,2')
    model.on('账单', '见 deliverables/账单.csv')
    wechat.switches.silentBlock = true
    phone.say('账单')
    await rig.until(() => rig.journal().filter(({ outcome }) => outcome === 'unconfirmed').length === 2)
    wechat.switches.silentBlock = false
    phone.say('人呢')
    await phone.waitFor(WORDS.offerResend(1))
    phone.say('/补发')
    expect(String((await fileOnPhone(rig, '账单.csv')).bytes)).toBe('1,2')
    expect(phone.texts.slice(2)).toEqual(['echo: 人呢', WORDS.offerResend(1), expect.stringContaining('账单.csv')])
    await allSent(rig)
    expect(await rig.ask('/resend')).toBe(WORDS.nothingToResend)
    expect(model.prompts).toEqual(['年报', '在吗', '账单', '人呢'])
  })

  it('continues only the one that was stopped last', async () => {
    const rig = await startRig()
    const { phone, model, wechat } = rig
    const stops = () => rig.journal().filter(({ type }) => type === 'set-aside').length

    for (const [index, mark] of ['甲', '乙'].entries()) {
      const [seen, sends] = [phone.texts.length, wechat.requestsTo('sendmessage').length]
      const stopped = gate()
      const remove = wechat.intercept('sendmessage', () => stopped.then(() => undefined))
      model.on(mark, rows(mark, 600))
      phone.say(mark)
      await rig.until(() => wechat.requestsTo('sendmessage').length > sends)
      phone.say('/stop')
      await rig.until(() => stops() > index)
      stopped.open()
      remove()
      await phone.waitFor(WORDS.setAside, { after: seen })
    }
    phone.say('/next')
    await phone.waitFor('乙第599行')
    expect(await rig.ask('/next')).toBe(WORDS.nothingHeld)
    expect(phone.texts.join().match(/乙第/g)).toHaveLength(600)
    expect(phone.texts.filter((text) => text.includes('甲第'))).toHaveLength(1)
  })
})
