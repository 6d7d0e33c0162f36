import type { Step, TurnResult } from '../queue/agent.ts'
import { textOf, type Block, type SessionEvent } from './dsh.ts'

/** Results that DSH makes up for a call that began and was never seen to end. */
const UNKNOWN_OUTCOMES = new Set(['TOOL_OUTCOME_UNKNOWN', 'ABORTED'])

export interface EndReason {
  kind: string
  reason?: { kind: string }
  error?: { code?: string; message?: string }
}

interface Call {
  callId: string
  name: string
  arguments: unknown
}

/** What a turn's events add up to. Live events and a stored log both go through it. */
export class TurnDigest {
  step: Step = { kind: 'thinking' }
  /** Set by the turn's last event. */
  result: TurnResult | undefined

  readonly #answers: string[] = []
  readonly #presented: string[] = []
  #lastText = ''
  /** The tool calls of the latest step; those of earlier steps have ended. */
  #calls: Call[] = []
  #knownOutcomes = 0

  add({ type, data }: SessionEvent): void {
    switch (type) {
      case 'step/start':
        this.step = { kind: 'thinking' }
        this.#calls = []
        this.#knownOutcomes = 0
        break
      case 'assistant/chunk':
        this.addChunk((data as { chunk?: { type: string } }).chunk)
        break
      case 'assistant/message':
        this.#addMessage((data as { message: { content: Block[] } }).message.content)
        break
      case 'tool/call':
        this.#calls.push(data as Call)
        this.step = { kind: 'tool', name: (data as Call).name }
        break
      case 'tool/result':
        if (!UNKNOWN_OUTCOMES.has((data as { error?: { code?: string } }).error?.code ?? '')) this.#knownOutcomes++
        break
      case 'deliverables/presented':
        this.#presented.push(...(data as { files: { path: string }[] }).files.map(({ path }) => path))
        break
      case 'turn/end':
        this.result = this.resultFor((data as { reason: EndReason }).reason)
    }
  }

  addChunk(chunk: { type: string } | undefined): void {
    if (chunk?.type === 'text-delta' && this.step.kind !== 'writing') this.step = { kind: 'writing' }
  }

  resultFor({ kind, reason, error }: EndReason): TurnResult {
    if (kind === 'completed' || kind === 'max-tokens') {
      const text = this.#answers.join('\n\n') || this.#lastText
      return { kind: 'answer', text, truncated: kind === 'max-tokens', presented: this.#presented }
    }
    if (kind === 'aborted' && reason?.kind !== 'disposed') return { kind: 'cancelled' }
    if (kind === 'aborted' || kind === 'interrupted') {
      // An aborted tool may report any error, so no result of that step proves anything.
      const isKnown = kind === 'interrupted' && this.#knownOutcomes >= this.#calls.length
      return { kind: 'interrupted', unknownCalls: isKnown ? [] : this.#calls.map(describeCall) }
    }
    return { kind: 'error', error: { code: error?.code ?? kind.toUpperCase(), message: error?.message ?? '' } }
  }

  #addMessage(content: Block[]): void {
    const text = textOf(content)
    if (!text) return
    this.#lastText = text
    if (!content.some((block) => block.type === 'tool-call')) this.#answers.push(text)
  }
}

function describeCall(call: Call): string {
  return `${call.name}: ${subjectOf(call.arguments)}`
}

/** What a tool call acts on: its command or path, else all its arguments. The log holds them as JSON text. */
export function subjectOf(args: unknown): string {
  const text = typeof args === 'string' ? args : JSON.stringify(args ?? {})
  try {
    const { command, file_path, path, code } = JSON.parse(text) as Record<string, unknown>
    const parts = [command, file_path, path, code].filter((part) => typeof part === 'string')
    return parts.join(' ') || text
  } catch {
    return text // The model wrote something that is not a JSON object.
  }
}

/** The turn in which the model saw a message, by the session's log. Only `user/message` proves that it did. */
export function turnOf(
  events: readonly SessionEvent[],
  dshId: string,
): { number: number; step: Step; result?: TurnResult } | undefined {
  const seen = events.findLastIndex(
    ({ type, data }) => type === 'user/message' && (data as { id: string }).id === dshId,
  )
  if (seen < 0) return undefined
  const start = events.findLastIndex(({ type }, index) => type === 'turn/start' && index < seen)
  const digest = new TurnDigest()
  for (const event of events.slice(start)) {
    digest.add(event)
    if (digest.result) break
  }
  return { number: (events[start]?.data as { turn: number }).turn, step: digest.step, result: digest.result }
}
