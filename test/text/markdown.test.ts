import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { bubbleCutter } from '../../lib/text/bubbles.ts'
import { screenOf } from '../support/wechat/screen.ts'

function bubblesOf(text, limit = 2000) {
  const cut = bubbleCutter(text)
  const bubbles = []
  for (let offset = 0; offset < text.length;) {
    const bubble = cut(offset, limit)
    expect(bubble.text.length).toBeLessThanOrEqual(limit)
    bubbles.push(bubble.text)
    offset = bubble.end
  }
  return bubbles
}

/** What is left of `written` from the first character that the screen does not show in its turn. */
function missing(written, screen) {
  const wanted = [...written.normalize('NFKC').replace(/\s/g, '')]
  let found = 0
  for (const character of screen.normalize('NFKC')) if (character === wanted[found]) found++
  return wanted.slice(found).join('')
}

/** Each of these loses something if it is sent as it is. */
const FRAGILE = [
  '总价=单价*数量*折扣',
  '2*3*4',
  'x**2+y**2',
  '剩余<10%时',
  'a < b',
  'List<String>',
  'sales_2026_q3_final.csv',
  '销售_汇总.xlsx',
  '__init__.py',
  'D:\\a_b\\*.txt',
  '\\\\nas\\share',
  'C:\\me\\.ssh',
  'src/**/*.ts,lib/**/*.js',
  '3~5天或7~9天',
  'https://a.test/x_y_z?q=a_b',
  'handlers[i](x)',
]

it.each([...FRAGILE, '>10% 才算', '+ 5', '[1]: https://a.test', '1. a\n7. b'])('shows all of %j', (text) => {
  expect(missing(text, screenOf(text))).not.toBe('')
  expect(missing(text, screenOf(bubblesOf(text)[0]))).toBe('')
})

it.each([
  ['剩余<10%时**不要**重启', '剩余＜10%时**不要**重启'],
  ['已存为sales_q3.csv了, see __init__.py.', '已存为`sales_q3.csv`了, see `__init__.py`.'],
  ['**a_b** `c`_d', '**`a_b`** `c_d`'],
  ['cd ~/a 或 ~/b，要 3~5 天', 'cd `~/a` 或 `~/b`，要 3～5 天'],
  ['a\r\nb\rc\ud83d \n', 'a\nb\nc\ufffd'],
  ['##### 五\n> ###### six\n#### four', '五\n> six\n#### four'],
  ['*重点*，_也是_ 和 *English* ***很重要***', '重点，也是 和 *English* **很重要**'],
  ['看 ![走势图](https://a.test/b.png)。', '看 走势图 (https://a.test/b.png)。'],
  ['| a | b |\n|---|---|\n| `x|y` | 1 | 2 |', '| a | b |\n|---|---|\n| `x｜y` | 1 ｜ 2 |'],
  ['例：\n\n    a < b_c', '例：\n\n    `a < b_c`'],
  ['```py title=a.py\nx\n```', '```py\ntitle=a.py\nx\n```'],
  ['- a\n  ```\nb<c\n```', '- a\n  ```\n  b<c\n  ```'],
  ['a ` b', 'a ｀ b'],
  ['```\nopen', '```\nopen\n```'],
])('sends %j as %j', (text, sent) => expect(bubblesOf(text)).toEqual([sent]))

it.each(['**注意：**这是重点。**“引号”**后面。', '还有**a_b(1).xlsx**和~~（旧的）~~文件'])(
  'shows no marks of %j',
  (text) => {
    expect(screenOf(text)).toMatch(/[*~]/)
    expect(screenOf(bubblesOf(text)[0])).not.toMatch(/[*~]/)
  },
)

it.each([
  '# 标题\n\n**注意**：先备份，~~再删~~。*Really*, _so it is_.\n\n---\n\n> 引用\n\n* 甲\n- [ ] 乙',
  '1. a\n   1. b\n   2. c\n2. d\n\n其次：\n\n1. e',
  '2 * 3 = 6，a > b，C:\\Users\\me，约 3~5 天 &amp; [1] 100%',
  '`2*3*4`、``a ` <b>``、**`a_b`** 和 [**文档**](https://a.test/a_b_(c))',
  '| 甲 | 乙 |\n|:--|--:|\n| **1** | `a_b` |',
  '```md\n##### 标题\n*中文* a_b <c>\n```',
  '1. 步骤\n   ```\n   a_b\n\n   <c>\n   ```\n2. 完',
  '> ```\n> a_b\n> ```',
])('leaves %j as written', (text) => expect(bubblesOf(text)).toEqual([text]))

const limits = fc.oneof(fc.constant(2000), fc.integer({ min: 40, max: 120 }))

it('shows every letter, digit and operator of an answer, wherever it stands and is cut', async () => {
  const phrase = fc.constantFrom(...FRAGILE, '好的', 'word', '5 - 3 + 1 > 2', '2 * 3', 'a|b', '`', 'f(*a,**b)', 'D:\\')
  const wrapped = fc
    .tuple(phrase, fc.constantFrom('%', '%', '**见 % 吧**', '[见 % 吧](https://a.test)', '（%）'))
    .map(([words, form]) => ({ words, source: form.replace('%', () => words) }))
  const forms = ['看 %', '- 看 %', '> 看 %', '## 看 %', '1. 看 %', '\n| 甲 | 乙 |\n|---|---|\n| 看 | % |\n']
  const line = fc
    .tuple(fc.array(wrapped, { minLength: 1, maxLength: 6 }), fc.constantFrom(' ', '，'), fc.constantFrom(...forms))
    .map(([parts, gap, form]) => ({
      // Two backticks make inline code, and a bar in a table makes a cell.
      words: parts.map(({ words }) => words.replace(/[`|]/, '')).join(''),
      source: form.replace('%', () => parts.map(({ source }) => source).join(gap)),
    }))
  await fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 6 }), limits, (lines, limit) => {
      const bubbles = bubblesOf(lines.map(({ source }) => source).join('\n'), limit)
      expect(missing(lines.map(({ words }) => words).join(''), bubbles.map(screenOf).join(''))).toBe('')
    }),
    { seed: 1, numRuns: 1000 },
  )
})

it('loses no letter to any jumble of marks, nor what is appended to a bubble', async () => {
  const marks = '* ** _ __ ` `` ~ ~~ # > - + | [ ] ( ) ! : \\ < <b> <!-- https://a.test 中 文 a 😀'.split(' ')
  const unit = fc.constantFrom(...marks, ' ', '\n', '\n\n', '\n```\n', '\n|-|-|\n', '\n    ')
  const letters = (text) => text.replace(/<(?=https)|[^中文<]/g, '')
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 40, size: 'max' }), limits, (text, limit) => {
      const screens = bubblesOf(text, limit).map((bubble) => screenOf(`${bubble}\n\n**end**`))
      expect(missing(letters(text), screens.join(''))).toBe('')
      for (const screen of screens) expect(screen).toMatch(/(^|\n)end$/)
    }),
    { seed: 1, numRuns: 2000 },
  )
})
