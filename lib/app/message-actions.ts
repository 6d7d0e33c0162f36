import type { Unanswered } from '../journal/records.ts'
import { isPassing, type Item } from '../outbox/item.ts'
import type { Mailboxes } from '../outbox/mailboxes.ts'
import type { Fate, Outbox } from '../outbox/outbox.ts'
import type { Access } from '../people/access.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { Queue } from '../queue/queue.ts'
import { packParcel, type AnswerSetup } from '../replies/answers.ts'
import type { Trace } from '../report/trace.ts'
import type { Language } from '../text/wording/index.ts'
import { Refused } from './refused.ts'
import { connectionTest, isTestSample } from './connection-test.ts'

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
  #testItems: Item[] = []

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

  /** Sends again what did not arrive of an answer, or else all of it once more, with its files as they are now. */
  async resend(trace: Trace): Promise<void> {
    const { access, answers, mailboxes, outbox } = this.#setup
    const { from: to, answer, answerFiles, cwd, mergedWith: message = trace.id } = trace
    if (answer === undefined) throw new Refused('no-answer')
    if (!access.roleOf(to)) throw new Refused('not-admitted')
    if (outbox.resend(to, message)) return
    const isUnsent = [...mailboxes.of(to).items.values()].some((item) => item.message === message && !isPassing(item))
    if (isUnsent) throw new Refused('still-unsent')
    // An old error notice would read as a new error.
    if (trace.steps.at(-1)?.state !== 'replied') throw new Refused('no-answer')
    const { files = [], skipped = [] } = cwd ? await packParcel(answers, '', answerFiles, { to, cwd, since: 0 }) : {}
    outbox.post({ to, kind: 'answer', message, text: [answer, ...skipped].join('\n\n'), files })
  }

  /** Sends the owner a text, a picture and a file, the way that answers go. */
  async testConnection(language: Language): Promise<void> {
    const { access, answers, mailboxes, outbox } = this.#setup
    const { owner } = access
    if (!owner) throw new Refused('no-owner')
    if (this.#testItems.some(({ key, aside }) => !aside && mailboxes.of(owner).items.has(key))) return
    // What an earlier test could not deliver would be reported as missing even after this one has passed.
    outbox.dropUndelivered(owner, isTestSample)
    this.#testItems = outbox.post(await connectionTest(answers.folder, owner, language))
  }

  /** What has become of each part of the latest test. */
  testFates(): Fate[] {
    return this.#testItems.map((item) => (item.aside ? 'failed' : this.#setup.outbox.fateOf(item)))
  }

  /** Does for everyone what /next does. */
  release(): void {
    for (const user of this.#setup.access.admitted()) this.#setup.outbox.release(user)
  }
}
