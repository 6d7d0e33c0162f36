import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { encode, getWavFileInfo } from 'silk-wasm'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { saveAttachment } from '../../lib/inbound/attachments.ts'

vi.mock('node:fs/promises', { spy: true })

const JPEG = Buffer.from('ffd8ffe000104a46494600010100000100010000ffd9', 'hex')
let root, cwd, folder

beforeEach(async () => {
  root = await fs.mkdtemp(join(tmpdir(), 'attachments-'))
  cwd = join(root, 'work')
  folder = join(cwd, 'attachments')
  await fs.mkdir(cwd)
})
afterEach(() => fs.rm(root, { recursive: true }))

function save(attachment, content, overrides = {}) {
  const download = async (path) => {
    await fs.writeFile(path, content, { flag: 'wx' })
    return { size: Buffer.byteLength(content) }
  }
  return saveAttachment({ attachment, messageId: '7500000000000000001', index: 0, cwd, download, ...overrides })
}
const file = (name) => ({ kind: 'file', name })
const listing = async () => (await fs.readdir(folder)).filter((name) => name !== '.gitignore').sort()

it('saves a file under its own name', async () => {
  const saved = await save(file('报告.pdf'), '%PDF-1.7')
  expect(saved).toEqual({
    ref: expect.stringMatching(/^[\da-f]{8}$/),
    kind: 'file',
    name: '报告.pdf',
    path: join(folder, '报告.pdf'),
    size: 8,
    mediaType: 'application/pdf',
  })
  expect(await fs.readFile(saved.path, 'utf8')).toBe('%PDF-1.7')
  expect(await listing()).toEqual(['报告.pdf'])
})

it.each([
  [{ kind: 'image' }, JPEG, /^image-\w{8}\.jpg$/, 'image/jpeg'],
  [{ kind: 'image' }, 'noise', /^image-\w{8}\.bin$/, 'application/octet-stream'],
  [{ kind: 'video' }, 'noise', /^video-\w{8}\.mp4$/, 'video/mp4'],
  [file(''), '%PDF-1.7', /^file-\w{8}\.pdf$/, 'application/pdf'],
  [file('photo.png'), JPEG, /^photo\.png$/, 'image/jpeg'],
  [file('fake.png'), 'noise', /^fake\.png$/, 'application/octet-stream'],
  [file('health.csv'), 'BMI,age\n22,30', /^health\.csv$/, 'text/csv'],
  [file('empty.txt'), '', /^empty\.txt$/, 'text/plain'],
  [file('../../x'), 'x', /^x$/, 'application/octet-stream'],
  [file('长'.repeat(300)), 'x', /^长{60}$/, 'application/octet-stream'],
])('names and types case %#', async (attachment, content, name, mediaType) => {
  const saved = await save(attachment, content)
  expect(saved).toMatchObject({ name: expect.stringMatching(name), mediaType })
  expect(await listing()).toEqual([saved.name])
})

it('keeps files of one name that arrive at once', async () => {
  const contents = ['one', 'two', 'six']
  const saved = await Promise.all(contents.map((content, index) => save(file('a.txt'), content, { index })))
  expect(await Promise.all(saved.map(({ path }) => fs.readFile(path, 'utf8')))).toEqual(contents)
  expect(new Set(saved.map(({ ref }) => ref)).size).toBe(3)
  expect(await listing()).toEqual(['a-2.txt', 'a-3.txt', 'a.txt'])
})

it('saves on a drive without hard links', async () => {
  vi.mocked(fs.link).mockRejectedValueOnce(new Error('ENOTSUP'))
  expect(await fs.readFile((await save(file('a.txt'), 'one')).path, 'utf8')).toBe('one')
})

it('leaves no litter and no double when run again after a crash', async () => {
  await save(file('a.txt'), 'older', { messageId: '1' })
  let draft
  await save(file('a.txt'), '', { download: (path) => Promise.reject((draft = path)) }).catch(() => {})
  await fs.mkdir(dirname(draft))
  await fs.writeFile(draft, 'ne')

  const saved = await save(file('a.txt'), 'newer')
  expect(await save(file('a.txt'), 'newer')).toEqual(saved)
  expect(await listing()).toEqual(['a-2.txt', 'a.txt'])
})

it('lets a stopped attempt clear up before the next one begins', async () => {
  const stop = Promise.withResolvers()
  const order: string[] = []
  const stopped = save(file('a.txt'), '', { download: () => stop.promise }).catch(() => order.push('stopped'))
  const next = save(file('a.txt'), 'whole').then(() => order.push('saved'))
  await save(file('b.txt'), 'meanwhile', { index: 1 })
  await save(file('c.txt'), 'meanwhile', { index: 2 })
  stop.reject(new Error('stopped'))
  await Promise.all([stopped, next])
  expect(order).toEqual(['stopped', 'saved'])
  expect(await listing()).toEqual(['a.txt', 'b.txt', 'c.txt'])
})

it('passes on the error of a download and keeps none of it', async () => {
  const error = new Error('404')
  const download = (path) => fs.writeFile(path, 'half').then(() => Promise.reject(error))
  await expect(save(file('a.txt'), '', { download })).rejects.toBe(error)
  expect(await listing()).toEqual([])
})

it('follows no link out of the working directory', async () => {
  const outside = join(root, 'outside')
  await fs.mkdir(outside)
  await fs.symlink(outside, folder, 'junction')
  await expect(save(file('a.txt'), 'x')).rejects.toThrow('leads out of the working directory')

  await fs.unlink(folder)
  await fs.mkdir(folder)
  await fs.symlink(join(outside, 'a.txt'), join(folder, 'a.txt'))
  const saved = await save(file('a.txt'), 'x')
  expect([dirname(saved.path), saved.name]).toEqual([folder, 'a-2.txt'])
  expect(await fs.readdir(outside)).toEqual([])
})

it('does not make a working directory again that has gone', async () => {
  await fs.rename(cwd, join(root, 'renamed'))
  await expect(save(file('a.txt'), 'x')).rejects.toMatchObject({ code: 'ENOENT' })
  expect(await fs.readdir(root)).toEqual(['renamed'])
})

it.each(['mkdir', 'open', 'appendFile', 'readFile'] as const)('outlasts a busy file in %s', async (call) => {
  vi.mocked(fs[call]).mockRejectedValueOnce(Object.assign(new Error('busy'), { code: 'EBUSY' }))
  expect(await fs.readFile((await save(file('a.txt'), 'one')).path, 'utf8')).toBe('one')
  expect(await listing()).toEqual(['a.txt'])
})

it.each([
  ['no folder', {}],
  ['a folder of their own', { 'mine.txt': 'mine', '身份证 [1].pdf': 'theirs' }],
  ['a .gitignore of their own', { '.gitignore': '*.log', 'mine.txt': 'mine' }],
])('git sees nothing that is saved, and all that is the user’s, with %s', async (_, theirs) => {
  const git = (...words) => execFileSync('git', words, { cwd, encoding: 'utf8', stdio: 'pipe' })
  git('init')
  for (const [name, content] of Object.entries(theirs)) {
    await fs.mkdir(folder, { recursive: true })
    await fs.writeFile(join(folder, name), content)
  }
  await Promise.all(['身份证 [1].pdf', '#a.txt', '!b'].map((name, index) => save(file(name), 'secret', { index })))
  const seen = git('ls-files', '-z', '--others', '--exclude-standard').split('\0').filter(Boolean)
  expect(seen).toEqual(Object.keys(theirs).map((name) => `attachments/${name}`))
  for (const [name, content] of Object.entries(theirs))
    expect(await fs.readFile(join(folder, name), 'utf8')).toBe(content)
})

describe('voice', () => {
  const tone = Int16Array.from({ length: 24_000 }, (_, i) => 8000 * Math.sin((2 * Math.PI * 440 * i) / 24_000))

  it.each([
    ['with', 0],
    ['without', 1],
  ])("becomes a WAV of the same sound, %s WeChat's first byte", async (_, skip) => {
    const { data } = await encode(tone, 24_000)
    expect(data[0]).toBe(2)
    const saved = await save({ kind: 'voice' }, data.subarray(skip))
    const wav = await fs.readFile(saved.path)
    expect(saved).toMatchObject({ name: `voice-${saved.ref}.wav`, mediaType: 'audio/wav', size: wav.length })
    expect(saved.undecoded).toBeUndefined()
    expect(getWavFileInfo(wav).fmt).toMatchObject({ numberOfChannels: 1, sampleRate: 24_000, bitsPerSample: 16 })

    const halfSecond = Array.from({ length: 12_000 }, (_, i) => wav.readInt16LE(12_044 + 2 * i))
    const waves = halfSecond.filter((sample, i) => sample >= 0 && halfSecond[i - 1] < 0).length
    expect(Math.abs(waves - 220)).toBeLessThan(3)
  })

  it('is kept raw if a small file claims to be many minutes long', async () => {
    expect((await save({ kind: 'voice' }, `\x02#!SILK_V3${'\0'.repeat(40_000)}`)).undecoded).toBe(true)
  })

  it.each(['noise', '\x02#!SILK_V3', '\x02#!SILK_V3\x7f\x7fcut'])('is kept raw if it is %j', async (content) => {
    const saved = await save({ kind: 'voice' }, content)
    expect(saved).toMatchObject({ name: `voice-${saved.ref}.silk`, undecoded: true })
    expect(await fs.readFile(saved.path, 'utf8')).toBe(content)
  })
})
