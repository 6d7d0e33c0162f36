import { isArrival, isMessageEntry, type Entry, type MessageEntry } from '../journal/entries.ts'
import type { TurnOrigin } from '../journal/message-entries.ts'
import type { State } from '../queue/machine.ts'
import { searchNewestFirst } from '../journal/search.ts'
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
  /** The retry that ran it again. */
  retriedAs?: string
  origin?: TurnOrigin
  /** The folder that the agent worked in. */
  cwd?: string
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
  const matches: string[] = []
  for await (const entry of searchNewestFirst(folder, JSON.stringify(ending).slice(1))) {
    if (!isArrival(entry) || !entry.id.endsWith(ending)) continue
    if (entry.id === ending) return (await traceOf(folder, ending)) ?? []
    matches.unshift(entry.id)
  }
  const [only, other] = matches
  return (only !== undefined && other === undefined ? await traceOf(folder, only) : undefined) ?? matches
}

/** The entries that mention a message, from its arrival on. */
async function entriesAbout(folder: string, id: string): Promise<Entry[]> {
  const entries: Entry[] = []
  for await (const entry of searchNewestFirst(folder, JSON.stringify(id))) {
    entries.push(entry)
    if (isArrival(entry) && entry.id === id) break
  }
  return entries.reverse()
}

export async function traceOf(folder: string, id: string): Promise<Trace | undefined> {
  const lines = await entriesAbout(folder, id)
  const [arrival] = lines.filter(isMessageEntry)
  if (arrival?.state !== 'received' || arrival.id !== id) return undefined

  const { from } = arrival
  const changes = lines.filter(isMessageEntry).filter((line) => line.id === id)
  const attempt = changes.findLast((line) => line.state === 'delivered')
  const files = changes.find((line) => line.state === 'queued')?.extras?.files ?? []
  const mergedWith = changes.map((line) => ('with' in line ? line.with : undefined)).findLast(Boolean)
  const answerLines = mergedWith ? await entriesAbout(folder, mergedWith) : lines
  return {
    id,
    from,
    text: attempt?.redo?.map(({ text }) => text).join('\n') ?? arrival.text,
    files: files.map(({ name, kind }) => name ?? kind),
    retryOf: attempt?.retryOf ?? arrival.retryOf,
    retriedAs: lines.filter(isMessageEntry).findLast((line) => 'retryOf' in line && line.retryOf === id)?.id,
    origin: arrival.origin,
    cwd: attempt?.cwd,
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
