/** What the bridge calls a request, a turn and its progress. */
import { materialsOf, type MessageRecord } from '../journal/records.ts'
import type { BackgroundWork } from '../journal/turn-entries.ts'
import type { Step, Todo } from '../dsh/types.ts'
import { excerpt, literal } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'

/** A turn under way, as far as a report of it needs. */
export interface TurnView {
  readonly sender: string
  readonly records: readonly MessageRecord[]
  readonly startedAt: number
  readonly step: Step | { kind: 'person' }
  readonly todo: Todo | undefined
  /** Aborted when it ends. */
  readonly signal: AbortSignal
}

/** Names a request by its first words, and a turn that no message began by its cause. */
export function nameOf(records: readonly MessageRecord[], { subject }: Wording, mostCharacters?: number): string {
  const words = literal(
    excerpt(records.flatMap(materialsOf).find(({ text }) => text.trim())?.text ?? '', mostCharacters),
  )
  const origin = records[0]?.arrival.origin
  if (!origin) return words ? subject.quoted(words) : subject.attachment
  if (origin === 'desktop' || origin === 'reminder') return subject[origin](words)
  return origin === 'goal' ? subject.goal : subject.agentTurn
}

/** A notice that stands in for a reminder has to do the reminding, so it gives all the words that were kept. */
export function nameInNotice(records: readonly MessageRecord[], wording: Wording): string {
  const { origin, text = '' } = records[0]?.arrival ?? {}
  return nameOf(records, wording, origin === 'reminder' ? text.length : undefined)
}

export function nameOfWork({ kind, label }: BackgroundWork, { background }: Wording): string {
  return background[kind](literal(excerpt(label, 30)))
}

/** In the agent's own words, where it has given any: the item of its to-do list, and what its command is for. */
export function describeProgress({ step, todo }: Pick<TurnView, 'step' | 'todo'>, words: Wording['step']): string {
  const now = describeStep(step, words)
  return todo ? words.withTodo(`${todo.position}/${todo.total} ${literal(excerpt(todo.text, 30))}`, now) : now
}

export function describeTurn(turn: TurnView, wording: Wording): string {
  return wording.status.running(
    nameOf(turn.records, wording),
    Date.now() - turn.startedAt,
    describeProgress(turn, wording.step),
  )
}

function describeStep(step: TurnView['step'], words: Wording['step']): string {
  if ('name' in step) {
    return step.description
      ? words.described(literal(excerpt(step.description, 40)))
      : words.running(literal(step.name))
  }
  if (step.kind !== 'waiting' || !step.behind) return words[step.kind]
  return step.behind === 'desktop' ? words.behindDesktop : words.behindAgent
}
