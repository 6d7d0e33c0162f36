import fc from 'fast-check'
import { expect, it } from 'vitest'
import { forWeChat } from '../../lib/text/markdown.ts'

it.each([
  ['\ufeff  a\r\nb\rc \n', 'a\nb\nc'],
  ['a\ud83d b', 'a\ufffd b'],
  ['##### 五\n###### six\n#### four', '五\nsix\n#### four'],
  ['> ##### 五', '> 五'],
  ['这是*重点*内容，_也是_ 和 *English*', '这是重点内容，也是 和 *English*'],
  ['***很重要***', '**很重要**'],
  ['**粗 *斜* 体** [*链接*](http://a/b)', '**粗 斜 体** [链接](http://a/b)'],
  ['* *一*\n  * *二*\n\n    *三*\n> *四\n> 五*', '* 一\n  * 二\n\n    三\n> 四\n> 五'],
  ['| *甲* | `*乙*` |\n|---|---|\n| *丙* | a\\|b |', '| 甲 | `*乙*` |\n|---|---|\n| 丙 | a\\|b |'],
  ['看 ![走势图](https://a.test/b.png "t")。', '看 走势图 (https://a.test/b.png)。'],
  ['![](deliverables/a.png)', 'deliverables/a.png'],
  ['```\n*码*\n```\n*文*', '```\n*码*\n```\n文'],
])('rewrites %j', (markdown, shown) => expect(forWeChat(markdown)).toBe(shown))

it.each([
  '算 `2*3*4` 和 2*3*4，改 `__init__.py` 和 __init__.py',
  '2*3 等于 6，4*5 等于 20',
  '删除 *.ts和*.js',
  '`*中文*` 与 ``a ` *中*`` 与 `跨\n*行* 的`',
  '```md\n##### 标题\n*中文* ![a](b)\n```',
  '~~~\n```\n*中文*\n~~~',
  '````\n```\n*中文*\n```\n````',
  '1. 步骤\n   ```\n   *中文*\n\n   ##### x\n   ```',
  '- ```\n  *中文*\n  ```',
  '> ```\n> *中文*\n> ```',
  '```\n> ```\n*中文*',
  '例：\n\n    *中文*\n    ##### x',
  '- 例：\n\n      *中文*',
  '- 甲*乙\n- 丙*丁',
  '| 甲*乙 | 丙*丁 |\n|---|---|',
  '\\*中文\\* https://a.test/_中文_/x <b>&amp;</b>  \n- [ ] 待办\n\n\n---\n####### 七',
])('leaves %j as written', (markdown) => expect(forWeChat(markdown)).toBe(markdown))

it.each(['> ', '- ', '*中 ', '*_', '![中](', '[', '`中*', '<a *中'])('survives a flood of %j', (unit) => {
  const flood = `${unit.repeat(50_000)}中`
  expect(forWeChat(`${flood}\n\n*完*`)).toBe(`${flood}\n\n完`)
})

it('removes nothing but marks', () => {
  const piece = fc.constantFrom(...'* ** _ ` ``` ##### > - | [ ] ( ) \\ 中 文 a 1 😀 <b>'.split(' '), ' ', '\n', '\t')
  const words = (text) => text.replace(/[*_#\s]/g, '')
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 60, size: 'max' }), (text) => {
      expect(words(forWeChat(text))).toBe(words(text))
    }),
    { seed: 1, numRuns: 1000 },
  )
})
