import { inlineCode } from './format.ts'

/** A stretch of a line. `text` is still to be made safe, `markup` is safe, and `code` is shown as it is. */
interface Span {
  kind: 'text' | 'markup' | 'code' | 'link-start'
  text: string
  /** For code that the writer marked: as it was written. */
  source?: string
}

const CJK = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]`
const HAS_CJK = new RegExp(CJK, 'u')

export const CODE_SPAN = /(?<!`)(?<ticks>`+)(?!`)(?<code>.+?)(?<!`)\k<ticks>(?!`)/
const ADDRESS = String.raw`(?:https?://|mailto:)(?:[^\s()<>\\\x60]|\([^\s()<>\\\x60]*\))+`
const LINK = String.raw`(?<image>!?)\[(?<label>[^[\]]*)\]\((?<address>${ADDRESS})\)|<(?<autolink>${ADDRESS})>`
const EMBEDDED = new RegExp(`${CODE_SPAN.source}|${LINK}`, 'g')
const EMBEDDED_OR_MARK = new RegExp(`${EMBEDDED.source}|\\*{2,3}|~~`, 'g')

/** Where a doubled mark stands between two operands, as in `x**2`, it is an operator. */
const NOT_OPERATOR = String.raw`(?!(?<=[\w)\],])..[\w(-])`
const BOLD = String.raw`(?<![*~\\/])${NOT_OPERATOR}(?<pair>\*\*|~~)(?![\s*~/,)])(?<strong>(?:(?!\k<pair>).)+)(?<![\s*~\\/(])${NOT_OPERATOR}\k<pair>(?![*~])`
/** Italics count only where they stand apart: `这是*重点*内容` cannot be told from `单价*数量*折扣`. */
const ITALIC = String.raw`(?<=^|[\s(（“，。：；])(?<mark>\*|\*{3}|_(?=[^_]*(?:\s|${CJK})))(?<slanted>\p{L}[^*_]*)(?<![\s\\/])\k<mark>(?=$|[\s)）”，。：；！？]|[.,:;!?](?!\S))`
const EMPHASIS = new RegExp(`${BOLD}|${ITALIC}`, 'gu')

/** A name, path, address or formula: all up to a space or to Chinese punctuation. */
const WORD = /[^\s，。、：；！？（）“”‘’《》「」【】…—]+/g
/** Chinese puts no spaces around a Latin name. An address may hold both scripts. */
const SCRIPT_CHANGE = new RegExp(`(?:(?<=${CJK})(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=${CJK}))(?<!://.*)`, 'u')
const NEEDS_CODE = /[*_]|\\(?:[!-/:-@[-`{-~]|$)|\][([]|<\/?[A-Za-z][^<>]*>/
/** A bare address runs on to the next space, through any code or link that follows it. */
const ENDS_IN_ADDRESS = /(?<!\]\()(?:https?:\/\/|www\.)\S*$/
const MAY_CHANGE = /[*_~`<\\]|\][([]/

/** The forms that Markdown takes for ordinary characters. */
export function fullWidth(marks: string): string {
  return marks.replace(/[!-~]/g, (mark) => String.fromCharCode(mark.charCodeAt(0) + 0xfee0))
}

const text = (content: string): Span => ({ kind: 'text', text: content })
const markup = (content: string): Span => ({ kind: 'markup', text: content })

/** Gives what `convert` makes of each match of `pattern`, and what `between` makes of the rest, in order. */
function split(
  source: string,
  pattern: RegExp,
  convert: (match: RegExpExecArray) => Span[],
  between: (from: number, to: number) => Span[],
): Span[] {
  const spans: Span[] = []
  let from = 0
  for (const match of source.matchAll(pattern)) {
    spans.push(...between(from, match.index), ...convert(match))
    from = match.index + match[0].length
  }
  return [...spans, ...between(from, source.length)]
}

function embedded(match: RegExpExecArray): Span[] {
  const { code, image, label = '', address, autolink } = match.groups ?? {}
  if (code) return [{ kind: 'code', text: code.replace(/^ (.+) $/, '$1'), source: match[0] }]
  if (autolink) return [text(` ${autolink} `)]
  // Phones show no images, and a backslash would undo the bracket after it.
  if (image || !label.trim() || match.input[match.index - 1] === '\\') return [text(`${label} (${address})`)]
  return [{ kind: 'link-start', text: '[' }, ...parse(label), markup(`](${address})`)]
}

/** Finds the markup that was surely meant as such. */
function parse(line: string): Span[] {
  const plain = (from: number, to: number): Span[] => {
    const part = line.slice(from, to)
    return split(part, EMBEDDED, embedded, (start, end) => [text(part.slice(start, end))])
  }
  const emphasis = ({ index, 0: whole, groups }: RegExpExecArray): Span[] => {
    const { pair, mark = pair ?? '' } = groups ?? {}
    const inner = line.slice(index + mark.length, index + whole.length - mark.length)
    // Phones do not slant Chinese, and would show the marks.
    const kept = markup(!pair && HAS_CJK.test(inner) ? mark.slice(1) : mark)
    return [kept, ...parse(inner), kept]
  }
  // Marks inside code or a link pair with none outside.
  const masked = line.replace(EMBEDDED, (match) => '\uFFFC'.repeat(match.length))
  return split(masked, EMPHASIS, emphasis, plain)
}

function protectWord(word: string, tildesPair: boolean): Span[] {
  if (/^[*_~]$/.test(word)) return [markup(fullWidth(word))]
  return word.split(SCRIPT_CHANGE).flatMap((part): Span[] => {
    const isCode = NEEDS_CODE.test(part) || (tildesPair && /~[/\\]|\/~|[A-Za-z]~/.test(part))
    if (!isCode) return [markup(part.replace(tildesPair ? /[<`~]/g : /[<`]/g, fullWidth))]
    const [, code = '', stop = ''] = /^(.+?)([.,:;!?]?)$/.exec(part) ?? []
    return [{ kind: 'code', text: code }, markup(stop)]
  })
}

function protect(source: string, tildesPair: boolean): Span[] {
  const word = ({ index, 0: found }: RegExpExecArray): Span[] =>
    /^ [*_~] $/.test(source.slice(Math.max(0, index - 1), index + found.length + 1))
      ? [markup(found)]
      : protectWord(found, tildesPair)
  return split(source, WORD, word, (from, to) => [markup(source.slice(from, to))])
}

/** Joins neighbours of one kind. Two spans of code side by side would run their backticks together. */
function merged(spans: Span[]): Span[] {
  const result: Span[] = []
  for (const span of spans.filter((each) => each.text)) {
    const last = result.at(-1)
    if (last?.kind === span.kind) result[result.length - 1] = { kind: span.kind, text: last.text + span.text }
    else result.push(span)
  }
  return result
}

/** Markdown ignores a mark between a letter outside and punctuation inside, as in `**注意：**先备份`. A space mends that. */
function spaceEmphasis(line: string): string {
  const open = new Set<string>()
  return line.replace(EMBEDDED_OR_MARK, (mark, ...rest: unknown[]) => {
    if (!/^[*~]/.test(mark)) return mark
    const at = rest.at(-3) as number
    const around = line.charAt(at - 1) + line.charAt(at + mark.length)
    if (open.delete(mark)) return /^[\p{P}\p{S}][\p{L}\p{N}]$/u.test(around) ? `${mark} ` : mark
    open.add(mark)
    return /^[\p{L}\p{N}][\p{P}\p{S}]$/u.test(around) ? ` ${mark}` : mark
  })
}

/**
 * Makes one line or table cell safe for a phone. A mark that is not surely markup goes into inline code with its word,
 * which can still be copied, or takes its full-width form. `tildesPair` says whether the bubble has several tildes.
 */
export function protectInline(line: string, tildesPair: boolean): string {
  if (!MAY_CHANGE.test(line)) return line
  const spans = merged(parse(line)).flatMap((span) => (span.kind === 'text' ? protect(span.text, tildesPair) : span))
  const safe = merged(spans)
    .map(({ kind, text, source }, index, all) => {
      if (kind === 'markup') return text
      const before = all[index - 1]
      const gap = before?.kind === 'markup' && ENDS_IN_ADDRESS.test(before.text) ? ' ' : ''
      return gap + (kind === 'code' ? (source ?? inlineCode(text)) : text)
    })
    .join('')
  return spaceEmphasis(safe)
}
