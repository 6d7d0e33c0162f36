import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { Cursors } from '../../lib/store/cursors.ts'
import { removeTemporaryCopies, replaceFile } from '../../lib/store/files.ts'
import { Log, tailLog } from '../../lib/store/log.ts'
import { StateFile } from '../../lib/store/state-file.ts'
import { diskFull, fakeClock, tempFolder } from '../support/in-process.ts'

const failures = vi.hoisted(() => [] as Error[])
vi.mock('node:fs/promises', async (original) => {
  const fs = await original<typeof import('node:fs/promises')>()
  const writeFile: typeof fs.writeFile = (...args) =>
    failures.length > 0 ? Promise.reject(failures.shift()) : fs.writeFile(...args)
  return { ...fs, writeFile }
})

describe('temporary copies', () => {
  it('are removed, and no other file is', async () => {
    const folder = tempFolder()
    const files = ['access.json', 'checkpoint', 'checkpoint-0a-1b', 'cursor.txt', 'queue-2027-01-04.jsonl', 'a.log']
    const kept = [...files, 'access.json.1', 'access.json.20270104', 'access.json.bak', 'notes.4012345678']
    for (const name of [...kept, ...files.map((file) => `${file}.4012345678`)]) writeFileSync(join(folder, name), '')
    await removeTemporaryCopies(folder)
    expect(readdirSync(folder).sort()).toEqual(kept.sort())
  })

  it('are written again by a writer who loses theirs', async () => {
    const folder = tempFolder()
    const path = join(folder, 'login-hand-over.json')
    let tries = 0
    await replaceFile(path, async function* () {
      yield Buffer.from('first half, ')
      if (++tries === 1) await removeTemporaryCopies(folder)
      yield Buffer.from('second half')
    })
    expect([tries, readFileSync(path, 'utf8')]).toEqual([2, 'first half, second half'])
    expect(readdirSync(folder)).toEqual(['login-hand-over.json'])
  })
})

describe('a state file', () => {
  const schema = v.object({ count: v.optional(v.number(), 0) })
  const increment = ({ count }) => ({ count: count + 1 })

  it('takes updates in turn, and is as it was after one that fails', async () => {
    const folder = tempFolder()
    const path = join(folder, 'state.json')
    const file = await StateFile.open(path, schema)
    await Promise.all([file.update(increment), file.update(increment)])
    failures.push(diskFull())
    await expect(file.update(increment)).rejects.toMatchObject({ code: 'ENOSPC' })
    expect([file.value, (await StateFile.open(path, schema)).value]).toEqual([{ count: 2 }, { count: 2 }])
    expect(readdirSync(folder)).toEqual(['state.json'])
    await file.update(increment)
    expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({ v: 1, count: 3 })
    if (process.platform !== 'win32') expect(statSync(path).mode & 0o777).toBe(0o600)
  })

  it('is read as Notepad saves it', async () => {
    const path = join(tempFolder(), 'state.json')
    writeFileSync(path, '\uFEFF{\r\n"v": 1,\r\n"count": 4\r\n}')
    expect((await StateFile.open(path, schema)).value).toEqual({ count: 4 })
  })

  it.each([
    ['{"v":2,"count":"many"}', 'NEWER_FORMAT'],
    ['{"v":1,"count":"many"}', 'DAMAGED_FILE'],
    ['{"v":1,', 'DAMAGED_FILE'],
  ])('that holds %s is refused untouched', async (text, code) => {
    const path = join(tempFolder(), 'state.json')
    writeFileSync(path, text)
    await expect(StateFile.open(path, schema)).rejects.toMatchObject({ code, path })
    expect(readFileSync(path, 'utf8')).toBe(text)
  })

  it('is tried again on Windows while another program holds it', async () => {
    const path = join(tempFolder(), 'state.json')
    const { platform } = process
    Object.defineProperty(process, 'platform', { value: 'win32' })
    onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }))
    failures.push(Object.assign(new Error('in use'), { code: 'EPERM' }))
    await replaceFile(path, 'new')
    expect(readFileSync(path, 'utf8')).toBe('new')
  })
})

it('keeps a cursor for each bot, and gives none to another', async () => {
  const folder = tempFolder()
  writeFileSync(join(folder, 'cursor.txt'), '\uFEFFold@im.bot AAA= \r\n\r\n')
  const cursors = await Cursors.open(folder)
  await Promise.all([cursors.save('new@im.bot', 'BBB'), cursors.save('new@im.bot', 'CCC')])
  const again = await Cursors.open(folder)
  expect(['old', 'new', 'other'].map((name) => again.get(`${name}@im.bot`))).toEqual(['AAA=', 'CCC', ''])
})

describe('the log', () => {
  it('has one line an event, whatever a value holds, and gives its tail across days', async () => {
    fakeClock()
    const folder = tempFolder()
    writeFileSync(join(folder, 'wechat-queue-2026-03-09.log'), 'first\nsecond\n')
    const log = new Log(folder)
    log.warn('sender refused', { from: 'a\nb c=d', id: 7, absent: undefined })
    await log.flushed()
    expect(await tailLog(folder, 2)).toEqual([
      'second',
      '2026-03-10 12:00:00.000 WARN  sender refused from="a\\nb c=d" id=7',
    ])
  })

  it('swallows a write that fails', async () => {
    const log = new Log(join(tempFolder(), 'missing'))
    log.error('failed', diskFull())
    await expect(log.flushed()).resolves.toBeUndefined()
  })
})
