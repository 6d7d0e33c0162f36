import pTimeout from 'p-timeout'
import type { ApprovalRequest, Choice, Person, Question } from '../host/prompts.ts'
import type { Item } from '../outbox/mailbox.ts'
import type { Fate } from '../outbox/outbox.ts'
import { writtenAt, type MessageRecord } from '../queue/ledger.ts'
import { clip, lines, plain } from '../text/format.ts'
import { forWeChat } from '../text/markdown.ts'
import type { Chat } from './chat.ts'
import { readChoice } from './choice.ts'

/** Three bubbles' worth. More would use up the sends that the prompt itself needs. */
const LONGEST_SUBJECT = 5000
const LONGEST_REASON = 300

/** A prompt that is in one of these states has reached the phone, or still may. */
const DELIVERABLE: Fate[] = ['waiting', 'network', 'sent', 'unconfirmed']

/** Besides the option's own label, what people say to approve a plan. */
const PLAN_APPROVALS = ['yes', 'ok', 'approve', '同意', '批准', '可以', '好', '好的']

export type PromptKind = 'approval' | 'question' | 'plan'

/** What came back: a decision by /yes or /no, or words. */
type Response = boolean | string

interface OpenPrompt {
  kind: PromptKind
  item: Item
  signal: AbortSignal
  respond(response: Response): void
}

type Parts = Pick<Chat, 'access' | 'config' | 'journal' | 'log' | 'outbox' | 'wording'>

/** The agent's approvals and questions, put to each sender one at a time. They do not outlive the bridge. */
export class Prompts {
  readonly #parts: Parts
  readonly #closing = new AbortController()
  readonly #open = new Map<string, OpenPrompt>()
  readonly #lastInLine = new Map<string, Promise<unknown>>()

  constructor(parts: Parts) {
    this.#parts = parts
  }

  person(sender: string): Person {
    return {
      approve: (request, signal) => this.#approve(sender, request, signal),
      ask: (question, signal) => this.#ask(sender, question, signal),
      reviewPlan: (plan, signal) => this.#reviewPlan(sender, plan, signal),
    }
  }

  isWaitingFor(sender: string): boolean {
    return this.#open.has(sender)
  }

  /** The kind of prompt that a message written at that time can answer: one whose send had begun by then. */
  answerable(sender: string, time: number): PromptKind | undefined {
    const prompt = this.#open.get(sender)
    return prompt && (this.#parts.outbox.beganAt(prompt.item) ?? Infinity) <= time ? prompt.kind : undefined
  }

  /** Answers the open prompt with a message, if it can. The agent hears of it once that message is durable. */
  respond(record: MessageRecord, response: Response): void {
    const { from } = record.arrival
    const prompt = this.#open.get(from)
    if (!prompt || !this.answerable(from, writtenAt(record))) return
    this.#open.delete(from)
    void this.#parts.journal.trySync().then(() => prompt.respond(response))
  }

  /** Tells someone who wrote words where an approval needs /yes or /no. */
  remind(sender: string): void {
    const prompt = this.#open.get(sender)
    const { outbox, wording } = this.#parts
    if (prompt) outbox.postPassing({ to: sender, kind: 'progress', text: wording.prompt.decideFirst }, prompt.signal)
  }

  /** The turn that asked is being stopped, so nothing may answer it any more. */
  withdraw(sender: string): void {
    this.#open.delete(sender)
  }

  close(): void {
    this.#closing.abort()
  }

  async #approve(sender: string, { tool, subject, reason }: ApprovalRequest, signal?: AbortSignal): Promise<boolean> {
    const { access, config, wording } = this.#parts
    if (access.roleOf(sender) !== 'owner') return false
    const shown = clip(subject, LONGEST_SUBJECT)
    const card = wording.prompt.approval(tool, shown, reason && clip(reason, LONGEST_REASON), config.promptTimeoutMs)
    const text = lines(card, shown !== subject && wording.prompt.cutShort)
    return (await this.#put(sender, 'approval', text, wording.prompt.approvalLapsed(tool), signal)) === true
  }

  async #ask(
    sender: string,
    { text, options, allowsSeveral }: Question,
    signal?: AbortSignal,
  ): Promise<Choice | undefined> {
    const { prompt } = this.#parts.wording
    const choices = options.map(({ label, description }) => (description ? `${label} — ${description}` : label))
    const card = forWeChat(prompt.question(text, choices, allowsSeveral))
    const response = await this.#put(sender, 'question', card, prompt.questionLapsed, signal)
    const labels = options.map(({ label }) => label)
    return typeof response === 'string' ? readChoice(response, labels, allowsSeveral) : undefined
  }

  async #reviewPlan(sender: string, plan: string, signal?: AbortSignal): ReturnType<Person['reviewPlan']> {
    const { prompt } = this.#parts.wording
    const { approve, revise } = prompt.planOptions
    const response = await this.#put(
      sender,
      'plan',
      prompt.plan(forWeChat(plan), [approve, revise]),
      prompt.questionLapsed,
      signal,
    )
    if (typeof response !== 'string') return response === undefined ? undefined : { approved: response }
    const { selected, custom } = readChoice(response, [approve, revise], false)
    return selected[0] === approve || PLAN_APPROVALS.includes(plain(response))
      ? { approved: true }
      : { approved: false, feedback: custom }
  }

  #put(
    sender: string,
    kind: PromptKind,
    text: string,
    ifLapsed: string,
    signal?: AbortSignal,
  ): Promise<Response | undefined> {
    const cancelled = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])])
    const earlier = this.#lastInLine.get(sender) ?? Promise.resolve()
    const response = earlier.then(async () => {
      const answer = await this.#wait(sender, kind, text, cancelled)
      if (answer === undefined) this.#parts.outbox.post({ to: sender, kind: 'answer', text: ifLapsed })
      return answer
    })
    // It only rejects when it is cancelled, and then nobody waits for an answer or a notice.
    const settled = response.catch(() => undefined)
    this.#lastInLine.set(sender, settled)
    return settled
  }

  async #wait(sender: string, kind: PromptKind, text: string, cancelled: AbortSignal): Promise<Response | undefined> {
    const { config, log, outbox } = this.#parts
    cancelled.throwIfAborted()
    const over = new AbortController()
    const { promise, resolve } = Promise.withResolvers<Response | undefined>()
    const item = outbox.postPassing({ to: sender, kind: 'prompt', text }, over.signal)
    this.#open.set(sender, { kind, item, signal: over.signal, respond: resolve })
    const isUndeliverable = (): boolean => !DELIVERABLE.includes(outbox.fateOf(item))
    void outbox.until(() => over.signal.aborted || isUndeliverable()).then(() => resolve(undefined))
    log.info('prompt put', { kind })
    try {
      const response = await pTimeout(promise, {
        milliseconds: config.promptTimeoutMs,
        message: false,
        signal: cancelled,
      })
      cancelled.throwIfAborted()
      log.info('prompt ended', {
        kind,
        answered: response !== undefined,
        approved: response === true || undefined,
        delivery: outbox.fateOf(item),
      })
      return response
    } finally {
      this.#open.delete(sender)
      over.abort()
    }
  }
}
