import { enclose } from '../outbox/outbox.ts'
import { readMessage } from '../protocol/inbound.ts'
import type { AgentInput, Answer, Conversation, Step } from '../queue/agent.ts'
import type { Desk, Redo, Reply, Subject } from '../queue/desk.ts'
import type { MessageRecord } from '../queue/ledger.ts'
import type { Extras, Material, Setback } from '../journal/message-entries.ts'
import { agentInput } from '../dsh/agent-input.ts'
import type { Chat } from './chat.ts'
import { invocationOf, runCommand } from '../commands/table.ts'
import { nativeLine } from '../commands/native.ts'
import { extrasOf } from '../inbound/extras.ts'
import { replyFor } from '../replies/answers.ts'
import { describeStep, noticeFor } from '../replies/notices.ts'

/** An answer that comes sooner than this needs no typing indicator, and is spared its calls. */
const TYPING_DELAY_MS = 200

/** The chat's side of the queue's work. */
export class ChatDesk implements Desk {
  readonly #parts: () => Chat
  /** For each sender, the wait of the latest notice that was held back. */
  readonly #holds = new Map<string, Promise<void>>()

  /** Lazily, as the queue is one of the parts and is made with this desk. */
  constructor(parts: () => Chat) {
    this.#parts = parts
  }

  admits(sender: string): boolean {
    return this.#parts().access.roleOf(sender) !== undefined
  }

  prepare(record: MessageRecord, signal: AbortSignal): Extras | undefined | Promise<Extras> {
    const chat = this.#parts()
    if (record.arrival.kind === 'command') {
      const { command, argument = '' } = invocationOf(record.arrival.text) ?? {}
      return command?.pin && { argument: command.pin(argument, chat.conversations.stateOf(record.arrival.from)) }
    }
    const message = readMessage(record.arrival.raw)
    return message && extrasOf(chat.extras, record, message, signal)
  }

  async runCommand(record: MessageRecord, signal: AbortSignal): Promise<{ reply: Reply } | Redo> {
    const result = await runCommand(this.#parts(), record, signal)
    if (typeof result === 'object') return result
    return { reply: enclose({ to: record.arrival.from, kind: 'answer', message: record.id, text: result }) }
  }

  open(sender: string, session?: string): Promise<Conversation> {
    return this.#parts().conversations.enter(sender, session)
  }

  nativeCommand(sender: string, materials: Material[], conversation: Conversation): string | undefined {
    const [only, ...others] = materials
    return only && others.length === 0
      ? nativeLine(only.text, conversation, this.#parts().access.roleOf(sender))
      : undefined
  }

  input(materials: Material[], carryOn: boolean): AgentInput {
    return agentInput(materials, carryOn)
  }

  answer({ sender, records }: Subject, { cwd }: Conversation, answer: Answer): Promise<Reply> {
    const since = Date.parse(records[0]?.arrival.at ?? '') || Date.now() - 60_000
    return replyFor(this.#parts().answers, { to: sender, message: records[0]?.id, cwd, since }, answer)
  }

  notice({ sender, records }: Subject, setback: Setback, heldUntil?: Promise<void>): Reply {
    const { config, outbox, wording } = this.#parts()
    const reply = enclose({
      to: sender,
      kind: 'answer',
      message: records[0]?.id,
      text: noticeFor(records, setback, config, wording),
    })
    if (!heldUntil) return reply
    this.#holds.set(sender, heldUntil)
    outbox.defer(reply.out, heldUntil)
    return reply
  }

  isOwn(sender: string, session: string): boolean {
    return session === this.#parts().conversations.ownId(sender)
  }

  async abandon(sender: string, session?: string): Promise<void> {
    const { conversations, log, outbox, wording } = this.#parts()
    if (!this.admits(sender) || !(await conversations.abandon(sender, session))) return
    log.warn('conversation abandoned', { session })
    const news = outbox.post({ to: sender, kind: 'answer', text: wording.notice.abandoned })
    // It must not overtake the notice of the timeout that led to it.
    outbox.defer(news, this.#holds.get(sender) ?? Promise.resolve())
  }

  showWorking(sender: string, signal: AbortSignal): void {
    const { link, outbox } = this.#parts()
    let stopTyping: (() => void) | undefined
    const timer = setTimeout(
      () => (stopTyping = link.connection?.typing(sender, outbox.contextToken(sender))),
      TYPING_DELAY_MS,
    )
    signal.addEventListener('abort', () => {
      clearTimeout(timer)
      stopTyping?.()
    })
  }

  showProgress(sender: string, elapsedMs: number, step: Step, signal: AbortSignal): void {
    const { outbox, wording } = this.#parts()
    const text = wording.notice.progress(elapsedMs, describeStep(step, wording.step))
    outbox.postPassing({ to: sender, kind: 'progress', text }, signal)
  }

  showDesktopBusy(sender: string, signal: AbortSignal): void {
    const { outbox, wording } = this.#parts()
    outbox.postPassing({ to: sender, kind: 'progress', text: wording.notice.desktopBusy }, signal)
  }
}
