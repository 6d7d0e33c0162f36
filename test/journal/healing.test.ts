import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { removeExpired } from '../../lib/journal/retention.ts'
import { Cursors } from '../../lib/store/cursors.ts'
import { Log, tailLog } from '../../lib/store/log.ts'
import { StateFile } from '../../lib/store/state-file.ts'
import { DAY, fakeClock, journalFiles, journalLines, pass, tempFolder } from '../support/in-process.ts'
import { asText, life, openState } from './open-journal.ts'

const scanner = vi.hoisted(() => ({ isOn: false, refused: new Set<string>() }))
vi.mock('node:fs/promises', async (original) => {
  const fs = await original<any>()
  const busyOnce =
    (name: string) =>
    (path, ...rest) => {
      const call = `${name} ${path} ${typeof rest[0] === 'string' ? rest[0] : ''}`
      if (!scanner.isOn || scanner.refused.delete(call)) return fs[name](path, ...rest)
      scanner.refused.add(call)
      return Promise.reject(Object.assign(new Error('resource busy or locked'), { code: 'EBUSY' }))
    }
  return { ...fs, ...Object.fromEntries(['open', 'readFile', 'readdir', 'rm'].map((name) => [name, busyOnce(name)])) }
})

const TODAY = 'queue-2026-03-10.jsonl'
const numbers = (folder: string) => journalLines(folder).map(({ n }) => n)
const upTo = (last: number, first = 1) => Array.from({ length: last - first + 1 }, (_, index) => first + index)

function saveAs(path: string, text: string) {
  writeFileSync(`${path}.tmp`, text)
  renameSync(`${path}.tmp`, path)
}

describe.each([0, 3000])('a journal with %i more lines that is', (padding) => {
  const older = (text: string) => text.split('\n').slice(0, -4).join('\n') + '\n'
  it.each<[string, (path: string, text: string) => void]>([
    ['replaced by a copy', saveAs],
    ['replaced by an older copy', (path, text) => saveAs(path, older(text))],
    ['overwritten with an older copy', (path, text) => writeFileSync(path, older(text))],
    [
      'overwritten with an older copy in CRLF',
      (path, text) => writeFileSync(path, older(text).replaceAll('\n', '\r\n')),
    ],
    ['cut in a line', (path, text) => writeFileSync(path, text.slice(0, -300))],
    ['deleted', (path) => rmSync(path)],
  ])('%s is whole again before the next write counts', async (_, change) => {
    fakeClock()
    const folder = tempFolder()
    const path = join(folder, TODAY)
    writeFileSync(path, asText([...Array(padding).fill({ text: 'x'.repeat(500) }), ...life('a')]))
    const { write, warnings, journal } = await openState(folder)
    await write(life('b', 'received', 'queued'))
    change(path, readFileSync(path, 'utf8'))
    const wasReplaced = existsSync(path)
    await write(life('b', 'delivered', 'running'))
    expect(numbers(folder)).toEqual(upTo(padding + 10))
    await write(life('b', 'replied'))
    expect(warnings).toEqual([
      { event: 'journal file restored', day: '2026-03-10', loss: wasReplaced ? 'replaced' : 'deleted' },
    ])
    expect(existsSync(join(folder, `replaced-${TODAY}`))).toBe(wasReplaced)
    await journal.close()
    const again = await openState(folder)
    expect([again.journal.gaps, again.state.ledger.totals.replied]).toEqual([[], 2])
  })
})

it.each(['write', 'stop'])(
  'a deleted folder gets back what is unfinished and its small files at a %s',
  async (next) => {
    fakeClock()
    const folder = tempFolder()
    writeFileSync(join(folder, 'queue-2026-03-07.jsonl'), asText(life('done')))
    writeFileSync(join(folder, 'queue-2026-03-08.jsonl'), asText(life('waiting', 'received', 'queued'), 7))
    writeFileSync(join(folder, 'queue-2026-03-09.jsonl'), asText(life('later'), 9))
    writeFileSync(join(folder, 'cursor.txt'), 'bot AAA\n')
    await Cursors.open(folder)
    const openCount = () => StateFile.open(join(folder, 'state.json'), v.object({ count: v.optional(v.number(), 0) }))
    await (await openCount()).update(() => ({ count: 5 }))
    const { journal, write } = await openState(folder)
    rmSync(folder, { recursive: true })
    await (next === 'write' ? write(life('new')) : journal.close())
    expect(numbers(folder)).toEqual(upTo(next === 'write' ? 20 : 14, 7))
    expect([(await Cursors.open(folder)).get('bot'), (await openCount()).value.count]).toEqual(['AAA', 5])
  },
)

it('a scanner that holds each file for a moment fails no start, write or retention', async () => {
  const folder = tempFolder()
  writeFileSync(join(folder, 'queue-2019-01-01.jsonl'), asText(life('a')))
  writeFileSync(join(folder, 'queue-2020-03-01.jsonl'), `${asText(life('b'), 7)}{"v":1,`)
  writeFileSync(join(folder, 'cursor.txt'), 'bot AAA\n')
  writeFileSync(join(folder, 'wechat-queue-2020-02-29.log'), '')
  scanner.isOn = true
  onTestFinished(() => void (scanner.isOn = false))
  const { journal } = await openState(folder)
  journal.append({} as any)
  expect([await journal.trySync(), await removeExpired(journal, 30)]).toEqual([true, 1])
  expect([(await Cursors.open(folder)).get('bot'), numbers(folder)]).toEqual(['AAA', upTo(13, 7)])
})

describe('a wrong clock', () => {
  const stamped = (id: string, time: number) => [
    { ...life(id)[0], raw: { create_time_ms: time } },
    ...life(id, 'queued'),
  ]

  async function inUse() {
    fakeClock()
    const [folder, now] = [tempFolder(), Date.now()]
    const open = await openState(folder)
    const log = new Log(folder)
    const useAt = async (days: number, serverDays = 0) => {
      vi.setSystemTime(now + days * DAY)
      await open.write(stamped(`m${numbers(folder).at(-1)}`, now + serverDays * DAY))
      log.info(`day ${days}`)
      await log.flushed()
      return removeExpired(open.journal, 30)
    }
    await useAt(-1, -1)
    await useAt(0)
    return { folder, useAt, ...open }
  }

  it('a year ahead deletes nothing, and leaves no file in the future', async () => {
    const { folder, useAt, journal, warnings } = await inUse()
    expect([await useAt(365), await useAt(366), await useAt(0)]).toEqual([0, 0, 0])
    expect(journalFiles(folder)).toEqual(['09', '10', '11', '12'].map((day) => `queue-2026-03-${day}.jsonl`))
    expect([numbers(folder), warnings.length]).toEqual([upTo(30), 2])
    await useAt(3, 3)
    const log = await tailLog(folder, 10)
    expect([log.length, log.at(-1)]).toEqual([6, expect.stringContaining('day 3')])
    await journal.close()
    await pass(1000)
    expect((await openState(folder)).journal.gaps).toEqual([])
  })

  it('a year behind renames and deletes nothing', async () => {
    const { folder, useAt } = await inUse()
    expect([await useAt(-365), await useAt(0)]).toEqual([0, 0])
    expect(journalFiles(folder)).toEqual(['queue-2026-03-09.jsonl', TODAY])
  })

  it('is told from a long absence by the time that WeChat gives', async () => {
    expect(await (await inUse()).useAt(365, 365)).toBe(2)
  })

  it('is believed on its third date', async () => {
    const { useAt } = await inUse()
    expect([await useAt(60), await useAt(61), await useAt(62)]).toEqual([0, 0, 2])
  })
})
