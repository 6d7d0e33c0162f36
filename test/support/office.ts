// The least that makes a Word or an Excel file.
import { strToU8, zipSync } from 'fflate'

export const zipOf = (parts: Record<string, string>) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))))

export const paragraph = (text: string) => `<w:p><w:r><w:t xml:space="preserve">${text}</w:t></w:r></w:p>`

export const docx = (body: string) =>
  zipOf({ 'word/document.xml': `<w:document><w:body>${body}</w:body></w:document>` })

export const xlsx = (rows: string, strings = '') =>
  zipOf({
    'xl/workbook.xml': '<workbook><sheets><sheet name="账单" sheetId="1" r:id="rId7"/></sheets></workbook>',
    'xl/_rels/workbook.xml.rels':
      '<Relationships><Relationship Target="worksheets/sheet3.xml" Id="rId7"/></Relationships>',
    'xl/sharedStrings.xml': `<sst>${strings}</sst>`,
    'xl/worksheets/sheet3.xml': `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
  })
