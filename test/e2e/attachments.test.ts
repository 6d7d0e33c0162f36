import { randomBytes } from 'node:crypto'
import { readFileSync, realpathSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { encode, getWavFileInfo } from 'silk-wasm'
import { describe, expect, it } from 'vitest'
import { TIMINGS } from '../../lib/protocol/timings.ts'
import { gate, httpError, scratch, startRig } from '../support/e2e.ts'
import {
  askedFor,
  attachmentsIn,
  dataUrl,
  PATIENT,
  pathsIn,
  png,
  reached,
  retryId,
  SEEING_MODEL,
} from '../support/media.ts'
import { PATIENCE_MS } from '../support/until.ts'

const VIDEO = randomBytes(300_000)
const contentsOf = (prompt: string) => pathsIn(prompt).map((path) => readFileSync(path))
const textsOf = (prompt: string) => contentsOf(prompt).map(String)

describe.concurrent('what the phone sends', () => {
  it('is fetched again when its download stalls, and keeps its place', async () => {
    const rig = await startRig({ config: PATIENT })
    const { phone, wechat } = rig
    wechat.switches.stall = { download: 'body' }
    phone.sendVideo(VIDEO)
    const caption = phone.say('worth the wait')
    await rig.until(() => attachmentsIn(rig.workspace).length > 0 && wechat.requestsTo('download').length > 0)
    wechat.switches.stall = {}

    await rig.until(() => rig.log().includes('transfer-retry'), { timeoutMs: TIMINGS.stall + PATIENCE_MS })
    expect(contentsOf((await askedFor(rig, caption)).prompt)).toEqual([VIDEO])
    expect(wechat.requestsTo('download')).toHaveLength(2)
  })

  it('reaches the agent as files in its working directory, or as a note that says why not', async () => {
    const rig = await startRig({ config: { ...PATIENT, maxAttachmentBytes: 400_000 } })
    const { phone } = rig
    const folder = join(rig.workspace, 'attachments')
    rig.model.on(/./, 'Seen.')

    phone.sendImage(png(1), { keyForm: 'raw', reference: 'param' })
    phone.sendFile('报告.csv', 'a,b\n', { keyForm: 'hex', reference: 'url' })
    phone.sendVideo(VIDEO, { keyForm: 'raw' })
    const kinds = await askedFor(rig, phone.say('all kinds'))
    expect(contentsOf(kinds.prompt)).toEqual([png(1), Buffer.from('a,b\n'), VIDEO])
    expect(
      kinds.prompt
        .replaceAll(folder, '…')
        .replace(/\b[\da-f]{8}\b/g, 'ID')
        .split('\n'),
    ).toEqual([
      `[Attachment ID (image): "image-ID.png", ${png(1).length} B, image/png, saved at ${join('…', 'image-ID.png')}]`,
      `[Attachment ID (file): "报告.csv", 4 B, text/csv, saved at ${join('…', '报告.csv')}]`,
      `[Attachment ID (video): "video-ID.mp4", 293 KB, video/mp4, saved at ${join('…', 'video-ID.mp4')}]`,
      'all kinds',
      expect.stringMatching(/^\[You cannot see "image-ID\.png": this model takes no images/),
    ])
    // The default model takes no images, and one block would ruin the conversation.
    expect(kinds.images).toEqual([])
    expect(kinds.system).toMatch(/save it in deliverables\/.*write its path/)

    const before = attachmentsIn(rig.workspace)
    const file = (file_item) => phone.sendRaw({ item_list: [{ type: 4, file_item }] })
    file({ file_name: 'huge.zip', len: '132800970' })
    phone.sendFile('large.bin', { size: 400_001 })
    phone.sendFile('gone.pdf', 'x', { fault: 'missing' })
    phone.sendFile('cut.pdf', VIDEO, { fault: 'truncated' })
    phone.sendVideo(VIDEO, { fault: 'wrong-key' })
    phone.sendFile('short.txt', 'short', { fault: 'wrong-size' })
    phone.sendFile('altered.txt', 'altered', { fault: 'wrong-md5' })
    phone.sendFile('good.txt', 'good')
    const { prompt } = await askedFor(rig, phone.say('and these?'))
    expect(prompt.split('\n')).toEqual([
      expect.stringMatching(/not received: "huge.zip", 12\d.* Reason: WeChat gave no way to download it/),
      expect.stringMatching(/not received: "large.bin".* Reason: it is too large/),
      expect.stringMatching(/not received: "gone.pdf".* Reason: WeChat no longer has it/),
      expect.stringMatching(/not received: "cut.pdf".* Reason: it arrived damaged/),
      expect.stringMatching(/\(video\) not received\. Reason: it arrived damaged/),
      expect.stringMatching(/not received: "short.txt".* Reason: it arrived damaged/),
      expect.stringMatching(/not received: "altered.txt".* Reason: it arrived damaged/),
      expect.stringContaining('"good.txt"'),
      'and these?',
    ])
    expect(attachmentsIn(rig.workspace)).toEqual([...before, 'good.txt'].sort())

    const names = ['../../x', 'CON', 'a:b?.txt', `${'长'.repeat(300)}.docx`, '', 'same.txt', 'same.txt', 'AGENTS.md']
    names.forEach((name, index) => phone.sendFile(name, `content ${index}`))
    const named = await askedFor(rig, phone.say('odd names'))
    expect(textsOf(named.prompt)).toEqual(names.map((_, index) => `content ${index}`))
    expect(pathsIn(named.prompt).map(dirname)).toEqual(names.map(() => folder))
    expect(pathsIn(named.prompt).map((path) => basename(path))).toEqual([
      'x',
      'CON_',
      'a_b_.txt',
      `${'长'.repeat(58)}.docx`,
      expect.stringMatching(/^file-\w{8}\.bin$/),
      expect.stringMatching(/^same(-2)?\.txt$/),
      expect.stringMatching(/^same(-2)?\.txt$/),
      'AGENTS-attached.md',
    ])
    expect(phone.texts).toEqual([expect.stringMatching(/^Seen\.\n\n（当前模型看不了图片/), 'Seen.', 'Seen.'])

    const tone = Int16Array.from({ length: 24_000 }, (_, i) => 8000 * Math.sin(i / 9))
    phone.sendVoice({ audio: (await encode(tone, 24_000)).data })
    phone.sendVoice({ audio: 'not silk' })
    const heard = await askedFor(rig, phone.say('listen'))
    const [wav, raw] = contentsOf(heard.prompt)
    expect(getWavFileInfo(wav).fmt).toMatchObject({ sampleRate: 24_000, numberOfChannels: 1 })
    expect(String(raw)).toBe('not silk')
    expect(heard.prompt).toMatch(/\.wav\]\n.*\.silk\. It has no transcript and could not be decoded/)

    const elsewhere = realpathSync(scratch())
    phone.say(`/cwd ${elsewhere}`)
    phone.sendFile('moved.txt', 'moved')
    const moved = await askedFor(rig, phone.say('over there'))
    expect(pathsIn(moved.prompt)).toEqual([join(elsewhere, 'attachments', 'moved.txt')])
  })

  it('shows pictures to a model that takes them, and loses no turn to one that DSH refuses', async () => {
    const rig = await startRig({ config: PATIENT, patches: [SEEING_MODEL] })
    const { phone } = rig
    rig.model.on(/./, 'Seen.')

    const slow = gate()
    const ids = [phone.sendImage(png(1), { hold: slow }), phone.sendImage(png(2)), phone.say('compare these')]
    await reached(rig, ids[1], 'queued')
    await reached(rig, ids[2], 'queued')
    slow.open()
    const compared = await askedFor(rig, ids[2])
    expect(compared.images).toEqual([dataUrl(png(1)), dataUrl(png(2))])
    expect(contentsOf(compared.prompt)).toEqual([png(1), png(2)])
    expect(rig.model.requests).toHaveLength(1)
    for (const id of ids) expect(rig.states(id)).toEqual(['received', 'queued', 'delivered', 'running', 'replied'])

    const sent = [png(3, 1080, 2400), png(4).subarray(0, 45), png(5)]
    for (const image of sent) phone.sendImage(image)
    const mixed = await askedFor(rig, phone.say('a screenshot'))
    expect(mixed.images).toEqual([dataUrl(png(5))])
    expect(contentsOf(mixed.prompt)).toEqual(sent)
    expect(phone.texts).toEqual(['Seen.', expect.stringMatching(/^Seen\.\n\n（有图片模型没能看到/)])

    phone.sendImage(png(6))
    phone.say('/new')
    const afterCommand = await askedFor(rig, phone.say('afresh'))
    expect(rig.model.requests.at(-2)!.images).toEqual([dataUrl(png(6))])
    expect(afterCommand.prompts).toEqual(['afresh'])
  })

  it('answers a bare picture when no caption comes, and downloads a heap of files a few at a time', async () => {
    const rig = await startRig({ config: { mergeWindowMs: 200 } })
    const { phone, wechat } = rig
    rig.model.on(/./, 'Seen.')
    expect(contentsOf((await askedFor(rig, phone.sendImage(png(1)))).prompt)).toEqual([png(1)])

    await rig.configure(PATIENT)
    const slow = gate()
    const numbers = Array.from({ length: 60 }, (_, index) => `number ${index}`)
    for (const content of numbers) phone.sendFile('page.txt', content, { hold: slow })
    const caption = phone.say('the heap')
    await reached(rig, caption, 'queued')
    await rig.until(() => wechat.requestsTo('download').length >= 1 + 4)
    await rig.ask('/status')
    expect(wechat.requestsTo('download')).toHaveLength(1 + 4)
    slow.open()
    expect(textsOf((await askedFor(rig, caption)).prompt)).toEqual(numbers)
  })

  it('keeps a slow video in its place across a reload and a kill -9', async () => {
    const rig = await startRig({ config: { mergeWindowMs: 0 } })
    const { phone, wechat } = rig
    const slow = gate()
    const first = phone.say('first')
    phone.sendVideo(VIDEO, { hold: slow })
    const last = phone.say('last')
    const downloading = (count) => rig.until(() => wechat.requestsTo('download').length === count)
    await Promise.all([phone.waitFor('echo: first'), reached(rig, first, 'replied'), downloading(1)])
    await rig.configure({ language: 'en' })
    await downloading(2)
    expect(attachmentsIn(rig.workspace)).toEqual([expect.stringMatching(/^\..*\.part$/)])
    await rig.kill()
    await rig.start()
    await downloading(3)
    slow.open()

    await askedFor(rig, last)
    expect(rig.model.prompts).toEqual(['first', expect.stringContaining('(video)'), 'last'])
    expect(contentsOf(rig.model.prompts[1])).toEqual([VIDEO])
    expect(attachmentsIn(rig.workspace)).toEqual([expect.stringMatching(/^video-\w{8}\.mp4$/)])
  })

  it('ends a download on /stop, and on /retry fetches what is missing', async () => {
    const rig = await startRig({ config: { ...PATIENT, language: 'en' } })
    const { phone, wechat } = rig
    const slow = gate()
    const hangUp = gate()
    const stopWatching = wechat.intercept('download', ({ signal }) => signal.addEventListener('abort', hangUp.open))
    const video = phone.sendVideo(VIDEO, { hold: slow })
    await wechat.waitForRequest('download')
    expect(await rig.ask('/stop')).toContain('attachment')
    await hangUp
    await rig.until(() => attachmentsIn(rig.workspace).length === 0)
    expect(rig.states(video)).toEqual(['received', 'stopped'])
    stopWatching()
    slow.open()
    expect(await rig.ask('/retry')).toMatch(/1\. your attachment.*withdrawn/)
    expect(contentsOf((await askedFor(rig, await retryId(rig, '/retry 1'))).prompt)).toEqual([VIDEO])

    const mendModel = rig.model.on('three files', httpError(402))
    const mendCdn = wechat.intercept('download', () => ({ status: 404 }))
    await reached(rig, phone.sendFile('failed.txt', 'failed'), 'queued')
    mendCdn()
    phone.sendFile('deleted.txt', 'deleted')
    phone.sendFile('kept.txt', 'kept')
    await reached(rig, phone.say('three files'), 'failed')
    rmSync(join(rig.workspace, 'attachments', 'deleted.txt'))
    mendModel()
    const downloads = wechat.requestsTo('download').length
    const { prompt } = await askedFor(rig, await retryId(rig))
    expect(textsOf(prompt)).toEqual(['failed', 'deleted', 'kept'])
    expect(prompt).toMatch(/\nthree files$/)
    expect(wechat.requestsTo('download')).toHaveLength(downloads + 2)
  })
})
