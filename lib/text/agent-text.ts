/** Takes out of an agent's text what was meant for a desktop screen, or for nobody. Code is left as it is. */
import { win32 } from 'node:path'
import * as v from 'valibot'
import { nextVisible, scanLines, type Line } from './blocks.ts'
import { literal } from './format.ts'
import { CODE_SPAN } from './inline.ts'
import { decodePercents } from './mentions.ts'
import { forEachPaced, piecesOf } from './paced.ts'

export interface AgentText {
  /** What the user reads. */
  text: string
  /** The same with its links as they were written, to look for files in. */
  withLinks: string
  /** The paths of the local files that its links and images point to. */
  links: string[]
}

const MAY_CHANGE = /<think|<br|\]\(|action-card/i
const THINK_TAG = /^<(think(?:ing)?)>/
/** What stands between the tags when they are only talked about: `…`, `和`, or words with a space on each side. */
const TALK = /^(?:[^\s]{1,3}| .{0,40} )$/
const CardSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ title: v.optional(v.string()), brief: v.optional(v.string()) }),
)

const TARGET = String.raw`<(?<bracketed>[^<>]+)>|(?<bare>(?:[^()<>[\]"]|\([^()]*\))+)`
const LINK = String.raw`(?:!|(?<![\w\]]))\[(?<label>(?:[^[\]]|\[[^[\]]*\])*)\]\((?:${TARGET})(?: "[^"]*")?\)`
const BREAK = String.raw`(?<lineBreak><br ?/?>)(?! ?(?:标签|元素|tag|element))`
const INLINE = new RegExp(`${CODE_SPAN.source}|${LINK}|${BREAK}`, 'gi')
const LOCAL_SCHEME = /^(?:file:(?:\/\/)?(?:\/(?=[a-z]:))?|sandbox:)/i
const REMOTE = /^(?:[a-z][a-z+-]+:(?!\d)|\/\/|www\.|#)/i
const LOOKS_LIKE_PATH = /^(?:[~.]{0,2}|[a-z]:|deliverables)[\\/]|\.[a-z][a-z\d]{0,9}$|\.7z$/i

/** The file that a link's target names, without any line number, unless it is on the web or no path at all. */
function localPath(target: string): string | undefined {
  const address = target.trim().replace(LOCAL_SCHEME, '')
  const path = decodePercents(address.replace(/#[\w=-]*$|(?::\d+){1,2}$/, ''))
  return !REMOTE.test(address) && LOOKS_LIKE_PATH.test(path) ? path : undefined
}

function rewriteInline(source: string, line: Line, links: Set<string>): string {
  const isInTable = line.kind === 'row' || line.kind === 'table-header'
  return source.replace(INLINE, (match: string, ...rest: unknown[]) => {
    const { lineBreak, label = '', bracketed, bare = bracketed } = rest.at(-1) as Record<string, string | undefined>
    const at = rest.at(-3) as number
    if (lineBreak && isInTable) return '; '
    if (lineBreak) return source[at - 1] === ' ' && source[at + match.length] === ' ' ? match : '\n'
    const path = bare && localPath(bare)
    if (!path) return match
    links.add(path)
    const name = win32.basename(path)
    if (label.includes(name)) return label
    return label ? `${label} (${literal(name)})` : literal(name)
  })
}

/** Where the reasoning ends that a model has put at the start of this line, if it has. */
function reasoningEnd(text: string, { start, end }: Line, unclosed: Set<string>): number | undefined {
  const from = nextVisible(text, start)
  const [opener, name] = THINK_TAG.exec(text.slice(from, end)) ?? []
  const closer = `</${name}>`
  if (!opener || unclosed.has(closer)) return undefined
  const at = text.indexOf(closer, from)
  if (at < 0) unclosed.add(closer)
  if (at < 0 || TALK.test(text.slice(from + opener.length, at))) return undefined
  return nextVisible(text, at + closer.length)
}

/** A card offers a button at the desktop. The phone gets its words. */
function cardText(json: string): string {
  const card = v.safeParse(CardSchema, json)
  return card.success ? [card.output.title, card.output.brief].filter(Boolean).join('\n') : ''
}

/** The text in consecutive parts, without reasoning and with cards as words. A part of prose comes with its line. */
function* partsOf(whole: string): Generator<{ source: string; line?: Line }, void> {
  const unclosed = new Set<string>()
  for (let rest: string | undefined = whole; rest !== undefined;) {
    const text: string = rest
    rest = undefined
    let copied = 0
    let card = ''
    for (const line of scanLines(text)) {
      const source = text.slice(line.start, line.end)
      const isCode = line.fence !== undefined || line.kind === 'indented'
      const isCard = /^action-card$/i.test(line.fence?.language ?? '')
      yield { source: isCard && line.kind !== 'open' ? '' : text.slice(copied, line.start) }
      copied = line.end
      const resumeAt = isCode ? undefined : reasoningEnd(text, line, unclosed)
      if (resumeAt !== undefined) {
        // Scanned afresh, since reasoning may leave a fence open.
        rest = text.slice(resumeAt)
        break
      }
      if (isCard && line.kind === 'close') yield { source: cardText(card) }
      else if (isCard) card = line.kind === 'open' ? '' : card + source.slice(source.search(/[^\s>]|$/))
      else if (isCode) yield { source }
      else for (const piece of piecesOf(source)) yield { source: piece, line }
    }
  }
}

export async function readAgentText(written: string): Promise<AgentText> {
  if (!MAY_CHANGE.test(written)) return { text: written.trim(), withLinks: written, links: [] }
  const links = new Set<string>()
  const text = new TextBuilder()
  const withLinks = new TextBuilder()
  await forEachPaced(partsOf(written), ({ source, line }) => {
    withLinks.add(source)
    text.add(line ? rewriteInline(source, line, links) : source)
  })
  return { text: text.toString().trim(), withLinks: withLinks.toString(), links: [...links] }
}

/** Joins as it goes: joining millions of small strings at the end would be one long step. */
class TextBuilder {
  #joined = ''
  #parts: string[] = []

  add(part: string): void {
    if (this.#parts.push(part) < 1000) return
    this.#joined = this.toString()
    this.#parts = []
  }

  toString(): string {
    return this.#joined + this.#parts.join('')
  }
}
