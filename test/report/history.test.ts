import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { joinTurns } from '../../lib/report/describe.ts'
import { readHistory, type Query } from '../../lib/report/history.ts'
import { scratch } from '../support/e2e.ts'

/** A journal with one file for each list of lines. */
function journalOf(...days: object[][]) {
  const folder = scratch()
  let n = 0
  for (const [day, lines] of days.entries()) {
    const text = lines.map((line) => `${JSON.stringify({ v: 2, n: ++n, at: new Date(n).toISOString(), ...line })}\n`)
    writeFileSync(join(folder, `queue-2027-01-0${day + 1}.jsonl`), text.join(''))
  }
  return folder
}

function life(
  id: string,
  text: string,
  { answer = 'ok', from = 'me', lead = undefined as any, files = [] as object[] } = {},
) {
  return [
    { id, state: 'received', from, kind: 'text', text, raw: {} },
    { id, state: 'queued', extras: { files } },
    { id, state: 'delivered', session: 's', dshId: id, attempt: 1, with: lead },
    { id, state: 'running' },
    {
      id,
      state: 'replied',
      with: lead,
      out: lead ? [] : [{ key: id, to: from, kind: 'answer', message: id, text: answer }],
    },
  ]
}

const found = async (folder: string, query: Query) => (await readHistory(folder, query)).rows.map(({ id }) => id)

test.each([{}, { words: 'note' }, { from: 'me' }])(
  'the pages of %o hold each message once, across days',
  async (query) => {
    const ids = Array.from({ length: 45 }, (_, index) => `m${index}`)
    const lines = ids.flatMap((id) => life(id, `note ${id}`))
    // The day changes in the middle of a message's life.
    const folder = journalOf(lines.slice(0, 52), lines.slice(52, 127), lines.slice(127))
    const pages = [await readHistory(folder, query)]
    while (pages.at(-1)!.next) pages.push(await readHistory(folder, { ...query, before: pages.at(-1)!.next }))
    expect(pages.map(({ rows }) => rows.length)).toEqual([20, 20, 5])
    expect(pages.flatMap(({ rows }) => rows.map(({ id, state }) => `${id} ${state}`))).toEqual(
      ids.toReversed().map((id) => `${id} replied`),
    )
  },
)

test('words are text: they match neither as a pattern nor in the journal’s own fields', async () => {
  const folder = journalOf([
    ...life('a', 'C:\\work "x" (1+1)'),
    ...life('b', 'plain', { answer: 'Line\nbreak', from: 'ann' }),
  ])
  for (const words of ['c:\\work', '"X"', '（１＋１）']) expect(await found(folder, { words })).toEqual(['a'])
  for (const words of ['.*', 'received', 'nbreak']) expect(await found(folder, { words })).toEqual([])
  expect(await found(folder, { words: 'break line', from: 'ann' })).toEqual(['b'])
  expect(await found(folder, { words: 'break line', from: 'me' })).toEqual([])
})

test('a caption and its file are found together, by the words of either or as needing attention', async () => {
  const file = life('file', '', { files: [{ kind: 'file', name: 'plan.pdf' }] })
  const caption = life('caption', 'read this', { lead: 'file' })
  const folder = journalOf([...file.flatMap((line, index) => [line, caption[index]!]), ...life('later', 'other')])
  const pages = [
    readHistory(folder, { words: 'plan' }),
    readHistory(folder, { words: 'read' }),
    readHistory(folder, {}, ['file']),
  ]
  for (const { rows } of await Promise.all(pages)) {
    expect(joinTurns(rows)).toMatchObject([{ id: 'file', text: 'read this', files: [{ name: 'plan.pdf' }] }])
  }
})
