/** The text of Word, Excel and PowerPoint files, which are zipped XML. They come from guests and may be hostile. */
import { open } from 'node:fs/promises'
import { posix } from 'node:path'
import { setImmediate as nextTick } from 'node:timers/promises'
import { Unzip, UnzipInflate } from 'fflate'
import { dateKindOf, dateText, type DateKind } from './sheet-dates.ts'

const WANTED =
  /^(word\/document|ppt\/slides\/slide\d+|xl\/(workbook|_rels\/workbook|sharedStrings|styles|worksheets\/[^/]+))\.xml(\.rels)?$/

const MOST_XML_BYTES = 16 * 2 ** 20

/** A chunk can inflate a thousandfold in one go, so a small one keeps the event loop free. */
const CHUNK_BYTES = 2048
const LONGEST_TICK_MS = 10

const UNREADABLE =
  'This is no readable .docx, .xlsx or .pptx file. Use read for plain text. For a PDF, .doc, .xls, or a damaged or password-protected file, ask the user for the text or for a .docx or .xlsx.'

const ENTITIES: Partial<Record<string, string>> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" }

type Parts = Map<string, string>

/** Gives one piece for each tag, mostly empty, so that the caller can pause. */
type Pieces = Generator<string, void>

/** What a cell shows, from its stored text and its attributes. */
type ValueOf = (text: string, cell: string) => string

interface Tag {
  /** Without its namespace, and with a leading slash if it closes. */
  name: string
  attributes: string
  /** What follows, up to the next tag. */
  text: string
}

/** At most `length` characters, from `offset` on. */
export async function readOfficeText(
  path: string,
  offset: number,
  length: number,
  signal: AbortSignal,
): Promise<string> {
  let text = ''
  let position = 0
  let pausedAt = performance.now()
  for (const piece of piecesOf(await unzip(path, signal))) {
    text += piece.slice(Math.max(0, offset - position))
    position += piece.length
    if (text.length >= length) break
    if (performance.now() - pausedAt < LONGEST_TICK_MS) continue
    await nextTick(undefined, { signal })
    pausedAt = performance.now()
  }
  return text.slice(0, length)
}

async function unzip(path: string, signal: AbortSignal): Promise<Parts> {
  const parts: Parts = new Map()
  let size = 0
  let begun = 0
  const archive = new Unzip((file) => {
    if (!WANTED.test(file.name)) return
    const decoder = new TextDecoder()
    let xml = ''
    file.ondata = (error, data, isLast) => {
      if (error) throw error
      size += data.length
      xml += decoder.decode(data, { stream: true })
      if (isLast) parts.set(file.name, xml)
    }
    begun += 1
    file.start()
  })
  archive.register(UnzipInflate)
  for await (const chunk of chunksOf(path, signal)) {
    try {
      archive.push(chunk)
    } catch (cause) {
      throw new Error(UNREADABLE, { cause })
    }
    if (size > MOST_XML_BYTES) throw new Error('This document is too large. Ask the user for a part of it, or a .csv.')
  }
  if (parts.size < begun) throw new Error(UNREADABLE)
  return parts
}

/** A stream alone closes its file some time after an error, and until then Windows cannot remove the folder. */
async function* chunksOf(path: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const file = await open(path)
  try {
    yield* file.createReadStream({ highWaterMark: CHUNK_BYTES, signal, autoClose: false })
  } finally {
    await file.close()
  }
}

function* piecesOf(parts: Parts): Pieces {
  const slides = [...parts.keys()].filter((name) => name.startsWith('ppt/'))
  if (parts.has('word/document.xml')) yield* paragraphs(parts.get('word/document.xml'))
  else if (parts.has('xl/workbook.xml')) yield* workbook(parts)
  else if (slides.length === 0) throw new Error(UNREADABLE)
  for (const slide of slides.sort(new Intl.Collator('en', { numeric: true }).compare)) {
    yield `## ${posix.basename(slide, '.xml')}\n`
    yield* paragraphs(parts.get(slide))
  }
}

/** A line for each paragraph or table row. */
function* paragraphs(xml: string | undefined): Pieces {
  let cellDepth = 0
  let isFallback = false // A second copy of a text box, for older programs.
  for (const { name, attributes, text } of tagsOf(xml)) {
    if (name === 'Fallback' || name === '/Fallback') isFallback = name === 'Fallback' && !attributes.endsWith('/')
    if (name === 'tc' || name === '/tc') cellDepth += name === 'tc' ? 1 : -1
    if (isFallback) yield ''
    else if (name === 't') yield decode(text)
    else if (name === '/p' || name === 'br') yield cellDepth > 0 ? ' ' : '\n'
    else if (name === '/tc') yield '| '
    else if (name === '/tr') yield '\n'
    else if (name === 'noBreakHyphen') yield '-'
    else yield name === 'tab' && !attributes.includes('=') ? '\t' : ''
  }
}

function* workbook(parts: Parts): Pieces {
  const strings: string[] = []
  let string = ''
  let isPhonetic = false
  for (const { name, text } of tagsOf(parts.get('xl/sharedStrings.xml'))) {
    if (name === 'si') strings.push((string = ''))
    if (name === 'rPh' || name === '/rPh') isPhonetic = name === 'rPh'
    if (name === 't' && !isPhonetic) strings[strings.length - 1] = string += decode(text)
    yield ''
  }
  const files = new Map<string, string>()
  for (const { attributes } of tagsOf(parts.get('xl/_rels/workbook.xml.rels'))) {
    files.set(attribute(attributes, 'Id'), `xl/worksheets/${posix.basename(attribute(attributes, 'Target'))}`)
    yield ''
  }
  const dateStyles = yield* dateStylesOf(parts.get('xl/styles.xml'))
  let isFrom1904 = false
  const valueOf: ValueOf = (text, cell) => {
    const type = attribute(cell, 't')
    if (type === 's') return strings[Number(text)] ?? ''
    const kind = ['', 'n'].includes(type) && dateStyles[Number(attribute(cell, 's'))]
    return (kind && dateText(Number(text), kind, isFrom1904)) || decode(text)
  }
  for (const { name, attributes } of tagsOf(parts.get('xl/workbook.xml'))) {
    if (name === 'workbookPr') isFrom1904 = ['1', 'true'].includes(attribute(attributes, 'date1904'))
    yield name === 'sheet' ? `## ${attribute(attributes, 'name')}\n` : ''
    if (name !== 'sheet') continue
    const file = files.get(attribute(attributes, 'id')) ?? ''
    yield* cells(parts.get(file), valueOf)
    parts.delete(file) // Or a small workbook could list one large sheet without end.
  }
}

/** For each cell style, by its number, whether it shows a date or a time of day. */
function* dateStylesOf(xml: string | undefined): Generator<string, DateKind[]> {
  const codes = new Map<string, string>()
  const styles: DateKind[] = []
  let isCellStyle = false
  for (const { name, attributes } of tagsOf(xml)) {
    const id = attribute(attributes, 'numFmtId')
    if (name === 'numFmt') codes.set(id, attribute(attributes, 'formatCode'))
    if (name === 'cellXfs' || name === '/cellXfs') isCellStyle = name === 'cellXfs'
    if (name === 'xf' && isCellStyle) styles.push(dateKindOf(Number(id), codes.get(id)))
    yield ''
  }
  return styles
}

/** A line for each row. Each value carries its address, since empty cells are left out. */
function* cells(xml: string | undefined, valueOf: ValueOf): Pieces {
  let label = ''
  let cell = ''
  for (const { name, attributes, text } of tagsOf(xml)) {
    if (name === 'c') [label, cell] = [` | ${attribute(attributes, 'r')}: `, attributes]
    if ((name === 'v' || name === 't') && text) {
      yield label + valueOf(text, cell)
      label = ''
    } else yield name === '/row' ? '\n' : ''
  }
}

function* tagsOf(xml = ''): Generator<Tag, void> {
  for (const [, tag = '', text = ''] of xml.matchAll(/<([^<>]*)>([^<]*)/g)) {
    const [start = '', slash = '', name = ''] = /^(\/?)(?:\w+:)?(\w*)/.exec(tag) ?? []
    yield { name: slash + name, attributes: tag.slice(start.length), text: tag.endsWith('/') ? '' : text }
  }
}

function attribute(attributes: string, name: string): string {
  return decode(new RegExp(`[\\s:]${name}="([^"]*)"`).exec(attributes)?.[1] ?? '')
}

/** No real run of text is as long as the limit, which bounds the time that one call can take. */
function decode(text: string): string {
  if (text.length > 500_000) throw new Error(UNREADABLE)
  return text.replace(
    /&(?:#(x[\da-f]{1,5}|\d{1,6})|([a-z]{2,4}));/gi,
    (entity, code?: string, name?: string): string =>
      code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name ?? ''] ?? entity),
  )
}
