/** A prompt as the phone shows it. */
import { clip, excerpt, fenced, lines, literal } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import { detailsOf, visible } from './call-details.ts'
import { markersFor } from './choice.ts'
import type { ApprovalRequest, Prompt } from './registry.ts'

/** What a bubble needs for the card's other lines, and for the note on the send limit. */
const FRAME_CHARS = 700
const SHORTEST_DETAILS = 100
/** More bubbles than this would use up the sends that the answer needs. */
const MOST_BUBBLES = 2
const LONGEST_REASON = 200

/** How DSH words the reason when a call asks for a wider sandbox. */
const ESCALATION = /^escalate sandbox to ([\w-]+): (.*)$/s

export interface CardText {
  text: string
  /** The whole of what is asked, if that does not fit. */
  document?: { name: string; text: string }
}

export interface CardOptions {
  wording: Wording
  bubbleChars: number
  /** The session's title, if it is the desktop's. */
  title?: string
  lapsesInMs?: number
}

/** The code comes last, so that whoever knows it has been shown all before it. */
export async function cardFor({ request, code }: Prompt, options: CardOptions): Promise<CardText> {
  const { wording, bubbleChars, title, lapsesInMs } = options
  const words = wording.prompt
  const heading = title && wording.notice.fromDesktop(literal(excerpt(title, 40)))
  const fit = (whole: string, bubbles: number): { shown: string; note?: string; document?: CardText['document'] } => {
    const room = Math.max(SHORTEST_DETAILS, bubbleChars * bubbles - FRAME_CHARS)
    if (whole.length <= room) return { shown: whole }
    const shown = `${whole.slice(0, room / 2).toWellFormed()}…`
    return { shown, note: words.inFile, document: { name: words.fileName(code), text: whole } }
  }
  if (request.kind === 'approval') {
    const { shown, note, document } = fit(await detailsOf(request.args, request.cwd), 1)
    const ask = words.approval(literal(visible(clip(request.tool, LONGEST_REASON))))
    return {
      text: lines(
        heading,
        ask,
        shown && fenced(shown),
        note,
        ...reasonOf(request, words),
        words.howToDecide(code, lapsesInMs),
      ),
      document,
    }
  }
  const { approve, revise } = words.planOptions
  const choices = request.kind === 'question' ? request.options : []
  const markers = markersFor(choices.map(({ label }) => label))
  const items = choices.map(
    ({ label, description }, at) => `${markers[at]}. ${label}${description ? ` — ${description}` : ''}`,
  )
  const [body, how] =
    request.kind === 'plan'
      ? [words.plan(request.plan), words.howToReview(code, [approve, revise])]
      : [words.question(request.text, items), words.howToAnswer(code, markers, request.allowsSeveral)]
  const { shown, note, document } = fit(visible(body.replaceAll('\r\n', '\n').replaceAll('\u200D', '')), MOST_BUBBLES)
  return { text: `${lines(heading, shown, note)}\n\n${how}`, document }
}

function reasonOf(request: ApprovalRequest, words: Wording['prompt']): (string | undefined)[] {
  const { why, risk } = explain(request, words)
  return [why && words.reason(literal(why)), risk]
}

/** Why the agent asks, and what a yes would allow. */
export function explain({ reason = '' }: ApprovalRequest, words: Wording['prompt']): { why: string; risk?: string } {
  const [, sandbox = '', justification] = ESCALATION.exec(reason) ?? []
  const risk = Object.entries(words.risks).find(([name]) => name === sandbox)?.[1]
  return { why: visible(excerpt((risk && justification) ?? reason, LONGEST_REASON)), risk }
}
