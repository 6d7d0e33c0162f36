import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished, vi } from 'vitest'
import { searchNewestFirst, type SearchOptions } from '../../lib/journal/search.ts'
import { fileHandle, tempFolder } from '../support/in-process.ts'
import { asText } from './open-journal.ts'

function history(...days: string[][]) {
  const folder = tempFolder()
  let n = 1
  for (const [index, texts] of days.entries()) {
    const lines = texts.map((text) => ({ text }))
    writeFileSync(join(folder, `queue-2026-03-0${index + 1}.jsonl`), `${asText(lines, n)}null\n{"v":1,\n`)
    n += texts.length
  }
  return folder
}

const numbers = (folder: string, needle: string, options?: SearchOptions) =>
  Array.fromAsync(searchNewestFirst(folder, needle, options), ({ n }) => n)

it('finds entries newest first, and pages back from any of them', async () => {
  const day = ['hit', 'x'.repeat(300_000), 'hit']
  const folder = history(day, day, day)
  const all = [9, 7, 6, 4, 3, 1]
  expect(await numbers(folder, 'hit')).toEqual(all)
  for (let before = 1; before <= 10; before++) {
    expect(await numbers(folder, 'hit', { before })).toEqual(all.filter((n) => n < before))
  }
})

it('reads no further than the caller iterates', async () => {
  const day = Array(2000).fill('x'.repeat(500))
  const folder = history(day, [...day, 'recent'])
  const reads = vi.spyOn(fileHandle, 'read')
  onTestFinished(() => reads.mockRestore())
  const search = searchNewestFirst(folder, 'recent')
  expect((await search.next()).value).toMatchObject({ n: 4001 })
  await search.return(undefined)
  expect(reads).toHaveBeenCalledOnce()
})

it.each([
  [' readme ', [2, 1]],
  ['ＲＥａｄ', [2, 1]],
  ['报表,"q3"', [3]],
  ['c:\\é', [4]],
  ['.*', []],
])('matches the typed words %j in any case and width', async (words, expected) => {
  const folder = history(['README.md', 'ｒｅａｄｍｅ', '报表，"Q3"', 'C:\\É'])
  expect(await numbers(folder, words, { typed: true })).toEqual(expected)
})
