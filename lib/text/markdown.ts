import { scanLines, type Fence, type Line } from './blocks.ts'
import { inlineCode } from './format.ts'
import { CODE_SPAN, fullWidth, protectInline } from './inline.ts'

/** Indentation, and the marks of quotes and lists. `>10%`, `>>>` and `+ 5` are taken for operators instead. */
const MARGIN = /^(?:[ \t]|>(?!>>|[\d=.$¥-])|(?:[-*]|\d{1,9}[.)])(?=[ \t]|$))*/
const LEADING_OPERATOR = /^(?:>+|\+(?=[ \t]|$))/
const RULE = /^[ \t>]*([-*_])(?:[ \t]*\1){2,}$/
const SMALL_HEADING = /^#{5,6}[ \t]+/
/** `[1]: https://…` defines a link, and is not shown. */
const DEFINITION = /(?<=^\[?[^[\]]*\]):/
const ITEM_NUMBER = /^([ \t>]*)(\d{1,9})[.)](?=[ \t]|$)/
/** A fence with its language, and any further words, which are not shown. */
const FENCE_WORDS = /^(.*?(?:`{3,}(?!`)|~{3,}(?!~))(?:[ \t]*[\w+#.-]+(?!\S))?)[ \t]*(.*)$/
const CELL_BORDER = new RegExp(String.raw`${CODE_SPAN.source}|\\?\|`, 'g')

/** Leaves only the bars that part the first `columns` cells: a phone drops any further cell. */
function cellsOf(row: string, columns: number): string[] {
  const cells = row
    .replace(CELL_BORDER, (match) => (match === '|' ? match : match.replaceAll('|', '｜')))
    // Should the phone see no table here, a bare address would run on into the next cell.
    .replace(/:\/\/[^\s|]*(?=\|\S)/g, '$& ')
    .split('|')
  const first = cells[0] === '' ? 1 : 0
  const last = cells.at(-1) === '' ? cells.length - 1 : cells.length
  const excess = cells.slice(first + columns - 1, last)
  return excess.length > 1 ? cells.toSpliced(first + columns - 1, excess.length, excess.join('｜')) : cells
}

/** Phones count list items themselves, so a number that does not follow the one before is made plain text. */
function listNumbering(): (source: string, line: Line) => string {
  let latest: number[] = []
  return (source, { kind, startsBlock }) => {
    const [item, margin = '', digits] = ITEM_NUMBER.exec(source) ?? []
    if (!item) {
      if (startsBlock && /^[^\s>]/.test(source)) latest = []
      return source
    }
    // It takes three columns to nest a list under a number.
    const depth = Math.floor(margin.length / 3)
    const before = latest[depth]
    latest = latest.slice(0, depth + 1)
    if (kind !== 'indented' && before !== undefined && Number(digits) !== before + 1)
      return item.replace(/.$/, fullWidth) + source.slice(item.length)
    latest[depth] = Number(digits)
    return source
  }
}

/** Code that starts left of its fence would end the list item, and the fence with it, so `isOutdented` code is moved in. */
function protectCode(source: string, { kind }: Line, { margin, marker }: Fence, isOutdented: boolean): string {
  if (kind === 'open') {
    const [, opener, words] = FENCE_WORDS.exec(source) ?? []
    return words ? `${opener}\n${margin}${words}` : source
  }
  if (!isOutdented) return source
  return margin + (kind === 'close' ? marker : source)
}

function protectLine(source: string, { kind }: Line, columns: number, tildesPair: boolean): string {
  if (kind === 'table-rule' || RULE.test(source)) return source
  const margin = MARGIN.exec(source)?.[0] ?? ''
  const content = source.slice(margin.length)
  const opened = content.replace(SMALL_HEADING, '').replace(LEADING_OPERATOR, fullWidth).replace(DEFINITION, fullWidth)
  const safe = (columns > 0 ? cellsOf(opened, columns) : [opened]).map((cell) => protectInline(cell, tildesPair))
  // Nobody has seen whether phones take indented lines for code.
  if (kind === 'indented' && safe.join('|') !== content) return margin + inlineCode(content)
  return margin + safe.join('|')
}

/** The lines, with a fence that is never closed read as text, since it would swallow whatever is appended. */
function linesOf(text: string): Line[] {
  const lines = [...scanLines(text)]
  const last = lines.at(-1)
  const open = last?.kind === 'close' ? undefined : last?.fence
  return lines.map((line) => (open && line.fence === open ? { ...line, kind: 'text', fence: undefined } : line))
}

/**
 * Rewrites one bubble so that a phone shows every letter, digit and operator in it. Markup that phones render, fenced
 * code and all that is safe stay as written.
 */
export function protectBubble(bubble: string): string {
  const text = bubble.toWellFormed().replace(/\r\n?/g, '\n')
  const lines = linesOf(text)
  const tildesPair = text.indexOf('~') !== text.lastIndexOf('~')
  const keepNumber = listNumbering()
  const startsLeftOfFence = ({ kind, fence, start }: Line): boolean =>
    kind !== 'open' && /^ +$/.test(fence?.margin ?? '') && !text.startsWith(fence?.margin ?? '', start)
  const outdented = new Set(lines.filter(startsLeftOfFence).map(({ fence }) => fence))
  let columns = 0
  let result = ''
  let copied = 0
  for (const [index, line] of lines.entries()) {
    if (line.kind === 'table-header') {
      const rule = lines[index + 1] ?? line
      columns = text.slice(rule.start, rule.end).match(/-+/g)?.length ?? 0
    } else if (line.startsBlock) {
      columns = 0
    }
    const source = text.slice(line.start, line.end)
    result += text.slice(copied, line.start)
    result += line.fence
      ? protectCode(source, line, line.fence, outdented.has(line.fence))
      : protectLine(keepNumber(source, line), line, columns, tildesPair)
    copied = line.end
  }
  return result + text.slice(copied)
}
