import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, describe, expect, it } from 'vitest'
import { readOfficeText } from '../../lib/text/office.ts'
import { remove, tempDir } from '../support/home.ts'
import { docx, paragraph, xlsx, zipOf } from '../support/office.ts'

const folder = tempDir()
afterAll(() => remove(folder))

function read(bytes: Buffer | string, offset = 0, length = 1000) {
  writeFileSync(join(folder, 'file'), bytes)
  return readOfficeText(join(folder, 'file'), offset, length, new AbortController().signal)
}

describe('the text of an Office file', () => {
  it('has a line for each paragraph and table row, without deleted text or a second copy of a text box', async () => {
    const row = `<w:tr><w:tc>${paragraph('甲')}</w:tc><w:tc>${paragraph('12')}</w:tc></w:tr>`
    const box = `<mc:Choice>${paragraph('box')}</mc:Choice><mc:Fallback>${paragraph('box')}</mc:Fallback>`
    const body = `${paragraph('a &lt; b &amp;amp; &#x4e2d;&#25991;')}<w:delText>gone</w:delText><w:tbl>${row}</w:tbl>${box}`
    expect(await read(docx(body))).toBe('a < b &amp; 中文\n甲 | 12 | \nbox\n')
    expect(await read(docx(body), 12, 4)).toBe('中文\n甲')
  })

  it('gives each cell with its address, and the value of a formula', async () => {
    const strings = '<si><t/></si><si><r><t>房</t></r><r><t>租</t></r><rPh><t>fang</t></rPh></si>'
    const rows =
      '<row><c r="A1" t="s"><v>1</v></c><c r="B1" s="2"/><c r="C1"><f>1+2</f><v>3</v></c></row>' +
      '<row><c r="A2" t="inlineStr"><is><t>水</t></is></c></row>'
    expect(await read(xlsx(rows, strings))).toBe('## 账单\n | A1: 房租 | C1: 3\n | A2: 水\n')
  })

  it.each([
    [14, '', '46091', '2026-03-10'],
    [31, '', '1', '1900-01-01'],
    [20, '', '0.6041666666666666', '14:30:00'],
    [176, '[$-804]yyyy&quot;年&quot;m&quot;月&quot;d&quot;日&quot;;@', '46091.5', '2026-03-10 12:00:00'],
    [176, '[Red]0.00&quot; days&quot;\\m', '46091', '46091'],
    [176, '[h]:mm', '1.5', '1.5'],
    [176, '[$-804]aaaa', '46091', '2026-03-10'],
    [176, 'h:mm', '1', '00:00:00'],
    [45, '', '0.002', '00:02:53'],
    [14, '', '-3', '-3'],
    [4, '', '46091', '46091'],
    [14, '', '44629', '2026-03-10', 'date1904="1"'],
  ])('reads a cell of format %i %s with the value %s as %s', async (id, code, value, shown, settings = '') => {
    const formats = code && `<numFmts><numFmt numFmtId="${id}" formatCode="${code}"/></numFmts>`
    const file = zipOf({
      'xl/styles.xml': `${formats}<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf numFmtId="0"/><xf numFmtId="${id}"/></cellXfs>`,
      'xl/workbook.xml': `<workbookPr ${settings}/><sheet name="a" r:id="1"/>`,
      'xl/_rels/workbook.xml.rels': '<Relationship Id="1" Target="worksheets/a.xml"/>',
      'xl/worksheets/a.xml': `<row><c r="A1" s="1"><v>${value}</v></c><c r="B1"><v>7</v></c></row>`,
    })
    expect(await read(file)).toBe(`## a\n | A1: ${shown} | B1: 7\n`)
  })

  it('puts slides in the order of their numbers', async () => {
    const slides = [10, 2].map((n) => [`ppt/slides/slide${n}.xml`, `<a:p><a:t>page ${n}</a:t></a:p>`])
    expect(await read(zipOf(Object.fromEntries(slides)))).toBe('## slide2\npage 2\n## slide10\npage 10\n')
  })

  it('refuses what is no such file, is cut short, or inflates without end', async () => {
    const whole = xlsx('<row><c r="A1"><v>1</v></c></row>')
    const cut = whole.subarray(0, whole.indexOf('xl/worksheets/sheet3.xml') + 40)
    for (const bytes of ['', '%PDF-1.7', zipOf({ 'a.txt': 'a' }), cut]) {
      await expect(read(bytes)).rejects.toThrow('no readable')
    }
    await expect(read(docx(' '.repeat(17 * 2 ** 20)))).rejects.toThrow('too large')
  })
})
