import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, it, vi } from 'vitest'
import { searchNewestFirst } from '../../lib/journal/search.ts'
import { damaged, fakeClock, fileHandle, journalFiles, tempFolder } from '../support/in-process.ts'
import { asText, life, openJournal } from './open-journal.ts'

const TODAY = 'queue-2026-03-10.jsonl'
const YESTERDAY = 'queue-2026-03-09.jsonl'

function folderWith(files: Record<string, string>) {
  fakeClock()
  const folder = tempFolder()
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return folder
}
const read = (folder: string, name = TODAY) => readFileSync(join(folder, name), 'utf8')

describe('a journal that is cut short', () => {
  it('at any byte loads exactly its whole writes, and can be appended to', async () => {
    const folder = folderWith({})
    const path = join(folder, TODAY)
    // No cut is about the disk's speed.
    for (const call of ['sync', 'datasync']) vi.spyOn(fileHandle, call).mockResolvedValue(undefined)
    const writes = fc.array(fc.array(fc.string({ unit: 'binary', maxLength: 4 }), { minLength: 1, maxLength: 3 }), {
      minLength: 2,
      maxLength: 3,
    })
    const property = fc.property(writes, fc.array(fc.nat(), { minLength: 10 }), async (texts, places) => {
      writeFileSync(path, '')
      const { journal } = await openJournal(folder)
      const ends: number[] = []
      for (const write of texts) {
        journal.atomically(() => write.forEach((text) => journal.append({ text })))
        await journal.synced()
        ends.push(readFileSync(path).length)
      }
      await journal.close()
      const bytes = readFileSync(path)
      const nearLineEnds = [...bytes.keys()].flatMap((at) => (bytes[at] === 0x0a ? [at - 1, at, at + 1] : []))
      for (const cut of new Set([...nearLineEnds, ...places.map((place) => place % bytes.length)])) {
        writeFileSync(path, bytes.subarray(0, cut))
        const first = await openJournal(folder)
        first.journal.append({ text: 'new' })
        await first.journal.close()
        const second = await openJournal(folder)
        // Left open, it would take the next cut for a loss and try to put the file back.
        await second.journal.close()
        // A write that lacks only its last newline is whole.
        const expected = [...texts.filter((_, i) => ends[i] - 1 <= cut).flat(), 'new']
        for (const { lines, journal } of [first, second]) {
          expect([lines.map(({ text }) => text), journal.gaps]).toEqual([expected, []])
        }
      }
    })
    await fc.assert(property, { seed: 7, numRuns: 5, endOnFailure: true })
  }, 180_000)

  it('loses a torn line of any length, and says how much was cut off', async () => {
    const sound = asText(life('a'))
    const torn = asText([{ more: true }, { text: 'x'.repeat(300_000) }], 7).slice(0, -10)
    const folder = folderWith({ [TODAY]: sound + torn })
    const { journal } = await openJournal(folder)
    expect([journal.tornBytes, journal.gaps, read(folder)]).toEqual([torn.length, [], sound])
  })
})

describe('a damaged line', () => {
  it.each(['{"v":1,"n":2,"at', 'null', '[]', '{}', '\0\0\0'])(
    '%j stays in the file and shows as a gap',
    async (row) => {
      const text = asText(life('a')).split('\n').with(1, row).join('\n')
      const folder = folderWith({ [TODAY]: text })
      const { journal, ledger } = await openJournal(folder)
      expect([journal.gaps, ledger.totals.replied, ledger.open.size, read(folder)]).toEqual([[2], 1, 0, text])
    },
  )

  it.each([1, 2, 3, 4, 5, 6, 7, 8])('is reported at every start, and hides no later line, at n = %i', async (n) => {
    const text = damaged(asText([...life('a'), ...life('b', 'received', 'queued')]), (line) => line.n === n)
    const folder = folderWith({ [TODAY]: text })
    const first = await openJournal(folder)
    first.journal.append({ text: 'new' })
    await first.journal.close()
    const second = await openJournal(folder)
    expect([first.journal.gaps, second.journal.gaps]).toEqual([[n], [n]])
    expect(second.lines.map((line) => line.n)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9].filter((other) => other !== n))
  })

  it('leaves in doubt only the messages that it may have been about', async () => {
    const lines = [...life('a', 'received', 'delivered'), ...life('b', 'received', 'queued')]
    const { ledger } = await openJournal(folderWith({ [TODAY]: damaged(asText(lines), ({ n }) => n === 3) }))
    expect([...ledger.open.values()].map(({ id, inDoubt }) => [id, inDoubt])).toEqual([
      ['a', true],
      ['b', false],
    ])
  })

  it('is not taken for a torn one if it is a whole file with CR line ends', async () => {
    const text = asText(life('a')).replaceAll('\n', '\r')
    const folder = folderWith({ [TODAY]: text })
    const { journal } = await openJournal(folder)
    expect([journal.gaps, read(folder)]).toEqual([[1], `${text}\n`])
  })

  it('is a gap too if it is sound JSON that the machine refuses', async () => {
    const lines = [...life('a'), ...life('a', 'running', 'running')]
    const { journal, ledger } = await openJournal(folderWith({ [TODAY]: asText(lines) }))
    expect([journal.gaps, ledger.open.size]).toEqual([[7], 0])
  })
})

it.each([
  ['in the newest file', { [TODAY]: `${asText([{}, { v: 99 }])}{"v":99,"n":3` }],
  ['before a torn tail', { [TODAY]: `${asText([{ v: 99 }, {}])}{"v":1,"n":3` }],
  ['in an older file', { [YESTERDAY]: asText([{ v: 99 }]), [TODAY]: '{"v":99,"n":2' }],
])('a newer format %s is refused, and nothing is touched', async (_, files) => {
  const folder = folderWith(files)
  await expect(openJournal(folder)).rejects.toMatchObject({ code: 'NEWER_FORMAT' })
  expect(Object.fromEntries(journalFiles(folder).map((name) => [name, read(folder, name)]))).toEqual(files)
})

it.each<[string, (text: string) => string]>([
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['a byte-order mark', (text) => `\uFEFF${text}`],
  ['blank lines', (text) => `\n${text.replaceAll('\n', '\n \t\n')}\n`],
  ['no final newline', (text) => text.trimEnd()],
  ['all of these', (text) => `\uFEFF${text.replaceAll('\n', '\r\n\r\n').trimEnd()}`],
])('a journal that an editor saved with %s loads whole and can be appended to', async (_, resave) => {
  const folder = folderWith({ [YESTERDAY]: resave(asText(life('a'))), [TODAY]: resave(asText(life('b'), 7)) })
  const first = await openJournal(folder)
  first.journal.append({})
  await first.journal.close()
  const { journal, lines } = await openJournal(folder)
  expect([first.journal.tornBytes, journal.gaps, lines.length]).toEqual([0, [], 13])
  expect(await Array.fromAsync(searchNewestFirst(folder, '"received"'))).toMatchObject([{ id: 'b' }, { id: 'a' }])
})
