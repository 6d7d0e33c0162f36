import { marked } from 'marked'
import { expect, it } from 'vitest'
import { byteSize, clip, excerpt, fenced, literal, plain, span } from '../../lib/text/format.ts'

it('clips between characters, and only what is too long', () => {
  const family = '👨‍👩‍👧'
  expect(clip(family.repeat(3), 2)).toBe(`${family}${family}…`)
  expect(clip(family.repeat(2), 2)).toBe(family.repeat(2))
})

it('gives an excerpt on one line', () => {
  expect(excerpt(' 第一行\r\n\n第二行　完 ')).toBe('第一行 第二行 完')
  expect(excerpt('a'.repeat(1000), 3)).toBe('aaa…')
})

it.each(['plain', '```\n# out\n```', '`````'])('fences %j so that it stays one block of code', (text) => {
  expect([...marked.lexer(fenced(text))]).toMatchObject([{ type: 'code', text }])
})

it('gives a span in its largest fitting unit', () => {
  const spans = [0, 59_000, 59_600, 600_000, 5_400_000, 14_400_000, 1_728_000_000].map((ms) => span(ms))
  expect(spans).toEqual(['1 s', '59 s', '1 min', '10 min', '1.5 h', '4 h', '20 days'])
})

it('gives a size in its largest fitting unit', () => {
  expect([0, 1023, 1024, 1_572_864].map(byteSize)).toEqual(['0 B', '1023 B', '1 KB', '1.5 MB'])
})

it('takes out what a phone’s keyboard adds', () => {
  expect(['\uFEFF　ＡＬＬ。', 'All！ ', 'a\u200Bll～', 'all...'].map(plain)).toEqual(Array(4).fill('all'))
  expect(plain('v1.2, b')).toBe('v1.2, b')
})

it.each(['**a**', 'D:\\a_b\\*.txt', '`a` ``b', '[a](https://b.test)', '# a', '1. a', 'a<b'])(
  'puts %j into a sentence as it is',
  (text) => expect(marked.Lexer.lexInline(literal(text))).toMatchObject([{ type: 'codespan', text }]),
)

it('leaves ordinary words bare, on one line', () => {
  expect(literal(' 看看 /srv/my-app\r\n2.0 ')).toBe('看看 /srv/my-app 2.0')
})
