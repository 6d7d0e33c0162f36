import { execSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { allSent } from '../support/chat.ts'
import { bash, gate, type Rig, startRig } from '../support/e2e.ts'
import { pathsIn, place, png, reached } from '../support/media.ts'
import { panelOf } from '../support/panel.ts'

const REPORT = randomBytes(100_000)
const filesOn = (rig: Rig) => rig.phone.bubbles.filter(({ kind }) => kind !== 'text')
const outboxIsEmpty = (rig: Rig) => rig.until(() => readdirSync(join(rig.dataDir, 'outbox')).length === 0)

/** Has the agent give this answer, and gives all that the phone shows of it. */
async function answerWith(rig: Rig, answer: string) {
  const after = rig.phone.bubbles.length
  const prompt = `request ${after}.`
  rig.model.on(prompt, answer)
  rig.phone.say(prompt)
  await rig.phone.waitFor(() => true, { after })
  await outboxIsEmpty(rig)
  return rig.phone.bubbles.slice(after)
}

describe.concurrent('a file in deliverables/', () => {
  it('follows the answer that mentions it, and nothing else leaves', async () => {
    const rig = await startRig({ config: { maxAttachmentBytes: 200_000 }, wechat: { uploadAddress: 'url' } })
    const { phone, workspace } = rig
    const namesFor = async (answer) => (await answerWith(rig, answer)).slice(1).map(({ name }) => name)

    rig.model.on('写报告', bash('mkdir deliverables && printf 完成 > deliverables/报告.txt'), '请看报告.txt。')
    phone.say('写报告')
    await phone.waitFor(({ kind }) => kind === 'file')
    expect(phone.bubbles).toMatchObject([{ text: '请看报告.txt。' }, { name: '报告.txt', bytes: Buffer.from('完成') }])
    expect(execSync('git init -q && git status --short', { cwd: workspace }).toString()).toBe('')

    place(rig, 'deliverables/chart.png', png(1))
    place(rig, 'deliverables/clip.mp4', REPORT)
    place(rig, 'deliverables/answer.mp3', 'sound')
    expect(await answerWith(rig, 'See chart.png, clip.mp4 and answer.mp3.')).toMatchObject([
      { kind: 'text' },
      { kind: 'image', bytes: png(1) },
      { kind: 'video', bytes: REPORT },
      { kind: 'file', name: 'answer.mp3', bytes: Buffer.from('sound') },
    ])

    const names = [
      'relative.txt',
      'absolute.txt',
      'back.txt',
      'code.txt',
      '年度 总结.pdf',
      'plan (v2) [new].md',
      'data.pdf',
    ]
    for (const name of [...names, 'a.pdf']) place(rig, `deliverables/${name}`, name)
    const mentions = [
      './deliverables/relative.txt',
      join(workspace, 'deliverables', 'absolute.txt'),
      'deliverables\\back.txt',
      '`code.txt`',
      `[总结](deliverables/${encodeURIComponent('年度 总结.pdf')})`,
      '见plan (v2) [new].md，还有data.pdf！',
    ]
    expect(await namesFor(mentions.join('\n'))).toEqual(names)

    const soul = place(rig, 'SOUL.md', 'private')
    symlinkSync(soul, join(workspace, 'deliverables', 'link.md'))
    expect(await namesFor(`SOUL.md, ${soul}, deliverables/../SOUL.md and deliverables/link.md`)).toEqual([])

    const large = place(rig, 'deliverables/large.bin', Buffer.alloc(200_001))
    expect(await answerWith(rig, '见 large.bin')).toMatchObject([{ text: expect.stringContaining(large) }])

    renameSync(join(workspace, 'deliverables'), join(workspace, 'private'))
    symlinkSync(join(workspace, 'private'), join(workspace, 'deliverables'), 'junction')
    expect(await namesFor('deliverables/data.pdf')).toEqual([])
  })

  it('is named with its place if WeChat refuses it, and waits its turn when the sends run out', async () => {
    const rig = await startRig({ config: { language: 'en' }, wechat: { uploadRefused: true } })
    const { phone, wechat } = rig
    const path = place(rig, 'deliverables/report.pdf', REPORT)
    rig.model.on('report', 'It is in report.pdf')
    phone.say('report')
    await phone.waitFor(path)
    expect(phone.texts).toEqual(['It is in report.pdf', expect.stringMatching(/report\.pdf could not be sent/)])

    wechat.switches.uploadRefused = false
    const names = Array.from({ length: 8 }, (_, index) => `page${index}.txt`)
    for (const name of names) place(rig, `deliverables/${name}`, name)
    rig.model.on('pages', `${'word '.repeat(1000)}${names.join(', ')}`)
    await allSent(rig)
    phone.say('pages')
    await rig.until(() => phone.bubbles.length === 2 + 10)
    expect(phone.bubbles.at(-1)!.text).toContain('/next')
    phone.say('/next')
    await phone.waitFor(({ name }) => name === 'page7.txt')
    expect(filesOn(rig).map(({ name }) => name)).toEqual(names)
    expect(wechat.requestsTo('sendmessage')).toHaveLength(phone.bubbles.length)
  })

  it('arrives once, as it was, after a reload and a kill -9 during its upload', async () => {
    const rig = await startRig()
    const { phone, wechat } = rig
    const slow = gate()
    const uploading = (count) => rig.until(() => wechat.requestsTo('upload').length === count)
    wechat.intercept('upload', () => slow)
    place(rig, 'deliverables/report.pdf', REPORT)
    rig.model.on('report', 'It is in report.pdf')
    phone.say('report')
    await uploading(1)
    place(rig, 'deliverables/report.pdf', 'changed since')
    expect(await rig.ask('meanwhile')).toBe('echo: meanwhile')
    await rig.configure({ language: 'en' })
    await uploading(2)
    await rig.kill()
    await rig.start()
    await uploading(3)
    slow.open()

    await outboxIsEmpty(rig)
    expect(phone.texts).toEqual(['It is in report.pdf', 'echo: meanwhile'])
    expect(filesOn(rig)).toMatchObject([{ name: 'report.pdf', bytes: REPORT }])
  })

  it('is not lost to a new login, nor is a video on its way in', async () => {
    const rig = await startRig({ login: false, config: { mergeWindowMs: 0 } })
    const { phone, wechat } = rig
    const panel = panelOf(rig)
    await panel.headline('login-none')
    await panel.logIn()
    const slow = gate()
    wechat.intercept('upload', () => slow)
    place(rig, 'deliverables/report.pdf', REPORT)
    rig.model.on('report', 'It is in report.pdf')
    rig.model.on('(video)', 'A video.')
    phone.say('report')
    await wechat.waitForRequest('upload')
    const video = phone.sendVideo(REPORT, { hold: slow })
    await wechat.waitForRequest('download')

    await panel.call({ action: 'logout' })
    await panel.logIn()
    slow.open()
    await reached(rig, video, 'replied')
    phone.say('/next')
    await Promise.all([outboxIsEmpty(rig), phone.waitFor('A video.')])
    expect(readFileSync(pathsIn(rig.model.prompts[1])[0])).toEqual(REPORT)
    expect(filesOn(rig)).toMatchObject([{ name: 'report.pdf', bytes: REPORT }])
    expect(phone.texts.join()).not.toContain('⚠️')
  })
})
