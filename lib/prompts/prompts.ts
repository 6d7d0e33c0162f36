import { setTimeout as sleep } from 'node:timers/promises'
import pTimeout from 'p-timeout'
import type { ApprovalRequest, Choice, Person, Question } from '../dsh/prompts.ts'
import type { Item } from '../outbox/mailbox.ts'
import type { Fate } from '../outbox/outbox.ts'
import { writtenAt, type MessageRecord } from '../queue/ledger.ts'
import { clip, lines, plain } from '../text/format.ts'
import { forWeChat } from '../text/markdown.ts'
import type { Chat } from '../app/chat.ts'
import { readChoice } from './choice.ts'

/** Three bubbles' worth. More would use up the sends that the prompt itself needs. */
const LONGEST_SUBJECT = 5000
const LONGEST_REASON = 300
const STOP_PATIENCE_MS = 1000

const DELIVERED: Fate[] = ['sent', 'unconfirmed']
/** A prompt that is in one of these states has reached the phone, or still may. */
const DELIVERABLE: Fate[] = [...DELIVERED, 'waiting', 'network']

/** Besides the option's own label, what people say to approve a plan. */
const PLAN_APPROVALS = ['yes', 'ok', 'approve', '同意', '批准', '可以', '好', '好的']

export type PromptKind = 'approval' | 'question' | 'plan'

/** What came back: words, or a decision by /yes or /no with whatever followed it. */
type Response = string | { isYes: boolean; remark?: string }

/** A prompt's text, and what its reader is told if it ends unanswered. */
interface Card {
  kind: PromptKind
  text: string
  ifSilent: string
  ifUndelivered: string
}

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

  /** Tells someone whose message was queued that it was not the answer. */
  remind(sender: string): void {
    const prompt = this.#open.get(sender)
    const { outbox, wording } = this.#parts
    if (!prompt || outbox.beganAt(prompt.item) === undefined) return
    const text = prompt.kind === 'approval' ? wording.prompt.decideFirst : wording.prompt.answerFirst
    outbox.postPassing({ to: sender, kind: 'progress', text }, prompt.signal)
  }

  /** A turn of the sender's is being stopped, so nothing may answer the open prompt any more. */
  withdraw(sender: string): void {
    const prompt = this.#open.get(sender)
    if (!prompt) return
    this.#open.delete(sender)
    // It ends with that turn, unless a turn in another of their conversations put it.
    sleep(STOP_PATIENCE_MS, undefined, { signal: prompt.signal }).then(
      () => prompt.respond({ isYes: false }),
      () => undefined, // It has ended.
    )
  }

  close(): void {
    this.#closing.abort()
  }

  async #approve(sender: string, { tool, subject, reason }: ApprovalRequest, signal?: AbortSignal): Promise<boolean> {
    const { access, config, wording } = this.#parts
    const { approval, approvalLapsed, approvalUndelivered, cutShort } = wording.prompt
    if (access.roleOf(sender) !== 'owner') return false
    const shown = clip(subject, LONGEST_SUBJECT)
    const text = lines(
      approval(tool, shown, reason && clip(reason, LONGEST_REASON), config.promptTimeoutMs),
      shown !== subject && cutShort,
    )
    const notices = { ifSilent: approvalLapsed(tool), ifUndelivered: approvalUndelivered(tool) }
    const response = await this.#put(sender, { kind: 'approval', text, ...notices }, signal)
    return typeof response === 'object' && response.isYes
  }

  async #ask(
    sender: string,
    { text, options, allowsSeveral }: Question,
    signal?: AbortSignal,
  ): Promise<Choice | undefined> {
    const choices = options.map(({ label, description }) => (description ? `${label} — ${description}` : label))
    const question = forWeChat(this.#parts.wording.prompt.question(text, choices, allowsSeveral))
    const response = await this.#put(sender, this.#questionCard('question', question), signal)
    const labels = options.map(({ label }) => label)
    return typeof response === 'string' ? readChoice(response, labels, allowsSeveral) : undefined
  }

  async #reviewPlan(sender: string, plan: string, signal?: AbortSignal): ReturnType<Person['reviewPlan']> {
    const { prompt } = this.#parts.wording
    const { approve, revise } = prompt.planOptions
    const card = this.#questionCard('plan', prompt.plan(forWeChat(plan), [approve, revise]))
    const response = await this.#put(sender, card, signal)
    if (typeof response !== 'string') return response && { approved: response.isYes, feedback: response.remark }
    // "OK?" asks; it does not approve.
    if (/[?？]/.test(response)) return { approved: false, feedback: response }
    const { selected, custom } = readChoice(response, [approve, revise], false)
    return selected[0] === approve || PLAN_APPROVALS.includes(plain(response))
      ? { approved: true }
      : { approved: false, feedback: custom }
  }

  #questionCard(kind: PromptKind, text: string): Card {
    const { questionLapsed, questionUndelivered } = this.#parts.wording.prompt
    return { kind, text, ifSilent: questionLapsed, ifUndelivered: questionUndelivered }
  }

  #put(sender: string, card: Card, signal?: AbortSignal): Promise<Response | undefined> {
    const cancelled = AbortSignal.any([this.#closing.signal, ...(signal ? [signal] : [])])
    const earlier = this.#lastInLine.get(sender) ?? Promise.resolve()
    // It only rejects when it is cancelled, and then nobody waits for an answer or a notice.
    const response = earlier.then(() => this.#wait(sender, card, cancelled)).catch(() => undefined)
    this.#lastInLine.set(sender, response)
    return response
  }

  async #wait(sender: string, card: Card, cancelled: AbortSignal): Promise<Response | undefined> {
    const { config, log, outbox } = this.#parts
    const { kind, text } = card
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
      const delivery = outbox.fateOf(item)
      const approved = typeof response === 'object' ? response.isYes : undefined
      log.info('prompt ended', { kind, answered: response !== undefined, approved, delivery })
      if (response === undefined) {
        const notice = DELIVERED.includes(delivery) ? card.ifSilent : card.ifUndelivered
        outbox.post({ to: sender, kind: 'answer', text: notice })
      }
      return response
    } finally {
      this.#open.delete(sender)
      over.abort()
    }
  }
}
