/** A fenced code block, as much of it as is needed to close it and open it again. */
export interface Fence {
  /** What each of its lines starts with: quote marks, and the indentation of a list item. */
  margin: string
  marker: string
  language: string
}

/** A line of Markdown that is not blank. */
export interface Line {
  start: number
  /** Trailing whitespace lies beyond it. */
  end: number
  kind: 'text' | 'item' | 'heading' | 'table-header' | 'table-rule' | 'row' | 'indented' | 'open' | 'code' | 'close'
  startsBlock: boolean
  fence?: Fence
  /** On a table's rows: its header and the rule below that. */
  header?: string
}

// Repeats are bounded so that no line, however odd, makes a pattern backtrack far.
const QUOTES = /^(?:[ \t]{0,12}> ?){0,20}/
const ITEM = /^(?:(?:[-*+]|\d{1,9}[.)])[ \t]{1,4}){1,20}/
const OPENER = /^(`{3,}|~{3,})[ \t]*(\S*)/
const HEADING = /^#{1,6}[ \t]/
const MAX_INDENT = 200

interface Parts {
  quotes: string
  indent: number
  content: string
}

function partsOf(line: string, quotes = QUOTES.exec(line)?.[0] ?? ''): Parts {
  const content = line.slice(quotes.length).replace(/^[ \t]+/, '')
  const indentation = line.slice(quotes.length, line.length - content.length)
  const indent = indentation.slice(0, MAX_INDENT).replaceAll('\t', '    ').length
  return { quotes, indent, content }
}

function fenceOpenedBy(line: string, { quotes, content }: Parts, bullet: string): Fence | undefined {
  const [, marker, language = ''] = OPENER.exec(content.slice(bullet.length)) ?? []
  if (!marker) return undefined
  if (marker.startsWith('`') && content.includes('`', bullet.length + marker.length)) return undefined
  const indentation = line.slice(quotes.length, line.length - content.length)
  return { margin: quotes + indentation + bullet.replace(/\S/g, ' '), marker, language }
}

const depthOf = (quotes: string): number => quotes.split('>').length - 1

/** What a line is to the fence above it. A fence in a quote ends with the quote. */
function placeIn(fence: Fence, opener: Parts, line: string): 'code' | 'close' | undefined {
  const { quotes, indent, content } = partsOf(line, opener.quotes ? undefined : '')
  const deeper = depthOf(quotes) - depthOf(opener.quotes)
  if (deeper < 0) return undefined
  const closes = content.startsWith(fence.marker) && /^(?:`+|~+)$/.test(content) && indent < opener.indent + 4
  return closes && deeper === 0 ? 'close' : 'code'
}

const isTableRule = (content: string): boolean =>
  /^[|:\- \t]+$/.test(content) && content.includes('|') && content.includes('-')

/** The position of the first character from `from` on that is not whitespace, or the text's length. */
export function nextVisible(text: string, from: number): number {
  const visible = /\S/g
  visible.lastIndex = from
  return visible.exec(text)?.index ?? text.length
}

/**
 * Finds the block structure of Markdown, reading only as far as lines are asked for. marked's block lexer cannot stand
 * in for this: it gives no positions inside lists and quotes, and deep nesting makes it quadratic or overflows the stack.
 */
export function* scanLines(text: string): Generator<Line, void> {
  /** Held back, since the line below it may make it a table's header. */
  let last: Line | undefined
  let open: { fence: Fence; opener: Parts } | undefined
  let header: string | undefined
  let listIndent = 0
  let afterBlank = true

  for (let next = 0, visible; (visible = nextVisible(text, next)) < text.length;) {
    const start = text.lastIndexOf('\n', visible) + 1
    const previous = afterBlank || start > next ? undefined : last
    next = text.indexOf('\n', visible) + 1 || text.length
    const source = text.slice(start, next).trimEnd()
    const line: Line = { start, end: start + source.length, kind: 'text', startsBlock: false }
    const above = last
    last = line
    afterBlank = false

    const place = open && placeIn(open.fence, open.opener, source)
    if (open && place) {
      line.kind = place
      line.fence = open.fence
      if (place === 'close') open = undefined
      if (above) yield above
      continue
    }
    open = undefined

    const parts = partsOf(source)
    const { indent, content } = parts
    const bullet = ITEM.exec(content)?.[0] ?? ''
    const fence = fenceOpenedBy(source, parts, bullet)
    const inParagraph = previous?.kind === 'text' || previous?.kind === 'item'
    if (bullet && indent < listIndent + 4) listIndent = indent + bullet.length
    else if (!inParagraph && content) listIndent = Math.min(listIndent, indent)

    if (indent >= listIndent + 4 && (!inParagraph || fence)) {
      line.kind = 'indented'
    } else if (fence) {
      line.kind = 'open'
      line.fence = fence
      open = { fence, opener: { ...parts, indent: indent + bullet.length } }
    } else if (previous?.kind === 'text' && isTableRule(content)) {
      line.kind = 'table-rule'
      previous.kind = 'table-header'
      previous.startsBlock = true
      header = text.slice(previous.start, line.end)
    } else if (HEADING.test(content)) {
      line.kind = 'heading'
    } else if (bullet) {
      line.kind = 'item'
    } else if ((previous?.kind === 'table-rule' || previous?.kind === 'row') && content.includes('|')) {
      line.kind = 'row'
      line.header = header
    }
    line.startsBlock =
      !previous ||
      previous.fence !== undefined ||
      previous.kind === 'heading' ||
      line.kind === 'open' ||
      line.kind === 'heading' ||
      (line.kind === 'item' && indent === 0)
    // A bare `>` is the blank line of a quote.
    afterBlank = !content
    if (above) yield above
  }
  if (last) yield last
}
