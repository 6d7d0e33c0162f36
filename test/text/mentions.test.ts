import { expect, it } from 'vitest'
import { findMentions } from '../../lib/text/mentions.ts'

const mentioned = async (text, names, root = '/home/me/work') =>
  (
    await findMentions(
      text,
      names.map((name) => `deliverables/${name}`),
      [root],
    )
  ).map(({ paths }) => paths.join(' or ').replaceAll('deliverables/', ''))

it.each([
  ['a.pdf', 'a.pdf'],
  ['a.pdf', 'See a.pdf. Or not'],
  ['a.pdf', '文件a.pdf已生成'],
  ['a.pdf', '见：“A.PDF”。'],
  ['a.pdf', '**a.pdf**'],
  ['a.pdf', 'see _a.pdf_ now'],
  ['a.pdf', '`deliverables/a.pdf`'],
  ['a.pdf', '保存在./deliverables/a.pdf中'],
  ['a.pdf', '.\\deliverables\\a.pdf'],
  ['a.pdf', '在/home/me/work/deliverables/a.pdf'],
  ['a.pdf', '[x](file:///home/me/work/deliverables/a.pdf#page=2)'],
  ['a.pdf', '~/work/deliverables/a.pdf'],
  ['报告.pdf', '请查收报告.pdf，谢谢'],
  ['报告.pdf', '1.报告.pdf'],
  ['报告.pdf', '①报告.pdf'],
  ['报告 (终).pdf', '[下载](deliverables/%E6%8A%A5%E5%91%8A%20%28%E7%BB%88%29.pdf)'],
  ['my [v2] (1).pdf', '[x](<deliverables/my [v2] (1).pdf>)'],
  ['my_file[1].pdf', 'my\\_file\\[1\\].pdf'],
  ['_a.pdf', 'deliverables\\_a.pdf'],
  ['100%.txt', '100%.txt'],
  ['a%20b.txt', 'a%20b.txt'],
  ['cafe\u0301.txt', 'caf\u00e9.txt'],
  ['q1/a.pdf', 'a.pdf'],
  ['q1/a.pdf', 'q1\\a.pdf'],
  ['q1/a.pdf', 'deliverables/q1/a.pdf'],
])('finds %j in %j', async (name, text) => expect(await mentioned(text, [name, 'other.txt'])).toEqual([name]))

it.each([
  'file:///C:/Users/我%20的/deliverables/a.pdf',
  'c:\\Users\\我 的\\deliverables\\a.pdf',
  '"C:\\\\Users\\\\我 的\\\\deliverables\\\\a.pdf"',
])('finds the Windows path %j', async (text) =>
  expect(await mentioned(text, ['a.pdf'], 'C:\\Users\\我 的')).toEqual(['a.pdf']),
)

it.each([
  'data.pdf',
  'my-a.pdf my_a.pdf v1.a.pdf 旧_a.pdf éa.pdf',
  'a.pdfx a.pdf.bak a.pdf_old a.pdf/inside',
  'src/a.pdf ../a.pdf /tmp/a.pdf https://x.test/a.pdf',
  'deliverables/../a.pdf',
  'deliverables/missing/a.pdf',
  '/elsewhere/deliverables/a.pdf old-deliverables/a.pdf ../deliverables/a.pdf',
  '/backup/home/me/work/deliverables/a.pdf',
  '/home/me/work/a.pdf',
])('finds no a.pdf in %j', async (text) => expect(await mentioned(text, ['a.pdf'])).toEqual([]))

it('lists each file once, by first mention', async () => {
  expect(await mentioned('b.txt, a.txt, deliverables/b.txt', ['a.txt', 'b.txt', 'c.txt'])).toEqual(['b.txt', 'a.txt'])
})

it('takes the longest name that fits', async () => {
  expect(await mentioned('见年度报告.pdf', ['报告.pdf', '年度报告.pdf'])).toEqual(['年度报告.pdf'])
  expect(await mentioned('report (1).pdf', ['report', 'report (1).pdf'])).toEqual(['report (1).pdf'])
})

it('tells files of one name apart as far as the text does', async () => {
  expect(await mentioned('a.pdf', ['new/a.pdf', 'a.pdf'])).toEqual(['a.pdf'])
  expect(await mentioned('[a.pdf](deliverables/new/a.pdf)', ['new/a.pdf', 'a.pdf'])).toEqual(['new/a.pdf'])
  expect(await mentioned('a.pdf', ['x/a.pdf', 'y/a.pdf'])).toEqual(['x/a.pdf or y/a.pdf'])
  expect(await mentioned('A.pdf and a.pdf', ['a.pdf', 'A.pdf'])).toEqual(['A.pdf', 'a.pdf'])
})

it('finds a name at any depth of a long text, and no part of one', async () => {
  expect(await mentioned(`${'data.pdf '.repeat(20_000)}b.pdf`, ['a.pdf', 'b.pdf'])).toEqual(['b.pdf'])
})
