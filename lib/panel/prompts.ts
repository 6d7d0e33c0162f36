/** The open prompts, as the panel shows and answers them. */
import * as v from 'valibot'
import { Refused } from '../app/refused.ts'
import { detailsOf, visible } from '../prompts/call-details.ts'
import { explain } from '../prompts/cards.ts'
import type { Card } from '../prompts/phone.ts'
import type { Decision, PromptRequest, Question } from '../prompts/registry.ts'
import { WORDING, type Language } from '../text/wording/index.ts'

export const ReplySchema = v.object({
  /** For an approval or a plan. */
  isYes: v.optional(v.boolean()),
  /** For a question: places in its list of options. */
  picked: v.optional(v.array(v.number())),
  text: v.optional(v.pipe(v.string(), v.trim(), v.maxLength(10_000))),
})

export type Reply = v.InferOutput<typeof ReplySchema>

export interface PromptView extends Pick<Question, 'options' | 'allowsSeveral'> {
  kind: PromptRequest['kind']
  /** The title of the session, if it is the desktop's. */
  title?: string
  tool?: string
  why?: string
  risk?: string
  /** All that is asked, with hidden characters made visible. */
  body: string
}

export async function viewOf({ prompt: { request }, relay: { title } }: Card, language: Language): Promise<PromptView> {
  const view = { kind: request.kind, title, options: [], allowsSeveral: false }
  if (request.kind === 'plan') return { ...view, body: visible(request.plan) }
  if (request.kind === 'question') {
    return { ...view, body: visible(request.text), options: request.options, allowsSeveral: request.allowsSeveral }
  }
  const { tool, args, cwd } = request
  return {
    ...view,
    ...explain(request, WORDING[language].prompt),
    tool: visible(tool),
    body: await detailsOf(args, cwd),
  }
}

export function decisionOf(request: PromptRequest, reply: Reply): Decision {
  const { isYes, picked = [] } = reply
  const text = reply.text || undefined
  if (request.kind !== 'question') {
    if (isYes === undefined) throw new Refused('bad-request')
    return isYes ? { kind: 'yes' } : { kind: 'no', remark: text }
  }
  const selected = request.options.filter((_, index) => picked.includes(index)).map(({ label }) => label)
  if ((selected.length === 0 && !text) || (selected.length > 1 && !request.allowsSeveral))
    throw new Refused('bad-request')
  return { kind: 'choice', selected, custom: text }
}
