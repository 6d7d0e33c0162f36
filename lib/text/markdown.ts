import { Lexer, type MarkedToken } from 'marked'
import { scanLines, type Line } from './blocks.ts'

const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u
/** A run of marks that is not exactly two long. Most answers have only bold text, and need no lexing. */
const ITALIC_MARK = /(?<!\*)(\*|\*{3,})(?!\*)|(?<!_)(_|_{3,})(?!_)/
const SMALL_HEADING = /^([ \t>]*)#{5,6}[ \t]+/

// marked's time grows with a paragraph's length times its marks, and its stack with their nesting.
// A paragraph beyond either bound is left as written.
const MAX_PARAGRAPH = 4000
const MAX_MARKS = 120

/** Stars that Markdown pairs up though nobody meant italics: `2*3 和 4*5`, `*.ts和*.js`, or two table cells. */
function isAccidental(inner: string, before: string, after: string): boolean {
  const betweenOperands = /^[\w)][\w(]$/
  return (
    betweenOperands.test(before + inner.charAt(0)) ||
    betweenOperands.test(inner.slice(-1) + after) ||
    /^[./]|\|/.test(inner)
  )
}

const sourceOf = (tokens: MarkedToken[]): string => tokens.map((token) => token.raw).join('')

function rewriteToken(token: MarkedToken, before: string, after: string): string {
  if (token.type === 'image')
    return token.text && token.href ? `${token.text} (${token.href})` : token.text || token.href
  if (token.type !== 'em' && token.type !== 'strong' && token.type !== 'del' && token.type !== 'link') return token.raw

  const children = token.tokens as MarkedToken[]
  const inner = sourceOf(children)
  const at = token.raw.indexOf(inner, 1)
  if (at < 0) return token.raw
  if (token.type === 'em' && CJK.test(inner) && !isAccidental(inner, before, after)) return rewrite(children)
  return token.raw.slice(0, at) + rewrite(children) + token.raw.slice(at + inner.length)
}

function rewrite(tokens: MarkedToken[]): string {
  return tokens
    .map((token, i) => rewriteToken(token, tokens[i - 1]?.raw.slice(-1) ?? '', tokens[i + 1]?.raw.charAt(0) ?? ''))
    .join('')
}

/** Whether there could be an image or italics around CJK text, which is far quicker to tell than where. */
function mayChange(source: string): boolean {
  return source.includes('![') || (ITALIC_MARK.test(source) && CJK.test(source))
}

function rewriteParagraph(source: string): string {
  if (source.length > MAX_PARAGRAPH) return source
  if (!mayChange(source) || (source.match(/[*_~`[<]/g)?.length ?? 0) > MAX_MARKS) return source
  const tokens = Lexer.lexInline(source) as MarkedToken[]
  return sourceOf(tokens) === source ? rewrite(tokens) : source
}

/** Everything but code, in the stretches within which inline marks can pair up. */
function paragraphsOf(text: string): Line[] {
  const paragraphs: Line[] = []
  for (const line of scanLines(text)) {
    if (line.fence || line.kind === 'indented') continue
    const last = paragraphs.at(-1)
    if (last && line.kind === 'text' && !line.startsBlock) last.end = line.end
    else paragraphs.push({ ...line })
  }
  return paragraphs
}

/** Removes the little Markdown that WeChat cannot show, and leaves the rest, and all code, as written. */
export function forWeChat(markdown: string): string {
  const text = markdown.toWellFormed().replace(/\r\n?/g, '\n')
  if (!mayChange(text) && !text.includes('#####')) return text.trim()
  let result = ''
  let copied = 0
  for (const { start, end, kind } of paragraphsOf(text)) {
    const source = text.slice(start, end)
    result += text.slice(copied, start)
    result += rewriteParagraph(kind === 'heading' ? source.replace(SMALL_HEADING, '$1') : source)
    copied = end
  }
  return (result + text.slice(copied)).trim()
}
