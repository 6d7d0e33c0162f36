import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { markersFor, readChoice } from '../../lib/prompts/choice.ts'

const LABELS = ['Red (Recommended)', 'Dark green', '蓝色', 'Salt, pepper']
const [RED, GREEN, BLUE, SALT] = LABELS

it.each([
  ['2', [GREEN]],
  [' ２。', [GREEN]],
  ['②', [GREEN]],
  ['DARK GREEN!', [GREEN]],
  ['red', [RED]],
  ['salt, pepper', [SALT]],
  ['1,3', [RED, BLUE]],
  ['1 3', [RED, BLUE]],
  ['1、3', [RED, BLUE]],
  ['３，　１', [BLUE, RED]],
  ['1\r\n3\r\n', [RED, BLUE]],
  ['3, 3', [BLUE]],
  ['蓝色、dark green', [BLUE, GREEN]],
  ['蓝色, 1', [BLUE, RED]],
])('reads %j as a choice', (reply, selected) => {
  expect(readChoice(reply, LABELS, true)).toEqual({ selected })
})

it.each(['0', '5', '13', '1,5', '-1', '1.5', '2 but lighter', '不要蓝色', 'ＰＩＮＫ。', '？'])(
  'passes %j on as it was typed',
  (reply) => expect(readChoice(` ${reply} `, LABELS, true)).toEqual({ selected: [], custom: reply }),
)

it('picks none of several where only one may be chosen, and names them instead of their numbers', () => {
  expect(readChoice('2,3', LABELS, false)).toEqual({ selected: [], custom: 'Dark green, 蓝色' })
})

it('letters options that begin with numbers, so that a number is never a place in their list', () => {
  const labels = ['2', '3', '5 份']
  expect(markersFor(labels)).toEqual(['A', 'B', 'C'])
  expect(['3', 'ｃ', 'a b', '1', '5'].map((reply) => readChoice(reply, labels, true))).toEqual([
    { selected: ['3'] },
    { selected: ['5 份'] },
    { selected: ['2', '3'] },
    { selected: [], custom: '1' },
    { selected: [], custom: '5' },
  ])
})

it('keeps a number as words where there are no options', () => {
  expect(readChoice('1', [], false)).toEqual({ selected: [], custom: '1' })
})

it('gives offered labels or words for any reply, never both and never nothing', async () => {
  const piece = fc.oneof(
    fc.constantFrom('1', '４', '9', ',', '、', ' ', '\n', ...LABELS),
    fc.string({ unit: 'grapheme' }),
  )
  const replies = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(''))
  const holds = (reply, allowsSeveral) => {
    fc.pre(reply.trim() !== '')
    const { selected, custom } = readChoice(reply, LABELS, allowsSeveral)
    expect(LABELS).toEqual(expect.arrayContaining(selected))
    expect(selected.length > 0).toBe(!custom)
    expect(selected.length).toBeLessThanOrEqual(allowsSeveral ? LABELS.length : 1)
  }
  await fc.assert(fc.property(replies, fc.boolean(), holds), { seed: 5, numRuns: 500 })
})
