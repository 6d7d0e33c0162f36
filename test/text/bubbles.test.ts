import * as fc from 'fast-check'
import { Lexer, marked } from 'marked'
import { describe, expect, it } from 'vitest'
import { bubbleCutter } from '../../lib/text/bubbles.ts'

function cutAll(text, ...limits) {
  const cut = bubbleCutter(text)
  const bubbles = []
  for (let offset = 0; offset < text.length;) {
    const limit = limits[bubbles.length % limits.length]
    const bubble = cut(offset, limit)
    if (bubble.end <= offset || bubble.end > text.length) throw new Error(`Went from ${offset} to ${bubble.end}`)
    if (bubble.text.length > limit || !bubble.text.trim()) throw new Error(`Bad bubble ${JSON.stringify(bubble)}`)
    bubbles.push({ ...bubble, offset, limit })
    offset = bubble.end
  }
  return bubbles
}
const split = (text, limit) => cutAll(text, limit).map((bubble) => bubble.text)
const numbered = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join('\n')
const visible = (text) => text.replace(/\s/g, '')

/** What marked, as an independent reader, takes for fenced code. */
function codeIn(markdown) {
  const blocks = []
  marked.walkTokens(Lexer.lex(markdown), (token) => void (token.type === 'code' && blocks.push(token)))
  return blocks
}
const isBalanced = (bubble) => codeIn(bubble).every(({ raw }) => /^\s*(`{3,}|~{3,})[^]*\n\s*\1\s*$/.test(raw))

describe('where it cuts', () => {
  it('keeps a text that fits whole', () => {
    const text = `${numbered(20, (i) => `第${i}段。\n`)}\n| a |\n|---|\n| 1 |`
    expect(split(text, text.length)).toEqual([text])
  })

  it('prefers the end of a block', () => {
    const [a, b] = ['甲。\n'.repeat(20).trim(), '乙。\n'.repeat(20).trim()]
    expect(split(`${a}\n\n${b}`, 100)).toEqual([a, b])
  })

  it('takes a heading along with its text', () => {
    const [a, b] = ['a'.repeat(70), `## 标题\n\n${'b'.repeat(60)}`]
    expect(split(`${a}\n\n${b}`, 100)).toEqual([a, b])
  })

  it('fills a bubble though a big block follows', () => {
    const bubbles = split(`如下：\n\n\`\`\`\n${numbered(19, (i) => `line ${i}`)}\n\`\`\``, 100)
    expect(bubbles).toHaveLength(2)
    expect(bubbles[0]).toContain('line 5')
  })

  it('cuts a paragraph when that saves a bubble', () => {
    expect(split(Array(3).fill('这是一句话。'.repeat(180)).join('\n\n'), 2000)).toHaveLength(2)
  })

  it('falls back on sentences, words and characters', () => {
    expect(split('他说：“好的，可以。”'.repeat(9), 40)).toEqual(Array(3).fill('他说：“好的，可以。”'.repeat(3)))
    expect(split('Pi is 3.14 or so. It never ends at all, they say.', 40)[0]).not.toMatch(/3\.$/)
    expect(split('seventy '.repeat(30), 43).join(' ')).toBe('seventy '.repeat(30).trim())
    for (const character of ['👨‍👩‍👧‍👦', '🇨🇳', 'e\u0301', '𠮷']) {
      for (const bubble of split(character.repeat(50), 41)) expect(bubble.replaceAll(character, '')).toBe('')
    }
  })

  it('repeats the header of a table only if it is small', () => {
    const rows = numbered(40, (i) => `| ${i} | x |`)
    for (const bubble of split(`| a | b |\n|---|---|\n${rows}`, 100)) expect(bubble).toMatch(/^\| a \| b \|\n.*\n\| \d/)
    expect(split(`| ${'a'.repeat(40)} | b |\n|---|---|\n${rows}`, 100)[1]).toMatch(/^\| \d/)
  })

  it('has nothing to send for a blank text', () => {
    expect(bubbleCutter(' \n')(0, 40)).toEqual({ text: '', end: 2 })
  })
})

describe('fences', () => {
  const code = (margin) => numbered(30, (i) => `${margin}${i % 2 ? '  ' : ''}call(${i})`)

  it.each([
    ['backticks', `\`\`\`js\n${code('')}\n\`\`\`\nafter`],
    ['tildes', `~~~js\n${code('')}\n\`\`\`\n${code('')}\n~~~`],
    ['a long fence', `\`\`\`\`js\n\`\`\`\n${code('')}\n\`\`\`\n\`\`\`\``],
    ['a list', `1. run\n   \`\`\`js\n${code('   ')}\n   \`\`\`\n2. done`],
    ['a nested list', `- a\n  - b\n    \`\`\`js\n${code('    ')}\n    \`\`\`\n  - c`],
    ['a bullet line', `- \`\`\`js\n${code('  ')}\n  \`\`\``],
    ['a quote', `> \`\`\`js\n${code('> ')}\n> \`\`\``],
    ['an unclosed one', `\`\`\`js\n${code('')}`],
  ])('stay balanced, with the code intact: %s', (_, text) => {
    for (let limit = 50; limit < 600; limit += 7) {
      const bubbles = split(text, limit)
      const blocks = bubbles.flatMap(codeIn)
      expect(bubbles.filter((bubble) => !isBalanced(bubble))).toEqual([])
      expect(blocks.map((block) => block.text).join('\n')).toBe(codeIn(text)[0].text)
      expect(new Set(blocks.map((block) => block.lang))).toEqual(new Set(['js']))
    }
  })

  it('makes no bubble of a closing fence alone', () => {
    expect(split(`\`\`\`\n${'x'.repeat(32)}\n\`\`\`\`\`\``, 40)).toEqual([`\`\`\`\n${'x'.repeat(32)}\n\`\`\``])
  })

  it('stay balanced in any well-formed answer', async () => {
    const words = fc.string({ unit: fc.constantFrom('word ', '中文', '。', '😀', 'x'), minLength: 1, maxLength: 40 })
    const fenced = fc
      .tuple(fc.constantFrom('```', '~~~', '````'), fc.array(words, { minLength: 1 }), fc.boolean())
      .map(([marker, lines, inList]) => (inList ? ['- item'] : []).concat(`${marker}py`, lines, marker))
      .map((lines) => lines.join(lines[0] === '- item' ? '\n  ' : '\n'))
    const codeOf = (text) => visible(codeIn(text).reduce((all, block) => all + block.text, ''))
    await fc.assert(
      fc.property(fc.array(fc.oneof(words, fenced), { minLength: 1 }), fc.integer({ min: 40, max: 200 }), (all, n) => {
        const text = all.join('\n\n')
        const bubbles = split(text, n)
        expect(bubbles.filter((bubble) => !isBalanced(bubble))).toEqual([])
        expect(bubbles.map(codeOf).join('')).toBe(codeOf(text))
      }),
      { seed: 2, numRuns: 300 },
    )
  })
})

it('loses nothing and keeps the order, for any text and any limits', async () => {
  const marks = ['\n', '\n\n', ' ', '\t', '\r', '\u3000', '```', '\n```\n', '\n~~~js\n', '\n- ', '\n> ', '\n# ', '。']
  const odd = ['\n|a|\n|-|\n|', ' '.repeat(70), '`'.repeat(45), '\u0301'.repeat(50), 'x'.repeat(60), '\n    ', '👨‍👩‍👧']
  const unit = fc.oneof(fc.constantFrom(...marks, ...odd), fc.string({ unit: 'grapheme', maxLength: 8 }))
  const words = (text) => text.replace(/[\s!-/:-@[-`{-~！-／：-＠［-｀｛-～]/g, '')
  const texts = fc.string({ unit, maxLength: 80, size: 'max' }).filter((text) => text.trim() !== '')
  await fc.assert(
    fc.property(texts, fc.array(fc.integer({ min: 40, max: 160 }), { minLength: 1 }), (text, limits) => {
      for (const { offset, limit, ...bubble } of cutAll(text, ...limits)) {
        expect(bubble.text.isWellFormed()).toBe(true)
        expect(words(bubble.text)).toContain(words(text.slice(offset, bubble.end)))
        expect(bubbleCutter(text)(offset, limit)).toEqual(bubble)
      }
    }),
    { seed: 3, numRuns: 500 },
  )
})

it.each(['> ', '- ', '`', '```\n', '|-', 'a\n', '\u0301', '中'])('packs a flood of %j tightly', (unit) => {
  const text = unit.repeat(200_000 / unit.length)
  expect(split(text, 2000).length).toBeLessThan(105)
})
