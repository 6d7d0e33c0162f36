/** The first stage of a turn: reaching its conversation, and after a crash or a reload finding out where it stood. */
import { requireFolder } from '../dsh/acquire.ts'
import { nativeLine } from '../dsh/native-commands.ts'
import { inputFor } from '../dsh/turn-input.ts'
import type { Journal } from '../journal/journal.ts'
import type { Attempt, Failure, FailureStage } from '../journal/message-entries.ts'
import { materialsOf, type MessageRecord } from '../journal/records.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Log } from '../store/log.ts'
import type { Conversation, Inspection, TurnHandle } from '../dsh/types.ts'
import type { Ledger } from './ledger.ts'
import type { Recorder } from './recorder.ts'
import { planRecovery, unrecoverable, type Recovery } from './recovery.ts'
import type { Conclusion, Plan } from './turn-machine.ts'

export interface OpeningSetup {
  journal: Journal
  ledger: Ledger
  log: Log
  recorder: Recorder
  conversations: Pick<Conversations, 'enter' | 'isOwner'>
  /** Runs one of the bridge's own commands. It is run again if a crash keeps its end from the journal. */
  runCommand(record: MessageRecord, signal: AbortSignal): Promise<Conclusion>
  /** Stops the record, with all else of its sender's that is stale, if it has waited too long. */
  stopIfStale(record: MessageRecord): void
}

/** One try at opening a turn. After each wait it checks the signal, so that nothing acts for a turn that has ended. */
export class Opening {
  conversation: Conversation | undefined
  /** The stage to blame if something throws. */
  stage: FailureStage = 'session'
  /** DSH's turn, if recovery finds that it still runs. */
  found: Promise<TurnHandle | undefined> = Promise.resolve(undefined)

  readonly #setup: OpeningSetup
  readonly #records: readonly MessageRecord[]
  readonly #lead: MessageRecord
  readonly #signal: AbortSignal

  constructor(setup: OpeningSetup, records: readonly [MessageRecord, ...MessageRecord[]], signal: AbortSignal) {
    this.#setup = setup
    this.#records = records
    this.#lead = records[0]
    this.#signal = signal
  }

  plan(): Promise<Plan> {
    const { arrival, attempt } = this.#lead
    if (attempt) return this.#recover(attempt)
    return arrival.kind === 'command' ? this.#runCommand() : this.#begin()
  }

  async #runCommand(): Promise<Plan> {
    this.stage = 'command'
    await this.#wait(this.#setup.journal.synced())
    return { kind: 'finish', conclusion: await this.#setup.runCommand(this.#lead, this.#signal) }
  }

  async #begin(): Promise<Plan> {
    const { conversations, ledger, recorder } = this.#setup
    const { arrival, redo, retried } = this.#lead
    const quoted = this.#records.find(({ session }) => session)?.session
    const target = (retried ?? redo)?.target ?? (quoted ? { session: quoted } : undefined)
    const conversation = (this.conversation = await this.#wait(conversations.enter(arrival.from, target)))
    const [only, ...others] = this.#records.flatMap(materialsOf)
    const line = others.length === 0 && nativeLine(only?.text ?? '', conversation, conversations.isOwner(arrival.from))
    const carryOn = conversation.id === target?.session ? redo?.carryOn : undefined
    // A turn that was stopped as stale may have ended before the agent read its request.
    const isLastRead = ledger.of(arrival.from).latestTurn === arrival.retryOf && retried?.failure.state !== 'stopped'
    const attempt = recorder.deliver(this.#records, {
      session: conversation.id,
      cwd: conversation.cwd,
      attempt: 1,
      native: line ? true : undefined,
      carryOn,
      restates: isLastRead ? undefined : carryOn,
    })
    // Only now, so that the message's arrival and its delivery share one fsync.
    await this.#wait(requireFolder(conversation.cwd))
    return this.#handOver(conversation, attempt, line || undefined)
  }

  async #recover(attempt: Attempt): Promise<Plan> {
    const { ledger, log, recorder } = this.#setup
    // DSH gives a command no id of ours, so its log cannot tell whether it ran.
    if (attempt.native) return giveUp(unrecoverable('COMMAND_IN_FLIGHT', ''))
    this.stage = 'recover'
    const inspecting = this.#inspect(attempt)
    this.found = inspecting.then(
      ([, inspection]) => (inspection.kind === 'running' ? inspection.turn : undefined),
      () => undefined, // A session that cannot be opened runs nothing.
    )
    const [conversation, inspection] = await this.#wait(inspecting)
    if (attempt.joins && inspection.kind === 'ended' && inspection.isSteered) {
      // The turn that it joined has told the user already.
      recorder.run(this.#records, inspection.number)
      const outcome = ledger.recent.find(({ id }) => id === attempt.joins)?.outcome
      return { kind: 'finish', conclusion: { outcome: outcomeOnly(outcome), reply: {} } }
    }
    const recovery = this.#limit(planRecovery(attempt, inspection), attempt)
    if (recovery.action !== 'attach' || attempt.turn === undefined) {
      log.info('recovering', { id: this.#lead.id, attempt: attempt.attempt, action: recovery.action })
    }
    switch (recovery.action) {
      case 'attach':
        return { kind: 'start', start: () => recovery.turn }
      case 'conclude':
        recorder.run(this.#records, recovery.number)
        return { kind: 'conclude', result: recovery.result }
      case 'give-up':
        return this.#lead.arrival.origin === 'goal' && conversation.isGoalSuspended
          ? { kind: 'finish', conclusion: { outcome: recovery.failure, reply: {} } } // The goal has a notice of its own.
          : giveUp(recovery.failure)
      default:
        return this.#deliverAgain(conversation, attempt, recovery.action === 'carry-on')
    }
  }

  /** The bridge cannot send the message of a turn that it did not begin, and drives neither a goal nor the desktop. */
  #limit(recovery: Recovery, { turn }: Attempt): Recovery {
    const { origin, watched } = this.#lead.arrival
    const isBarred =
      recovery.action === 'carry-on'
        ? watched || origin === 'goal'
        : recovery.action === 'deliver-again' && turn !== undefined
    return isBarred ? { action: 'give-up', failure: unrecoverable('INTERRUPTED', '') } : recovery
  }

  async #deliverAgain(conversation: Conversation, earlier: Attempt, carriesOn: boolean): Promise<Plan> {
    this.#setup.stopIfStale(this.#lead)
    await this.#wait(requireFolder(conversation.cwd))
    const { session, cwd, attempt, carryOn, restates, redo } = earlier
    const next = carriesOn ? ({ attempt: attempt + 1, carryOn: true } as const) : { attempt, carryOn, restates }
    return this.#handOver(conversation, this.#setup.recorder.deliver(this.#records, { session, cwd, redo, ...next }))
  }

  async #inspect({ session, cwd, dshId, turn }: Attempt): Promise<[Conversation, Inspection]> {
    const { from, at } = this.#lead.arrival
    const conversation = (this.conversation = await this.#setup.conversations.enter(from, { session, cwd }))
    const found = turn === undefined ? conversation.inspect(dshId) : conversation.inspectTurn(turn, Date.parse(at))
    return [conversation, await found]
  }

  async #handOver(conversation: Conversation, attempt: Attempt, command?: string): Promise<Plan> {
    const { journal, ledger } = this.#setup
    this.stage = 'deliver'
    await this.#wait(journal.synced())
    if (command) return { kind: 'start', start: () => conversation.runCommand(command) }
    const input = inputFor(this.#records, attempt, ledger.of(this.#lead.arrival.from).answeredAt)
    return { kind: 'start', start: () => conversation.deliver(attempt.dshId, input) }
  }

  async #wait<T>(promise: Promise<T>): Promise<T> {
    const value = await promise
    this.#signal.throwIfAborted()
    return value
  }
}

function giveUp(outcome: Failure): Plan {
  return { kind: 'finish', conclusion: { outcome } }
}

/** An ending without the rest of its entry. One that is no longer known counts as an answer. */
function outcomeOnly(ending: MessageRecord['outcome']): Conclusion['outcome'] {
  switch (ending?.state) {
    case 'failed':
      return { state: 'failed', stage: ending.stage, error: ending.error }
    case 'timeout':
      return { state: 'timeout', stage: ending.stage }
    case 'stopped':
      return { state: 'stopped', reason: ending.reason }
    default:
      return { state: 'replied' }
  }
}
