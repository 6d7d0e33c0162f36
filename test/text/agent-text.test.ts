import { expect, it } from 'vitest'
import { readAgentText } from '../../lib/text/agent-text.ts'

const CARD = '```action-card\n{"action":"install",\n"title":"装插件","brief":"能读 PDF"}\n```'

it.each([
  ['<think>\n先想想\n```\n</think>\n\n答案<br>完', '答案\n完'],
  ['一\n\n<thinking>second step</thinking>二', '一\n\n二'],
  ['<think></think>好', '好'],
  ['甲<br/>乙<BR />丙', '甲\n乙\n丙'],
  ['| a<br>b |\n|---|\n| 1<br>2 |', '| a; b |\n|---|\n| 1; 2 |'],
  [`要装吗？\n\n${CARD}\n\n完`, '要装吗？\n\n装插件\n能读 PDF\n\n完'],
  ['好了。\r\n~~~ Action-Card\r\n{"action":', '好了。'],
])('rewrites %j', async (written, text) => expect((await readAgentText(written)).text).toBe(text))

it.each([
  ['见 [app.ts:24](</my code/app.ts#L24>)', '见 app.ts:24', '/my code/app.ts'],
  ['![走势](deliverables/%E5%9B%BE.png "t")', '走势 (图.png)', 'deliverables/图.png'],
  ['![](file:///C:/out/a_b.png)', '`a_b.png`', 'C:/out/a_b.png'],
  ['[`a.ts`](src/a.ts:3:1)', '`a.ts`', 'src/a.ts'],
  ['[报告](D:\\年度 报告 (1).pdf)', '报告 (年度 报告 (1).pdf)', 'D:\\年度 报告 (1).pdf'],
])('names the local file of %j', async (written, text, path) => {
  expect(await readAgentText(written)).toEqual({ text, withLinks: written, links: [path] })
})

it.each([
  '模型把推理放在 <think>这里的内容</think> 里',
  '<think>…</think> 是推理标签',
  '<think> opens it and </think> closes it',
  '<think>\n没有写完',
  '`<think>a b c</think>` `<br>` `[a](/b.txt)`',
  `\`\`\`\`\n<think>\nx\n</think>\n<br>[a](/b.txt)\n${CARD}\n\`\`\`\``,
  '用 <br> 换行，也就是<br>标签',
  '[文档](https://a.test/b.pdf) [顶部](#top) handlers[0](a.b) [1,2](3/4)',
])('leaves %j as written', async (text) => expect(await readAgentText(text)).toMatchObject({ text, links: [] }))

it('lets other work run while it reads a long text', async () => {
  let hasRun = false
  setImmediate(() => (hasRun = true))
  const { text } = await readAgentText('a<br>b\n'.repeat(100_000))
  expect([hasRun, text === 'a\nb\n'.repeat(100_000).trim()]).toEqual([true, true])
})
