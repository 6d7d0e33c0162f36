import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, vi } from 'vitest'
import { JOURNAL_VERSION } from '../../lib/journal/entries.ts'
import { DAY, diskFull, fakeClock, fileHandle, journalFiles, journalLines } from '../support/in-process.ts'
import { pass, settle, tempFolder } from '../support/in-process.ts'
import { openJournal } from './open-journal.ts'

async function freshJournal() {
  fakeClock()
  const folder = tempFolder()
  return { folder, ...(await openJournal(folder)) }
}

describe('the journal', () => {
  it('writes one object a line with v, n and at, to a private file named for the local day', async () => {
    const { folder, journal } = await freshJournal()
    journal.append({ text: '两\n行\u2028' })
    await journal.synced()
    const path = join(folder, 'queue-2026-03-10.jsonl')
    expect(readFileSync(path, 'utf8')).toBe(
      `{"v":${JOURNAL_VERSION},"n":1,"at":"${new Date().toISOString()}","text":"两\\n行\u2028"}\n`,
    )
    if (process.platform !== 'win32') expect(statSync(path).mode & 0o777).toBe(0o600)
    expect((await openJournal(folder)).lines).toMatchObject([{ text: '两\n行\u2028' }])
  })

  it('gives the lines that are due together one fsync, and calls none durable before it returns', async () => {
    const { journal } = await freshJournal()
    const fsync = Promise.withResolvers()
    const syncs = vi.spyOn(fileHandle, 'datasync').mockReturnValue(fsync.promise)
    const durable = vi.fn()
    for (let i = 0; i < 3; i++) await Promise.resolve(journal.append({ i }))
    const synced = journal.synced().then(durable)
    await vi.waitUntil(() => syncs.mock.calls.length)
    await settle()
    expect(durable).not.toHaveBeenCalled()
    fsync.resolve(undefined)
    await synced
    expect(syncs).toHaveBeenCalledOnce()
    expect(vi.getTimerCount()).toBe(0)
  })

  it.each([
    ['after a moment', () => pass(20)],
    ['when it is waited for', (journal) => journal.synced()],
    ['at the close', (journal) => journal.close()],
    ['with the next line', (journal) => journal.append({ id: 'a', state: 'replied' })],
  ])('writes that a turn runs %s', async (_, act) => {
    const { folder, journal } = await freshJournal()
    journal.append({ id: 'a', state: 'received', from: 'me', kind: 'text', text: '' })
    for (const state of ['queued', 'delivered']) journal.append({ id: 'a', state })
    await journal.synced()
    const syncs = vi.spyOn(fileHandle, 'datasync')
    journal.append({ id: 'a', state: 'running' })
    await settle()
    expect(journalLines(folder)).toHaveLength(3)
    await act(journal)
    await settle()
    expect(journalLines(folder)[3]).toMatchObject({ state: 'running' })
    expect(syncs).toHaveBeenCalledOnce()
  })

  it('works on a drive that cannot sync a folder', async () => {
    const { journal } = await freshJournal()
    vi.spyOn(fileHandle, 'sync').mockRejectedValue(Object.assign(new Error('not supported'), { code: 'ENOTSUP' }))
    journal.append({})
    expect(await journal.trySync()).toBe(true)
  })

  it('writes no line that the machine refuses, and leaves no gap for it', async () => {
    const { folder, journal } = await freshJournal()
    journal.append({ id: 'a', state: 'received', from: 'me', kind: 'text', text: '' })
    expect(() => journal.append({ id: 'a', state: 'running' })).toThrow('received → running')
    journal.append({ id: 'a', state: 'queued' })
    await journal.close()
    expect(journalLines(folder).map(({ n, state }) => `${n} ${state}`)).toEqual(['1 received', '2 queued'])
    expect(() => journal.append({})).toThrow('closed')
  })

  it('begins a new file each day, and never goes back to an older one', async () => {
    const { folder, journal } = await freshJournal()
    const noon = Date.now()
    for (const days of [0, 1, 0]) {
      vi.setSystemTime(noon + days * DAY)
      journal.append({})
      await journal.synced()
    }
    await journal.close()
    vi.setSystemTime(noon - 5 * DAY)
    const again = await openJournal(folder)
    again.journal.append({})
    await again.journal.close()
    expect(journalFiles(folder)).toEqual(['queue-2026-03-10.jsonl', 'queue-2026-03-11.jsonl'])
    expect(journalLines(folder).map(({ n }) => n)).toEqual([1, 2, 3, 4])
  })

  it('announces a new day once, also when its first write follows a start or fails', async () => {
    const folder = tempFolder()
    fakeClock()
    writeFileSync(join(folder, 'queue-2026-03-09.jsonl'), '')
    const { journal } = await openJournal(folder)
    const onDay = vi.fn()
    journal.on('day', onDay)
    vi.spyOn(fileHandle, 'appendFile').mockRejectedValueOnce(diskFull())
    for (let i = 0; i < 2; i++) {
      journal.append({})
      await pass(2000)
    }
    expect(onDay).toHaveBeenCalledOnce()
  })
})

describe('a journal that cannot be written', () => {
  const { appendFile } = fileHandle
  async function writeHalf(this: unknown, bytes: Buffer) {
    await appendFile.call(this, bytes.subarray(0, bytes.length >> 1))
    throw diskFull()
  }

  it.each([
    ['a short write', () => vi.spyOn(fileHandle, 'appendFile').mockImplementation(writeHalf as any)],
    ['a failed fsync', () => vi.spyOn(fileHandle, 'datasync').mockRejectedValue(diskFull())],
  ])('says why after %s, keeps its lines, and writes each once when it can', async (_, breakDisk) => {
    const { folder, journal } = await freshJournal()
    const faults: unknown[] = []
    journal.on('fault', (fault) => faults.push(fault?.code))
    journal.append({ text: 'before' })
    await journal.synced()
    const broken = breakDisk()
    journal.append({ text: 'during' })
    const durable = vi.fn()
    void journal.synced().then(durable)
    expect(await journal.trySync()).toBe(false)
    await pass(5000)
    journal.append({ text: 'later' })
    expect(durable).not.toHaveBeenCalled()
    broken.mockRestore()
    await pass(1000)
    expect(durable).toHaveBeenCalled()
    expect(faults).toEqual(['ENOSPC', undefined])
    expect(journalLines(folder).map(({ text }) => text)).toEqual(['before', 'during', 'later'])
    expect(vi.getTimerCount()).toBe(0)
  })

  it('closes at once, tells those who wait, and leaves no timer', async () => {
    const { journal } = await freshJournal()
    vi.spyOn(fileHandle, 'appendFile').mockRejectedValue(diskFull())
    journal.append({})
    const waiting = expect(journal.synced()).rejects.toThrow('closed')
    await journal.trySync()
    await journal.close()
    await waiting
    expect(vi.getTimerCount()).toBe(0)
  })
})
