import * as v from 'valibot'
import type { Step, Todo, TurnResult } from './types.ts'
import { textOf, type Block, type SessionEvent } from './services.ts'

/** Results that DSH makes up for a call that began and was never seen to end. */
const UNKNOWN_OUTCOMES = new Set(['TOOL_OUTCOME_UNKNOWN', 'ABORTED'])

/** Text beside a tool call is narration if it is one line of at most this many bytes, or two short ones. */
const LONGEST_NARRATION_BYTES = 300
const REFERS_BACK = /\babove\b|如上|见上|上面|以上|上述|上方/i

export interface EndReason {
  kind: string
  reason?: { kind: string; reason?: string }
  error?: { code?: string; message?: string }
}

interface TodoItem {
  content: string
  status: string
}

interface Call {
  callId: string
  name: string
  arguments: unknown
}

interface Approval {
  id: string
  callId?: string
  /** Only `allowed-once` lets the call run. */
  outcome?: string
}

/** What a turn's events add up to. Live events and a stored log both go through it. */
export class TurnDigest {
  step: Step = { kind: 'thinking' }
  todo: Todo | undefined
  /** Set by the turn's last event. */
  result: TurnResult | undefined

  readonly #answers: string[] = []
  readonly #presented: string[] = []
  /** The latest text that came with a tool call and was too short to count as part of the answer. */
  #narration = ''
  /** The tool calls of the latest step; those of earlier steps have ended. */
  #calls: Call[] = []
  #knownOutcomes = 0
  /** Those of the latest step, by their id. */
  readonly #approvals = new Map<string, Approval>()
  #scheduledUntil: number | undefined

  add({ type, time, data }: SessionEvent): void {
    switch (type) {
      case 'step/start':
        this.step = { kind: 'thinking' }
        this.#calls = []
        this.#knownOutcomes = 0
        this.#approvals.clear()
        break
      case 'approval/asked':
      case 'approval/decided': {
        const approval = data as Approval
        this.#approvals.set(approval.id, { ...this.#approvals.get(approval.id), ...approval })
        break
      }
      case 'assistant/chunk':
        this.addChunk((data as { chunk?: { type: string } }).chunk)
        break
      case 'assistant/message':
        this.#addMessage((data as { message: { content: Block[] } }).message.content)
        break
      case 'tool/call':
        this.#calls.push(data as Call)
        if ((data as Call).name === 'schedule_create') {
          this.#scheduledUntil = Math.max(this.#scheduledUntil ?? 0, lastDueOf(data as Call, time))
        }
        this.step = { kind: 'tool', name: (data as Call).name, description: descriptionOf(data as Call) }
        break
      case 'todo/write':
        this.todo = currentOf((data as { todos: TodoItem[] }).todos)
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

  /** Whether the latest step runs this shell command in the foreground. */
  awaits(command: string): boolean {
    return this.#calls.map(argumentsOf).some((args) => args.command === command && args.run_in_background !== true)
  }

  resultFor({ kind, reason, error }: EndReason): TurnResult {
    if (kind === 'completed' || kind === 'max-tokens') {
      return {
        kind: 'answer',
        text: this.#answers.join('\n\n') || this.#narration,
        truncated: kind === 'max-tokens',
        presented: this.#presented,
        ...(this.#scheduledUntil && { scheduledUntil: this.#scheduledUntil }),
      }
    }
    if (reason?.reason?.endsWith('/signed-out')) {
      return { kind: 'error', error: { code: 'ACCOUNT_SIGN_IN_REQUIRED', message: '' } }
    }
    if (kind === 'aborted' && reason?.kind !== 'disposed') return { kind: 'cancelled' }
    // An aborted tool may report any error, so no result of that step proves anything.
    if (kind === 'aborted') return this.#interruption(0)
    if (kind === 'interrupted') return this.#interruption(this.#knownOutcomes)
    return { kind: 'error', error: { code: error?.code ?? kind.toUpperCase(), message: error?.message ?? '' } }
  }

  #interruption(knownOutcomes: number): TurnResult {
    if (knownOutcomes >= this.#calls.length) return { kind: 'interrupted', unknownCalls: [] }
    const approvals = [...this.#approvals.values()]
    const outcomesOf = (call: Call): Approval['outcome'][] =>
      approvals.filter(({ callId }) => callId === call.callId).map(({ outcome }) => outcome)
    const unapproved = this.#calls.filter(
      (call) => outcomesOf(call).length > 0 && !outcomesOf(call).includes('allowed-once'),
    )
    // A decision reaches the disk a moment after its tool has begun, so the lack of one is no proof.
    const undecided = unapproved.filter((call) => outcomesOf(call).includes(undefined))
    if (undecided.length > 0 && knownOutcomes + undecided.length >= this.#calls.length)
      return { kind: 'interrupted', unknownCalls: undecided.map(describeCall), awaitedApproval: true }
    const unknown = this.#calls.filter((call) => !unapproved.includes(call) || undecided.includes(call))
    return { kind: 'interrupted', unknownCalls: unknown.map(describeCall) }
  }

  #addMessage(content: Block[]): void {
    const text = textOf(content)
    if (!text) return
    if (!isSubstantial(text) && content.some((block) => block.type === 'tool-call')) {
      this.#narration = text
      return
    }
    // A closing "see above" shows that the short text before it was the answer.
    if (this.#answers.length === 0 && this.#narration && !isSubstantial(text) && REFERS_BACK.test(text)) {
      this.#answers.push(this.#narration)
    }
    // Models often repeat their report after the last tool call.
    if (this.#answers.length > 0 && text.includes(this.#answers.at(-1) ?? '')) this.#answers.pop()
    this.#answers.push(text)
  }
}

function isSubstantial(text: string): boolean {
  if (text.length > LONGEST_NARRATION_BYTES) return true
  const lineCount = text.split(/\n+/).length
  return lineCount > 2 || Buffer.byteLength(text) * lineCount ** 2 > LONGEST_NARRATION_BYTES
}

function currentOf(todos: TodoItem[]): Todo | undefined {
  const begun = todos.findIndex(({ status }) => status === 'in_progress')
  const index = begun >= 0 ? begun : todos.findIndex(({ status }) => status !== 'completed')
  const item = todos[index]
  return item && { position: index + 1, total: todos.length, text: item.content }
}

/** The log holds a call's arguments as JSON text, which the model may have got wrong. */
function argumentsOf(call: Call): Record<string, unknown> {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), v.looseObject({})), call.arguments)
  return parsed.success ? parsed.output : {}
}

function descriptionOf(call: Call): string | undefined {
  const { description } = argumentsOf(call)
  return typeof description === 'string' ? description : undefined
}

/** When a task that is scheduled by this call is last due. One that recurs has no such time. */
function lastDueOf(call: Call, calledAt: number): number {
  const { after_seconds: seconds, at } = argumentsOf(call)
  if (typeof seconds === 'number') return calledAt + seconds * 1000
  const text = v.is(v.object({ date: v.string(), time: v.string() }), at) ? `${at.date}T${at.time}` : at
  return (typeof text === 'string' && Date.parse(text)) || Infinity
}

/** What a tool call acts on: its command or path, else all its arguments. */
function describeCall(call: Call): string {
  const { command, file_path, path, code } = argumentsOf(call)
  const subject = [command, file_path, path, code].filter((part) => typeof part === 'string').join(' ')
  return `${call.name}: ${subject || String(call.arguments)}`
}
