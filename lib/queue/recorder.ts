import type { Reply } from '../journal/entries.ts'
import type { Journal } from '../journal/journal.ts'
import type { Attempt, Outcome, Target } from '../journal/message-entries.ts'
import type { MessageRecord } from '../journal/records.ts'
import { isSessionLost, type Conversations } from '../people/conversations.ts'

/** Writes the steps that several records take together, each as one write. The first record leads the others. */
export class Recorder {
  readonly #journal: Journal
  readonly #conversations: Pick<Conversations, 'targetOf'>

  constructor(journal: Journal, conversations: Pick<Conversations, 'targetOf'>) {
    this.#journal = journal
    this.#conversations = conversations
  }

  deliver(records: readonly MessageRecord[], plan: Omit<Attempt, 'dshId' | 'with'>): Attempt {
    const lead = records[0]?.id ?? ''
    const attempt = { ...plan, dshId: `wechat-queue-${lead}-${plan.attempt}` }
    this.#each(records, ({ id }) => ({ id, state: 'delivered', ...attempt, with: id === lead ? undefined : lead }))
    return attempt
  }

  run(records: readonly MessageRecord[], turn: number | undefined): void {
    const delivered = records.filter(({ state }) => state === 'delivered')
    this.#each(delivered, ({ id }) => ({ id, state: 'running', turn }))
  }

  /** The reply goes on the first record's entry, and the others point to it. */
  end(records: readonly MessageRecord[], outcome: Outcome, reply: Reply): void {
    const lead = records[0]?.id
    this.#each(records, (record) => ({
      id: record.id,
      ...outcome,
      target: this.#targetAfter(record, outcome),
      ...(record.id === lead ? reply : { with: lead }),
    }))
  }

  /** Where a retry of the record would run; after a command, where later messages go. */
  #targetAfter({ arrival, attempt, redo, retried, session }: MessageRecord, outcome: Outcome): Target | undefined {
    const { kind, from } = arrival
    if (kind === 'control' || kind === 'turn' || (outcome.state === 'replied' && kind !== 'command')) return undefined
    const meant = attempt ? { session: attempt.session, cwd: attempt.cwd } : (retried ?? redo)?.target
    const isLost = outcome.state === 'failed' && isSessionLost(outcome.error.code)
    return (isLost ? undefined : (meant ?? (session ? { session } : undefined))) ?? this.#conversations.targetOf(from)
  }

  #each(records: readonly MessageRecord[], change: (record: MessageRecord) => Parameters<Journal['append']>[0]): void {
    this.#journal.atomically(() => {
      for (const record of records) this.#journal.append(change(record))
    })
  }
}
