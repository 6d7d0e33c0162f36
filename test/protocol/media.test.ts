import { hash, randomBytes } from 'node:crypto'
import { readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { anomalyCounts } from '../../lib/protocol/anomalies.ts'
import { type Attachment, readMessage } from '../../lib/protocol/inbound.ts'
import { MediaError } from '../../lib/protocol/media-error.ts'
import { type AttachmentOptions, measure, type Reply } from '../support/wechat/index.ts'
import { eventually, never, started, tempFolder } from './harness.ts'

const BYTES = randomBytes(100_000)
const MD5 = hash('md5', BYTES)
const forever = new Promise(() => {})

async function transfers(...options: Parameters<typeof started>) {
  const chat = await started(...options)
  const folder = await tempFolder()
  const path = join(folder, 'file')
  const attachmentOf = async (id: string) => (await chat.arrival(id)).attachments[0]
  const download = async (what: string | Attachment, maxBytes = 2 ** 30, signal = never) =>
    chat.downloadTo({ path, maxBytes }, typeof what === 'string' ? await attachmentOf(what) : what, signal)
  const upload = async (name: string, content: Uint8Array = BYTES, signal = never) => {
    await writeFile(path, content)
    return chat.connection.upload({ path, name, to: chat.phone.userId }, signal)
  }
  const saved = async () => hash('md5', await readFile(path))
  return { ...chat, folder, path, attachmentOf, download, upload, saved }
}

async function failure(transfer: Promise<unknown>) {
  const error = await transfer.catch((reason) => reason)
  expect(error).toBeInstanceOf(MediaError)
  expect(error.message).not.toMatch(/127\.0\.0\.1|param|wechat-protocol-/)
  return error.code
}

describe('download', () => {
  test.for<AttachmentOptions>([{}, { keyForm: 'raw', reference: 'param' }, { keyForm: 'hex', reference: 'url' }])(
    'decrypts every kind with %j',
    async (options) => {
      const { phone, download, saved } = await transfers()
      const ids = [
        phone.sendImage(BYTES, options),
        phone.sendFile('a.bin', BYTES, options),
        phone.sendVideo(BYTES, options),
        phone.sendVoice({ audio: BYTES }, options),
      ]
      for (const id of ids) {
        expect(await download(id)).toEqual({ size: BYTES.length })
        expect(await saved()).toBe(MD5)
      }
    },
  )

  test.for(['AAECAwQFBgcICQoLDA0ODw==', 'MDAwMTAyMDMwNDA1MDYwNzA4MDkwYTBiMGMwZDBlMGY='])(
    'reads a known ciphertext with the key %s',
    async (key) => {
      const { wechat, download, path } = await transfers()
      wechat.intercept('download', () => ({ body: Buffer.from('5d8749e2af7531b2bf6661e9e5daf012', 'hex') }))
      await download({ kind: 'file', source: { param: 'p', key } })
      expect(await readFile(path, 'utf8')).toBe('hello')
    },
  )

  test.for([0, 15, 16, 17, 3_000_000])('a file of exactly the limit, %i bytes, arrives whole', async (size) => {
    const { phone, download, saved } = await transfers()
    expect(await download(phone.sendFile('a', { size }), size)).toEqual({ size })
    expect(await saved()).toBe(measure({ size }).md5)
  })

  test('an image without a key is taken as it is', async () => {
    const { phone, download, saved } = await transfers()
    await download(phone.sendImage(BYTES, { keyForm: 'none' }))
    expect(await saved()).toBe(MD5)
  })

  test.for<[AttachmentOptions, string, number]>([
    [{ reference: 'none' }, 'no-reference', 0],
    [{ keyForm: 'none' }, 'corrupt', 0],
    [{ fault: 'missing' }, 'not-found', 1],
    [{ fault: 'truncated' }, 'corrupt', 1],
    [{ fault: 'wrong-key' }, 'corrupt', 1],
  ])('%j fails as %s and leaves no file', async ([options, code, requests]) => {
    const { wechat, phone, download, folder } = await transfers()
    expect(await failure(download(phone.sendFile('a.pdf', BYTES, options)))).toBe(code)
    expect(await readdir(folder)).toEqual([])
    expect(wechat.requestsTo('download')).toHaveLength(requests)
  })

  test.for([{ size: 1 }, { md5: '0'.repeat(32) }])('a file that is not as stated, %j, is corrupt', async (stated) => {
    const { phone, download, attachmentOf } = await transfers()
    expect(await failure(download({ ...(await attachmentOf(phone.sendFile('a', BYTES))), ...stated }))).toBe('corrupt')
  })

  test('a video that does not match its stated digest is kept, and counted', async () => {
    const { phone, arrival, download, saved } = await transfers()
    const raw: any = structuredClone((await arrival(phone.sendVideo(BYTES))).raw)
    raw.item_list[0].video_item.video_md5 = '0'.repeat(32)
    const before = anomalyCounts().digestDiffers
    await download(readMessage(raw)!.attachments[0]!)
    expect([await saved(), anomalyCounts().digestDiffers]).toEqual([MD5, before + 1])
  })

  test('too large is known from the stated size, from the header, or at the latest from the bytes', async () => {
    const { wechat, phone, download, folder } = await transfers()
    expect(await failure(download(phone.sendFile('a', BYTES), 99_999))).toBe('too-large')
    expect(wechat.requestsTo('download')).toEqual([])
    expect(await failure(download(phone.sendVideo(BYTES, { hold: forever }), 99_000))).toBe('too-large')
    wechat.intercept('download', async ({ proceed }) => ({ body: (await proceed()).body }))
    expect(await failure(download(phone.sendVideo(BYTES), 99_999))).toBe('too-large')
    expect(await readdir(folder)).toEqual([])
  })

  test.for(['headers', 'body'] as const)('gives up when the %s stall each time', async (part) => {
    const { phone, download, folder, logs } = await transfers({ stall: { download: part } }, { timings: { stall: 50 } })
    expect(await failure(download(phone.sendImage(BYTES)))).toBe('stalled')
    expect(logs.filter(({ event }) => event === 'transfer-retry')).toHaveLength(2)
    expect(await readdir(folder)).toEqual([])
  })

  test('a slow download may take longer than the stall deadline', async () => {
    const { wechat, phone, download } = await transfers({}, { timings: { stall: 1000 } })
    async function* trickle() {
      for (let sent = 0; sent < 30; sent++) yield await sleep(50, Buffer.from('x'))
    }
    wechat.intercept('download', () => ({ body: trickle() }))
    expect(await download(phone.sendImage('', { keyForm: 'none' }))).toEqual({ size: 30 })
  })

  test('a download that never ends is given up, though it never stalls', async () => {
    const { wechat, phone, download, folder } = await transfers({}, { timings: { download: 100 } })
    async function* trickle() {
      for (;;) yield await sleep(10, Buffer.from('x'))
    }
    wechat.intercept('download', () => ({ body: trickle() }))
    expect(await failure(download(phone.sendImage('', { keyForm: 'none' })))).toBe('stalled')
    expect(await readdir(folder)).toEqual([])
  })

  test('starts afresh after a server error and after a cut', async () => {
    const { wechat, phone, download, saved } = await transfers()
    const mishaps: Reply[] = [
      { status: 503 },
      { headers: { 'content-length': '100016', connection: 'close' }, body: randomBytes(4000) },
    ]
    wechat.intercept('download', () => mishaps.shift())
    await download(phone.sendFile('a', BYTES))
    expect(await saved()).toBe(MD5)
    expect(wechat.requestsTo('download')).toHaveLength(3)
  })

  test("outlasts many server errors, and logs the CDN's code", async () => {
    const { wechat, phone, download, saved, logs } = await transfers()
    const mishaps: Reply[] = Array(10).fill({ status: 500, headers: { 'x-error-code': '-5104001' } })
    wechat.intercept('download', () => mishaps.shift())
    await download(phone.sendFile('a', BYTES))
    expect(await saved()).toBe(MD5)
    expect(JSON.stringify(logs)).toContain('HTTP 500, x-error-code -5104001')
  })

  test('follows redirects within the CDN, but not in a circle', async () => {
    const { wechat, phone, download, saved } = await transfers()
    wechat.intercept('download', ({ query }) =>
      query.hop ? undefined : { status: 302, headers: { location: `?${new URLSearchParams({ ...query, hop: '1' })}` } },
    )
    await download(phone.sendFile('a', BYTES))
    expect(await saved()).toBe(MD5)
    wechat.intercept('download', () => ({ status: 307, headers: { location: '/c2c/download' } }))
    expect(await failure(download(phone.sendFile('a', BYTES)))).toBe('refused')
  })

  test('an abort gives its reason and leaves no file', async () => {
    const { phone, download, folder } = await transfers()
    const id = phone.sendVideo(BYTES, { hold: forever })
    const halfway = () => eventually(async () => expect(await readdir(folder)).toEqual(['file']))
    const controller = new AbortController()
    const aborted = download(id, undefined, controller.signal).catch((reason) => reason)
    await halfway()
    controller.abort('stopped')
    expect(await aborted).toBe('stopped')
    expect(await readdir(folder)).toEqual([])
  })

  test('an unwritable target is a disk failure', async () => {
    const { phone, downloadTo, attachmentOf, folder } = await transfers()
    const target = { path: join(folder, 'no', 'such'), maxBytes: 1e6 }
    expect(await failure(downloadTo(target, await attachmentOf(phone.sendImage(BYTES))))).toBe('disk')
  })

  test('goes to no other origin, whether named or redirected to', async () => {
    const { wechat, phone, download, attachmentOf, saved } = await transfers()
    const other = (await started()).wechat
    const url = `${other.cdnBaseUrl}/download`
    const { source } = await attachmentOf(phone.sendImage(BYTES))
    await download({ kind: 'image', source: { ...source, url } })
    expect(await saved()).toBe(MD5)
    expect(await failure(download({ kind: 'image', source: { url } }))).toBe('untrusted-host')
    wechat.intercept('download', () => ({ status: 302, headers: { location: url } }))
    expect(await failure(download({ kind: 'image', source }))).toBe('untrusted-host')
    expect(other.requestsTo('download')).toEqual([])
  })
})

describe('upload', () => {
  test.for([
    ['图表.PNG', 'image', 'url'],
    ['clip.mp4', 'video', 'param'],
    ['answer.mp3', 'file', 'both'],
    ['drawing.svg', 'file', 'both'],
    ['film.mkv', 'file', 'both'],
    ['no extension', 'file', 'both'],
  ] as const)('%s reaches the phone as %s', async ([name, kind, uploadAddress]) => {
    const { phone, arrival, upload, send, folder } = await transfers({ uploadAddress })
    await arrival(phone.say('hi'))
    await send(JSON.parse(JSON.stringify(await upload(name))))
    expect(phone.bubbles).toMatchObject([{ kind, md5: MD5, ...(kind === 'file' && { name }) }])
    expect(await readdir(folder)).toEqual(['file'])
  })

  test('an empty picture goes as a file', async () => {
    const { phone, arrival, upload, send } = await transfers()
    await arrival(phone.say('hi'))
    await send(await upload('a.png', Buffer.alloc(0)))
    expect(phone.bubbles).toMatchObject([{ kind: 'file', size: 0 }])
  })

  test.for<['getuploadurl' | 'upload', Reply, string]>([
    ['getuploadurl', { json: { ret: -1 } }, 'refused'],
    ['getuploadurl', { json: {} }, 'refused'],
    ['getuploadurl', { json: { errcode: -14 } }, 'logged-out'],
    ['getuploadurl', { status: 502 }, 'network'],
    ['upload', { status: 400 }, 'refused'],
    ['upload', { status: 500 }, 'network'],
    ['upload', { status: 200 }, 'network'],
  ])('%s answering %j fails as %s, in one attempt', async ([endpoint, reply, code]) => {
    const { wechat, upload, folder } = await transfers()
    wechat.intercept(endpoint, () => reply)
    expect(await failure(upload('a.pdf', Buffer.from('small')))).toBe(code)
    expect(wechat.requestsTo(endpoint)).toHaveLength(1)
    expect(await readdir(folder)).toEqual(['file'])
  })

  test('a hung upload has a deadline', async () => {
    const timings = { uploadBase: 50, uploadPerKiB: 0 }
    const { upload } = await transfers({ stall: { upload: 'headers' } }, { timings })
    expect(await failure(upload('a.pdf'))).toBe('stalled')
  })

  test('an abort gives its reason and clears up', async () => {
    const { wechat, upload, folder } = await transfers({ stall: { upload: 'headers' } })
    const controller = new AbortController()
    wechat.intercept('upload', () => controller.abort('stopped'))
    await expect(upload('a.pdf', BYTES, controller.signal)).rejects.toBe('stopped')
    expect(await readdir(folder)).toEqual(['file'])
  })

  test('a missing file is a disk failure', async () => {
    const { connection, path, folder } = await transfers()
    expect(await failure(connection.upload({ path, name: 'a', to: 'a' }, never))).toBe('disk')
    expect(await readdir(folder)).toEqual([])
  })

  test('goes to no other origin, whether named or redirected to', async () => {
    const { wechat, upload } = await transfers()
    const other = (await started()).wechat
    const url = `${other.cdnBaseUrl}/upload`
    wechat.intercept('upload', () => ({ status: 307, headers: { location: url } }))
    expect(await failure(upload('a.pdf'))).toBe('network')
    wechat.intercept('getuploadurl', () => ({ json: { upload_full_url: url } }))
    expect(await failure(upload('a.pdf'))).toBe('untrusted-host')
    expect(other.requestsTo('upload')).toEqual([])
  })
})
