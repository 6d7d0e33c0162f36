/** DSH's questions as the registry's prompts, and the registry's decisions as DSH's answers. */
import * as v from 'valibot'
import type { Choice, Decision, PromptRequest } from '../prompts/registry.ts'

const QuestionSchema = v.looseObject({
  id: v.string(),
  question: v.string(),
  detail: v.optional(v.string()),
  options: v.optional(v.array(v.looseObject({ label: v.string(), description: v.optional(v.string()) })), []),
  multi_select: v.optional(v.boolean()),
  multiSelect: v.optional(v.boolean()),
  intent: v.optional(
    v.looseObject({ kind: v.string(), approve: v.optional(v.string()), reject: v.optional(v.string()) }),
  ),
})
export const QuestionsSchema = v.object({ questions: v.pipe(v.array(QuestionSchema), v.nonEmpty()) })

export type HostQuestion = v.InferOutput<typeof QuestionSchema>

const UNANSWERED =
  'No answer came from the user, who is on WeChat. Do nothing that is hard to undo; go on with what is safe, or stop and say what you need.'
export const PLAN_UNANSWERED =
  'No review came from the user, who is on WeChat. Stay in plan mode and end your turn with the plan.'

export function requestFor(question: HostQuestion): PromptRequest {
  const { detail, intent, options } = question
  if (intent?.kind === 'plan-review' && intent.approve) return { kind: 'plan', plan: detail ?? question.question }
  // Newer hosts put some permissions as a question. Only the owner's approval may grant one.
  if (intent?.kind === 'approval' && intent.approve && intent.reject) {
    return { kind: 'approval', tool: question.question, args: detail }
  }
  const text = detail ? `${question.question}\n\n${detail}` : question.question
  return { kind: 'question', text, options, allowsSeveral: question.multiSelect ?? question.multi_select ?? false }
}

/** A question without a decision came after one that lapsed, and was not put. */
export function answerTo({ id, intent }: HostQuestion, decision: Decision | undefined): Choice & { id: string } {
  switch (decision?.kind) {
    case 'choice':
      return { id, selected: decision.selected, ...(decision.custom && { custom: decision.custom }) }
    case 'yes':
      return { id, selected: [intent?.approve ?? ''] }
    case 'no':
      return intent?.kind === 'approval'
        ? { id, selected: [intent.reject ?? ''] }
        : { id, selected: [], custom: decision.remark ?? '' }
    default:
      return { id, selected: [], custom: intent?.kind === 'plan-review' ? PLAN_UNANSWERED : UNANSWERED }
  }
}
