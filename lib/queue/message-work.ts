import { setTimeout as sleep } from 'node:timers/promises'
import type { AgentInput, Conversation, Finding, Turn } from './agent.ts'
import type { Redo, Reply } from './desk.ts'
import type { MessageRecord } from './ledger.ts'
import type { Attempt, Material, Outcome } from '../journal/message-entries.ts'
import { endMessages } from './moves.ts'
import { planRecovery, unrecoverable } from './recovery.ts'
import { Work, type Workshop } from './work.ts'

/** An agent that is disposed usually means that DSH is quitting, and then this plugin is next. */
const SHUTDOWN_PAUSE_MS = 1000

const CARRY_ON = { carryOn: true, restates: undefined } as const

/** Takes the messages of one turn from `queued` to their end, or on from where a crash left them. */
export class MessageWork extends Work {
  readonly #lead: MessageRecord
  readonly #hasAgentWork: () => boolean

  constructor(workshop: Workshop, records: MessageRecord[], hasAgentWork: () => boolean) {
    const [lead] = records as [MessageRecord]
    super(workshop, { sender: lead.arrival.from, records })
    this.#lead = lead
    this.#hasAgentWork = hasAgentWork
  }

  protected get hasEnded(): boolean {
    return this.#lead.outcome !== undefined
  }

  /** A desktop session is its user's to mend, and a turn of the agent's own has deadlines of its own. */
  protected get isUnattended(): boolean {
    const { conversation, subject, workshop } = this
    return conversation !== undefined && workshop.desk.isOwn(subject.sender, conversation.id) && !this.#hasAgentWork()
  }

  protected record(outcome: Outcome, reply: Reply): void {
    endMessages(this.workshop.journal, this.subject.records, outcome, reply)
  }

  protected async perform(): Promise<void> {
    if (!this.#lead.attempt) await this.#begin()
    while (!this.signal.aborted && this.#lead.attempt) await this.#recover(this.#lead.attempt)
  }

  async #begin(): Promise<void> {
    const { desk, journal, ledger } = this.workshop
    const { sender } = this.subject
    let redo: Redo | undefined
    if (this.#lead.arrival.kind === 'command') {
      this.stage = 'command'
      await this.during(journal.synced())
      const result = await this.during(desk.runCommand(this.#lead, this.signal))
      if ('reply' in result) return this.end({ state: 'replied' }, result.reply)
      redo = result
    }
    this.stage = 'session'
    const conversation = (this.conversation = await this.during(desk.open(sender)))
    const command = desk.nativeCommand(sender, redo?.redo ?? this.#materials(), conversation)
    const carriesOn = redo?.interruptedIn === conversation.id
    const attempt = this.#journalAttempt(1, {
      session: conversation.id,
      native: command ? true : undefined,
      carryOn: carriesOn || undefined,
      restates: (carriesOn && ledger.latestTurn(sender) !== redo?.retryOf) || undefined,
      retryOf: redo?.retryOf,
      redo: redo?.redo,
    })
    await this.#handOver(conversation, attempt, command)
  }

  async #recover(attempt: Attempt): Promise<void> {
    // DSH gives a command no id of ours, so its log cannot tell whether it ran.
    if (attempt.native) return this.giveUp(unrecoverable('COMMAND_IN_FLIGHT', ''))
    this.stage = 'recover'
    const inspection = this.#inspect(attempt)
    const [conversation, finding] = await this.during(inspection).catch((error: unknown) => {
      if (this.hasEnded) this.#cancelWhenFound(inspection)
      throw error
    })
    const plan = planRecovery(attempt, finding)
    this.workshop.log.info('recovering', { id: this.#lead.id, attempt: attempt.attempt, action: plan.action })
    switch (plan.action) {
      case 'deliver-again':
        return this.#handOver(conversation, this.#journalAttempt(attempt.attempt, attempt))
      case 'carry-on':
        return this.#handOver(conversation, this.#journalAttempt(attempt.attempt + 1, { ...attempt, ...CARRY_ON }))
      case 'attach':
        return this.#finishTurn(conversation, plan.turn)
      case 'conclude':
        this.stage = 'turn'
        this.#journalClaim(plan.number)
        return this.conclude(conversation, plan.result)
      case 'give-up':
        return this.giveUp(plan.setback)
    }
  }

  async #inspect({ session, dshId }: Attempt): Promise<[Conversation, Finding]> {
    const conversation = (this.conversation = await this.workshop.desk.open(this.subject.sender, session))
    return [conversation, await conversation.inspect(dshId)]
  }

  /** A turn can outlive a reload, and be stopped before recovery has found it. */
  #cancelWhenFound(inspection: Promise<[Conversation, Finding]>): void {
    inspection
      .then(([, finding]) => {
        if (finding.kind === 'running') finding.turn.cancel()
      })
      .catch(() => undefined) // A session that cannot be opened runs nothing.
  }

  async #handOver(conversation: Conversation, attempt: Attempt, command?: string): Promise<void> {
    this.stage = 'deliver'
    await this.during(this.workshop.journal.synced())
    const turn = command ? conversation.runCommand(command) : conversation.deliver(attempt.dshId, this.#input(attempt))
    await this.#finishTurn(conversation, turn)
  }

  async #finishTurn(conversation: Conversation, turn: Turn): Promise<void> {
    const result = await this.follow(turn, (number) => this.#journalClaim(number))
    if (result.kind === 'interrupted') await sleep(SHUTDOWN_PAUSE_MS, undefined, { signal: this.signal })
    else await this.conclude(conversation, result)
  }

  #input({ redo, carryOn, restates }: Attempt): AgentInput {
    const { desk } = this.workshop
    const materials = redo ?? this.#materials()
    const input = desk.input(materials, carryOn === true)
    return restates ? { ...input, text: `${desk.input(materials, false).text}\n\n${input.text}` } : input
  }

  #materials(): Material[] {
    return this.subject.records.map(({ arrival, extras }) => ({ text: arrival.text, ...extras }))
  }

  #journalAttempt(number: number, plan: Omit<Attempt, 'attempt' | 'dshId'>): Attempt {
    const { journal } = this.workshop
    const { session, native, carryOn, restates, retryOf, redo } = plan
    const dshId = `wechat-queue-${this.#lead.id}-${number}`
    const attempt = { session, dshId, attempt: number, native, carryOn, restates, retryOf, redo }
    journal.atomically(() => {
      for (const { id } of this.subject.records) {
        journal.append({ id, state: 'delivered', ...attempt, with: id === this.#lead.id ? undefined : this.#lead.id })
      }
    })
    return attempt
  }

  #journalClaim(turn: number | undefined): void {
    const { journal } = this.workshop
    if (this.#lead.state === 'running') return
    journal.atomically(() => {
      for (const { id } of this.subject.records) journal.append({ id, state: 'running', turn })
    })
  }
}
