import { isMessageEntry, type Entry, type MessageEntry } from '../journal/entries.ts'
import type { TurnOrigin } from '../journal/message-entries.ts'
import type { State } from '../queue/machine.ts'
import { searchJournal } from '../journal/reader.ts'
import { isPassing } from '../outbox/item.ts'
import type { StepFacts } from '../text/wording/report.ts'
import { traceBubbles, type TraceBubble } from './bubbles.ts'

export type { TraceBubble }

export interface TraceStep extends StepFacts {
  state: State
  at: string
  /** How long the message stayed in this state. An ending has none. */
  ms?: number
}

/** One message's whole life, as the journal has it. It never holds the raw message, which has tokens and keys. */
export interface Trace {
  id: string
  from: string
  text: string
  files: string[]
  retryOf?: string
  origin?: TurnOrigin
  /** The message whose turn and answer this one shares. */
  mergedWith?: string
  steps: TraceStep[]
  /** The answer, or the notice in its place. */
  answer?: string
  /** Where the agent left the files that went with the answer. */
  answerFiles: string[]
  bubbles: TraceBubble[]
}

/** An id or its ending, as people type it or copy it from a list. */
export function typedId(typed: string): string {
  return typed
    .normalize('NFKC')
    .trim()
    .replace(/^(id=|[.#]+)/, '')
}

/** The trace of the message whose id is, or ends in, `ending`. If there is not just one, the ids that match. */
export async function findTrace(folder: string, ending: string): Promise<Trace | string[]> {
  const lines = await searchJournal(folder, JSON.stringify(ending).slice(1))
  const arrivals = lines.filter(isMessageEntry).filter((line) => line.state === 'received')
  const matches = arrivals.filter(({ id }) => id.endsWith(ending))
  const arrival = matches.length === 1 ? matches[0] : matches.find(({ id }) => id === ending)
  if (!arrival) return matches.map(({ id }) => id)

  const { id, from } = arrival
  const changes = lines.filter(isMessageEntry).filter((line) => line.id === id)
  const attempt = changes.findLast((line) => line.state === 'delivered')
  const files = changes.find((line) => line.state === 'queued')?.extras?.files ?? []
  const mergedWith = changes.map((line) => ('with' in line ? line.with : undefined)).findLast(Boolean)
  const answerLines = mergedWith ? await searchJournal(folder, JSON.stringify(mergedWith)) : lines
  return {
    id,
    from,
    text: attempt?.redo?.map(({ text }) => text).join('\n') ?? arrival.text,
    files: files.map(({ name, kind }) => name ?? kind),
    retryOf: attempt?.retryOf ?? arrival.retryOf,
    origin: arrival.origin,
    mergedWith,
    steps: changes.map((line, index) => stepOf(line, changes[index + 1])),
    ...followAnswer(mergedWith ?? id, answerLines),
  }
}

function stepOf(line: MessageEntry, next: MessageEntry | undefined): TraceStep {
  const step = { state: line.state, at: line.at, ms: next && Math.max(0, Date.parse(next.at) - Date.parse(line.at)) }
  switch (line.state) {
    case 'received':
      return { ...step, lagMs: line.lagMs }
    case 'delivered':
      return { ...step, attempt: line.attempt, session: line.session }
    case 'failed':
      return { ...step, stage: line.stage, error: line.error }
    case 'timeout':
      return { ...step, stage: line.stage }
    case 'stopped':
      return { ...step, reason: line.reason }
    default:
      return step
  }
}

function followAnswer(id: string, entries: Entry[]): Pick<Trace, 'answer' | 'answerFiles' | 'bubbles'> {
  const posts = entries.map(({ out = [] }) => out.filter((each) => each.message === id && !isPassing(each)))
  const first = posts.find((out) => out.length > 0) ?? []
  return {
    answer: first[0]?.text,
    answerFiles: first.flatMap(({ file }) => file?.source ?? []),
    bubbles: traceBubbles(id, entries),
  }
}
