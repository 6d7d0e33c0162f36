import type { Outgoing, Part } from '../journal/outbox-entries.ts'
import { isMessageEntry, type Entry, type MessageEntry } from '../journal/entries.ts'
import type { State } from '../queue/machine.ts'
import { searchJournal } from '../journal/reader.ts'
import { excerpt } from '../text/format.ts'
import type { BubbleFate, StepFacts } from '../text/wording/report.ts'

const EXCERPT_CHARACTERS = 40

export interface TraceStep extends StepFacts {
  state: State
  at: string
  /** How long the message stayed in this state. An ending has none. */
  ms?: number
}

export interface TraceBubble {
  /** The beginning of this message's share of the bubble, or a file's name. */
  text: string
  fate: BubbleFate
  at?: string
  code?: string
}

/** One message's whole life, as the journal has it. It never holds the raw message, which has tokens and keys. */
export interface Trace {
  id: string
  from: string
  text: string
  files: string[]
  retryOf?: string
  /** The message whose turn and answer this one shares. */
  mergedWith?: string
  steps: TraceStep[]
  /** The answer, or the notice in its place. */
  answer?: string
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
  const mergedWith = attempt?.with
  const answerLines = mergedWith ? await searchJournal(folder, JSON.stringify(mergedWith)) : lines
  return {
    id,
    from,
    text: attempt?.redo?.map(({ text }) => text).join('\n') ?? arrival.text,
    files: files.map(({ name, kind }) => name ?? kind),
    retryOf: attempt?.retryOf ?? arrival.retryOf,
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

/** Follows all that was put into the outbox for a message, bubble by bubble. */
function followAnswer(id: string, lines: Entry[]): Pick<Trace, 'answer' | 'bubbles'> {
  const unsent = new Map<string, Outgoing & { offset: number }>()
  const bubbles = new Map<string, TraceBubble>()
  let answer: string | undefined
  let inFlight: Part[] = []
  const restOf = (key: string, end?: number): string | undefined => {
    const item = unsent.get(key)
    return item?.file?.name ?? item?.text?.slice(item.offset, end)
  }
  const advance = ({ key, end }: Part): void => {
    const item = unsent.get(key)
    if (item && end < (item.text?.length ?? 0)) item.offset = end
    else unsent.delete(key)
  }

  for (const line of lines) {
    const parts = 'parts' in line ? line.parts.filter(({ message }) => message === id) : []
    const [part] = parts
    if (line.type === 'bubble' && part) {
      const text = restOf(part.key, part.end) ?? line.text ?? ''
      bubbles.set(line.clientId, { text, fate: 'sending', at: line.at })
      inFlight = parts
    } else if (line.type === 'sent' && part) {
      const text = bubbles.get(line.clientId)?.text ?? ''
      bubbles.set(line.clientId, { text, fate: line.outcome, at: line.at, code: line.code })
      inFlight = []
      if (['accepted', 'unconfirmed', 'aside'].includes(line.outcome)) parts.forEach(advance)
    } else if (line.type === 'upload-failed' && line.message === id) {
      bubbles.set(line.key, { text: restOf(line.key) ?? '', fate: 'upload-failed', at: line.at, code: line.code })
      unsent.delete(line.key)
    }
    for (const outgoing of line.out ?? []) {
      if (outgoing.message !== id) continue
      unsent.set(outgoing.key, { ...outgoing, offset: 0 })
      answer ??= outgoing.text
    }
  }

  inFlight.forEach(advance)
  const waiting = Array.from(unsent.keys(), (key): TraceBubble => ({ text: restOf(key) ?? '', fate: 'waiting' }))
  const all = [...bubbles.values(), ...waiting]
  return { answer, bubbles: all.map((bubble) => ({ ...bubble, text: excerpt(bubble.text, EXCERPT_CHARACTERS) })) }
}
