import type { Unanswered } from '../journal/records.ts'
import { isPassing } from '../outbox/item.ts'
import type { Mailboxes } from '../outbox/mailboxes.ts'
import type { Outbox } from '../outbox/outbox.ts'
import type { Access } from '../people/access.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { Queue } from '../queue/queue.ts'
import type { AnswerSetup } from '../replies/answers.ts'
import type { Trace } from '../report/trace.ts'
import { Refused } from './refused.ts'

export interface MessageActionsSetup {
  answers: AnswerSetup
  access: Access
  ledger: Ledger
  mailboxes: Mailboxes
  outbox: Outbox
  queue: Queue
  retry(request: Unanswered): void
}

/** What can be done to a message from the computer. */
export class MessageActions {
  readonly #setup: MessageActionsSetup

  constructor(setup: MessageActionsSetup) {
    this.#setup = setup
  }

  /** Stops a running turn or withdraws a waiting message. The phone gets one notice. */
  stop(id: string): void {
    const record = this.#setup.ledger.open.get(id)
    if (!record) throw new Refused('ended')
    this.#setup.queue.giveUp(record, { state: 'stopped', reason: 'panel' })
  }

  /** Runs a request again, as /retry does. */
  retry(id: string): void {
    const { access, ledger } = this.#setup
    const request = access
      .admitted()
      .flatMap((sender) => ledger.of(sender).unanswered)
      .find((each) => each.id === id)
    if (!request) throw new Refused('not-retriable')
    this.#setup.retry(request)
  }

  /** Sends again what did not arrive of an answer, or else its text once more. */
  resend(trace: Trace): void {
    const { access, mailboxes, outbox } = this.#setup
    const { from, answer, mergedWith: message = trace.id } = trace
    if (answer === undefined) throw new Refused('no-answer')
    if (!access.roleOf(from)) throw new Refused('not-admitted')
    if (outbox.resend(from, message)) return
    const isUnsent = [...mailboxes.of(from).items.values()].some((item) => item.message === message && !isPassing(item))
    if (isUnsent) throw new Refused('still-unsent')
    outbox.post({ to: from, kind: 'answer', message, text: answer })
  }

  /** Does for everyone what /next does. */
  release(): void {
    for (const user of this.#setup.access.admitted()) this.#setup.outbox.release(user)
  }
}
