import { nextVisible, scanLines, type Fence, type Line } from './blocks.ts'
import { CODE_SPAN, fullWidth } from './inline.ts'
import { protectBubble } from './markdown.ts'

export interface Bubble {
  text: string
  /** Where the next bubble starts; the length of the answer after the last. */
  end: number
}

/** A bubble whose end is still to be chosen. */
interface Draft {
  text: string
  limit: number
  start: number
  /** How far it could reach if no fence had to be closed. */
  reach: number
  /** Its lines: those that start within reach, and the one after. */
  lines: Line[]
}

/** The room that reopening and closing a fence must leave for code; a fence that leaves less is cut as plain text. */
const MIN_CODE = 12
/** The share of a bubble that may always stay empty for the sake of a cleaner cut. */
const SPARE = 0.15
/** So little text fits into any bubble, however much is added to make it safe. */
const MIN_ROOM = 4

// Neither cuts before a run of backticks or tildes, which would start the next bubble as a fence.
const SENTENCE_END = /(?:[。！？；…][”’）」』]?|[.!?]["')]?(?=\s))(?![”’）」』…]|\s{0,9}(?:```|~~~))/g
const WORD_END = /(?:\S(?=\s)|[，、：])(?!\s{0,9}(?:```|~~~))/g
/** Inline code, bold text and links, which a cut would turn into bare marks. */
const INLINE_MARKUP = new RegExp(String.raw`${CODE_SPAN.source}|\*\*[^*]+\*\*|\[[^[\]]+\]\([^\s()]+\)`, 'g')
/** An operator that would be read as a bullet, a quote or a heading if a cut put it first. */
const BLOCK_MARK = /^(?:>|[-*#]+(?=\s|$))/

const graphemes = new Intl.Segmenter()

/** The index of the last line that starts at or before `position`. */
function indexAt(lines: Line[], position: number): number {
  let low = 0
  for (let high = lines.length - 1; low < high;) {
    const middle = Math.ceil((low + high) / 2)
    if ((lines[middle]?.start ?? 0) <= position) low = middle
    else high = middle - 1
  }
  return low
}

/** What a fence adds to a bubble at most, its language aside. */
const costOf = ({ margin, marker }: Fence): number => 3 * margin.length + 2 * (marker.length + 1)

const mendableFence = ({ fence }: Line, limit: number): Fence | undefined =>
  fence && costOf(fence) + MIN_CODE <= limit ? fence : undefined

/** What a bubble that starts in this line needs in front: the fence reopened, or the table's header. */
function headFor(line: Line, midLine: boolean, limit: number): string {
  if (line.header && !midLine && line.header.length <= limit / 4) return `${line.header}\n`
  const fence = mendableFence(line, limit)
  if (!fence || (line.kind === 'open' && !midLine)) return ''
  const language = costOf(fence) + fence.language.length + MIN_CODE <= limit ? fence.language : ''
  return `${fence.margin}${fence.marker}${language}\n${midLine ? fence.margin : ''}`
}

/** What a bubble that ends in this line needs after it. */
function tailFor(line: Line, limit: number): string {
  const fence = mendableFence(line, limit)
  return fence && line.kind !== 'close' ? `\n${fence.margin}${fence.marker}` : ''
}

/** A line that introduces the next one should not end a bubble. */
const leadsOn = ({ kind }: Line): boolean => ['heading', 'open', 'table-header', 'table-rule'].includes(kind)

function lastLineEnd(draft: Draft, floor: number, suits: (line: Line, next?: Line) => boolean): number | undefined {
  return draft.lines.findLast(
    (line, i) =>
      line.end >= floor &&
      line.end + tailFor(line, draft.limit).length <= draft.reach &&
      suits(line, draft.lines[i + 1]),
  )?.end
}

/** The last place in `from..to` that breaks no character; between code points if one character fills it all. */
function characterEnd(text: string, from: number, to: number): number {
  const whole = graphemes.segment(text.slice(from, to + 2)).containing(to - from)?.index
  if (whole && text.slice(from, from + whole).trim()) return from + whole
  return (text.codePointAt(to - 1) ?? 0) > 0xffff ? to - 1 : to
}

/** Cuts in the line that overflows: after the last match of `pattern`, or without one as late as possible. */
function cutInside(draft: Draft, line: Line, floor: number, pattern?: RegExp): number | undefined {
  const from = Math.max(draft.start, line.start)
  const to = Math.min(draft.reach - tailFor(line, draft.limit).length, line.end - 1)
  if (to <= from || !draft.text.slice(from, to).trim()) return undefined
  if (!pattern) return characterEnd(draft.text, from, to)

  // The patterns look a little way ahead.
  const ends = [...draft.text.slice(from, to + 16).matchAll(pattern)].map((hit) => from + hit.index + hit[0].length)
  const spans = [...draft.text.slice(from, Math.min(line.end, to + draft.limit)).matchAll(INLINE_MARKUP)]
  const isInSpan = (at: number): boolean => spans.some((span) => span.index < at && at < span.index + span[0].length)
  const end = ends.findLast((position) => position <= to && !isInSpan(position - from))
  return end !== undefined && end >= floor ? characterEnd(draft.text, from, end) : undefined
}

/** How much of this bubble can stay empty without the answer needing more of them. */
function spareRoom({ text, limit, reach }: Draft, overflowing: Line): number {
  const room = limit - headFor(overflowing, false, limit).length
  const rest = Math.max(1, text.length - reach)
  const further = Math.ceil(rest / room)
  const share = room - rest / further
  return Math.min(limit / 2, further === 1 ? share : Math.max(share, limit * SPARE))
}

function chooseCut(draft: Draft, first: Line): number {
  const { lines, limit, reach } = draft
  const line = lines.find((each) => each.end + tailFor(each, limit).length > reach)
  if (!line) return draft.text.length

  const full = reach - spareRoom(draft, line)
  const half = reach - limit / 2
  const isProse = line.kind === 'text' || line.kind === 'item'
  const isDivisible = line === first || !['open', 'close'].includes(line.kind)
  const inside = (floor: number, pattern?: RegExp): number | undefined =>
    isDivisible ? cutInside(draft, line, floor, pattern) : undefined
  return (
    lastLineEnd(draft, full, (each, next) => !leadsOn(each) && next?.startsBlock === true) ??
    lastLineEnd(draft, full, (each) => !leadsOn(each)) ??
    (isProse ? inside(full, SENTENCE_END) : undefined) ??
    lastLineEnd(draft, half, (each) => !leadsOn(each)) ??
    inside(half, SENTENCE_END) ??
    inside(half, WORD_END) ??
    inside(half) ??
    lastLineEnd(draft, 0, (each) => !leadsOn(each)) ??
    lastLineEnd(draft, 0, () => true) ??
    characterEnd(draft.text, draft.start, reach)
  )
}

/** Cut off from its list, indented text would turn into code, and an indented fence would be no fence. */
function outdent(bubble: string): string {
  let margin = Infinity
  return bubble.replace(/(?<=^|\n)[ \t]*(?=[^ \t\n])/g, (indentation) => {
    margin = Math.min(margin, indentation.length)
    return indentation.slice(margin)
  })
}

/** Gives the lines of a text as far as the second one beyond a position, and scans each line once. */
function lineReader(text: string): (position: number) => Line[] {
  const scanner = scanLines(text)
  const lines: Line[] = []
  return (position) => {
    while ((lines.at(-2)?.start ?? 0) <= position) {
      const { value } = scanner.next()
      if (!value) break
      lines.push(value)
    }
    return lines
  }
}

/** The next bubble as it was written, with a fence or table that the cut runs through completed. */
function cutAt(text: string, linesTo: (position: number) => Line[], offset: number, limit: number): Bubble {
  const visible = nextVisible(text, offset)
  const lines = linesTo(visible + limit)
  const index = indexAt(lines, visible)
  const first = lines[index]
  if (!first || visible === text.length) return { text: '', end: text.length }

  const midLine = offset > first.start
  const head = headFor(first, midLine, limit)
  const room = limit - head.length
  const keepsIndent = !midLine && visible - first.start <= (room - tailFor(first, limit).length) / 2
  const start = keepsIndent ? first.start : visible
  const reach = start + room
  const cut = chooseCut({ text, limit, start, reach, lines: lines.slice(index, indexAt(lines, reach) + 2) }, first)

  const lastIndex = indexAt(lines, cut - 1)
  const last = lines[lastIndex] ?? first
  const tail = tailFor(last, limit)
  const body = text.slice(start, cut).trimEnd()
  const bubble = head + (midLine && !head ? body.replace(BLOCK_MARK, fullWidth) : body) + tail
  // Our closing fence stands in for the answer's own, which would otherwise make a bubble with no code in it.
  const skipped = tail && lines[lastIndex + 1]?.kind === 'close' ? 1 : 0
  const end = cut < last.end ? cut : (lines[lastIndex + 1 + skipped]?.start ?? text.length)
  const isCutFromList = offset > 0 && first.kind !== 'indented' && (!first.fence || mendableFence(first, limit))
  return { text: isCutFromList ? outdent(bubble) : bubble, end }
}

/**
 * Cuts a text into bubbles that are safe for the phone, of at most `limit` UTF-16 units (40 or more). A bubble depends
 * only on the text, the offset and the limit, so sending can go on after a restart from the last `end`. Only whitespace
 * is dropped at a cut. A blank text has nothing to send, and gives an empty bubble.
 */
export function bubbleCutter(text: string): (offset: number, limit: number) => Bubble {
  const linesTo = lineReader(text)
  return (offset, limit) => {
    // Making a bubble safe can lengthen it, and then less of the text fits.
    for (let room = limit; ;) {
      const bubble = cutAt(text, linesTo, offset, room)
      const safe = protectBubble(bubble.text)
      if (safe.length <= limit || room <= MIN_ROOM) return { text: safe, end: bubble.end }
      room = Math.max(MIN_ROOM, Math.floor((Math.min(room, bubble.text.length) * limit) / safe.length))
    }
  }
}
