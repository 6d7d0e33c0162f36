import type { Conversation, Turn } from './agent.ts'
import type { Reply } from './desk.ts'
import type { Outcome } from '../journal/message-entries.ts'
import { Work, type Workshop } from './work.ts'

/** Watches a turn that the agent began by itself, and forwards what comes of it. No message stands behind it. */
export class AgentWork extends Work {
  hasEnded = false
  protected readonly isUnattended = false
  readonly #conversation: Conversation
  readonly #turn: Turn

  constructor(workshop: Workshop, sender: string, conversation: Conversation, turn: Turn) {
    super(workshop, { sender, records: [] })
    this.conversation = this.#conversation = conversation
    this.#turn = turn
  }

  protected async perform(): Promise<void> {
    const result = await this.follow(this.#turn)
    if (result.kind === 'error' || (result.kind === 'answer' && result.text)) {
      await this.conclude(this.#conversation, result)
    }
  }

  protected record(outcome: Outcome, reply: Reply): void {
    this.hasEnded = true
    this.workshop.journal.append({ type: 'agent-turn', session: this.#conversation.id, outcome, ...reply })
  }
}
