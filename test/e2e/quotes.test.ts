import { readFileSync, rmSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { gate, startRig } from '../support/e2e.ts'
import { askedFor, dataUrl, PATIENT, pathsIn, place, png, reached, SEEING_MODEL } from '../support/media.ts'

const GUEST = 'guest@im.wechat'
const UNAVAILABLE = '[The user quotes an earlier message, which is unavailable]'
const quoting = (quoted: string) => `[The user quotes this earlier message]\n> ${quoted}\n\n`

describe.concurrent('a quote', () => {
  it('reaches the agent in each of its shapes, after a restart, and never from another chat', async () => {
    const rig = await startRig({ config: { allowFrom: [GUEST] } })
    const { phone } = rig
    const guest = rig.wechat.phoneOf(GUEST)
    const ask = async (quote, from = phone) => (await askedFor(rig, from.say('why?', { quote }))).prompt
    rig.model.on(/./, 'Because.')
    rig.model.on(/^天气/, '明天有雨，后天有雨，周末放晴。')
    const question = phone.say('天气怎么样')
    await askedFor(rig, question)
    const answer = phone.bubbles[0]
    await rig.restart()

    for (const shape of ['svr_id', 'msg_id', 'inline']) {
      expect(await ask({ id: answer.messageId, shape })).toBe(`${quoting(answer.text!)}why?`)
      expect(await ask({ id: question, shape })).toBe(`${quoting('天气怎么样')}why?`)
      expect(await ask({ id: answer.messageId, shape, part: '后天有雨' })).toBe(`${quoting('后天有雨')}why?`)
    }
    const spoken = await askedFor(rig, phone.sendVoice({ transcript: '为什么' }, { quote: answer }))
    expect(spoken.prompt).toContain(`${quoting(answer.text!)}[Spoken`)

    expect(await ask('7000000000000000001')).toBe(`${UNAVAILABLE}\nwhy?`)
    const itself = phone.say('me?', { id: '7000000000000000002', quote: '7000000000000000002' })
    expect((await askedFor(rig, itself)).prompt).toBe(`${UNAVAILABLE}\nme?`)

    expect(await ask(question, guest)).toBe(`${UNAVAILABLE}\nwhy?`)
    expect(await ask(answer.messageId, guest)).toBe(`${UNAVAILABLE}\nwhy?`)
    const thinking = gate()
    rig.model.on('a secret', { before: thinking })
    const unfinished = phone.say('a secret')
    await rig.model.waitFor('a secret')
    expect(await ask(unfinished, guest)).toBe(`${UNAVAILABLE}\nwhy?`)
    thinking.open()
  })

  it('brings the quoted attachment along, and says so if that has gone', async () => {
    const rig = await startRig({ config: PATIENT, patches: [SEEING_MODEL] })
    const { phone, wechat } = rig
    const ask = (quote) => askedFor(rig, phone.say('what is this?', { quote }))
    rig.model.on(/./, 'A square.')

    const slow = gate()
    const photo = phone.sendImage(png(1), { hold: slow })
    const early = phone.say('what is this?', { quote: photo })
    await reached(rig, early, 'received')
    slow.open()
    const [path, quotedPath] = pathsIn((await askedFor(rig, early)).prompt)
    expect(quotedPath).toBe(path)

    for (const shape of ['svr_id', 'inline']) {
      const { prompt, images } = await ask({ id: photo, shape })
      expect(readFileSync(pathsIn(prompt)[0])).toEqual(png(1))
      expect(images).toEqual([dataUrl(png(1))])
    }

    rmSync(path)
    expect(pathsIn((await ask(photo)).prompt)).toEqual([path])
    expect(readFileSync(path)).toEqual(png(1))
    rmSync(path)
    wechat.intercept('download', () => ({ status: 404 }))
    expect((await ask(photo)).prompt).toMatch(/^> \[Attachment \(image\) not received.*moved or deleted/m)

    const chart = place(rig, 'deliverables/chart.png', png(2))
    rig.model.on('draw', 'Here is chart.png')
    phone.say('draw')
    const bubble = await phone.waitFor(({ kind }) => kind === 'image')
    await rig.until(() => rig.journal().some(({ messageId }) => messageId === bubble.messageId))
    const ours = await ask(bubble)
    expect([pathsIn(ours.prompt), ours.images]).toEqual([[chart], [dataUrl(png(2))]])
    rmSync(chart)
    expect((await ask(bubble)).prompt).toMatch(/not received: "chart.png".*moved or deleted/)
  })
})
