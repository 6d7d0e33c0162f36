import pTimeout from 'p-timeout'
import type { RunCommand } from '../commands/run.ts'
import { bareInvocationOf, invocationOf, type Invocation } from '../commands/table.ts'
import type { Journal } from '../journal/journal.ts'
import { distinctId, type KnownIds } from '../journal/known-ids.ts'
import type { MessageRecord } from '../journal/records.ts'
import { enclose, type Outbox } from '../outbox/outbox.ts'
import type { Access } from '../people/access.ts'
import type { Batch } from '../protocol/connection.ts'
import { readMessage, type Inbound } from '../protocol/inbound.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { Queue } from '../queue/queue.ts'
import { unrecoverable } from '../queue/recovery.ts'
import type { Replies } from '../replies/replies.ts'
import { faultOf } from '../store/errors.ts'
import type { Log } from '../store/log.ts'
import type { Wording } from '../text/wording/index.ts'
import { classify, type Intent, type Situation } from './classify.ts'

/** On a first poll, what is older than this is history that the server replays. */
const HISTORY_AGE_MS = 10 * 60_000
const COMMAND_DEADLINE_MS = 30_000
/** A sender's further messages are refused, each with a notice, while this many wait. */
const MOST_WAITING = 2000

export interface IntakeSetup extends Situation {
  journal: Journal
  ledger: Ledger
  knownIds: KnownIds
  log: Log
  wording: Wording
  access: Access
  outbox: Outbox
  queue: Queue
  replies: Replies
  runCommand: RunCommand
  /** Whether a bot may bring this sender's messages. */
  carries(bot: string, sender: string): boolean
  /** Called before a new message of this sender's is looked at. */
  onHeard(sender: string): void
  /** Takes a message that waits its turn. */
  enqueue(record: MessageRecord, message: Inbound): void
}

/** Takes what the poller brings: checks the sender, journals the message, and sends it on its way. */
export class Intake {
  readonly #setup: IntakeSetup
  readonly #closing = new AbortController()
  readonly #running = new WeakSet<MessageRecord>()
  /** By bot. */
  readonly #historyBefore = new Map<string, number>()

  constructor(setup: IntakeSetup) {
    this.#setup = setup
  }

  /** Resolves when all of the batch is durable. It never waits for a turn. */
  async receive({ messages, first }: Batch, bot: string): Promise<void> {
    const { journal, ledger } = this.#setup
    if (first) this.#historyBefore.set(bot, Date.now() - HISTORY_AGE_MS)
    const history: { record: MessageRecord; time: number }[] = []
    for (const { raw, writtenAt: time } of messages) {
      const message = this.#admit(raw, bot)
      const id = message && this.#newId(message, bot)
      if (!message || !id) continue
      const { from, contextToken, fingerprint } = message
      // The age counts too, as the clock may have been set back since the first poll.
      const isHistory = time < Math.min(Date.now() - HISTORY_AGE_MS, this.#historyBefore.get(bot) ?? -Infinity)
      if (!isHistory) this.#setup.onHeard(from)
      const intent = classify(message, time, this.#setup)
      const { kind, text } = intent
      journal.append({
        id,
        state: 'received',
        from,
        kind,
        text,
        bot,
        contextToken,
        lagMs: Math.max(0, Date.now() - time) || undefined,
        fingerprint,
        raw,
      })
      const record = ledger.open.get(id)
      if (record && isHistory) history.push({ record, time })
      else if (record) this.#dispatch(record, intent, message)
    }
    // Not by the records' own times, which may each be a millisecond off.
    const oldestFirst = history.sort((a, b) => a.time - b.time).map(({ record }) => record)
    for (const records of Map.groupBy(oldestFirst, ({ arrival }) => arrival.from).values()) this.#skip(records)
    await journal.synced()
  }

  /** Finishes the at-once commands that a crash left in the journal. */
  resume(): void {
    const { access, ledger, queue } = this.#setup
    for (const record of [...ledger.open.values()]) {
      const { kind, from, text } = record.arrival
      if (kind !== 'control' || record.outcome || !access.roleOf(from) || this.#running.has(record)) continue
      const invocation = invocationOf(text) ?? bareInvocationOf(text)
      if (invocation) this.#runCommand(record, invocation)
      else queue.giveUp(record, unrecoverable('JOURNAL_GAP', ''))
    }
  }

  close(): void {
    this.#closing.abort()
  }

  /** Comes before everything else: of a stranger's message nothing is kept, fetched or obeyed. */
  #admit(raw: unknown, bot: string): Inbound | undefined {
    const { access, log, outbox, wording } = this.#setup
    const message = readMessage(raw)
    if (!message?.direct) {
      log.warn('message ignored', {
        id: message?.id,
        from: message?.from,
        reason: message ? 'not-direct' : 'malformed',
      })
      return undefined
    }
    const { id, from, contextToken } = message
    if (!this.#setup.carries(bot, from)) {
      log.warn('sender refused', { id, from, reason: 'bot-of-another' })
      return undefined
    }
    if (access.roleOf(from)) return message
    log.warn('sender refused', { id, from, reason: access.owner ? 'stranger' : 'owner-not-set' })
    access
      .noteRefused(from)
      .then((isNew) => {
        if (!isNew || access.owner) return
        outbox.postUnjournaled({ to: from, text: wording.notice.ownerUnset(from), contextToken })
      })
      .catch((error: unknown) => log.error('refused sender not noted', error))
    return undefined
  }

  /** The id for a message's record, or nothing if the journal has the message already. */
  #newId({ id: given, from, fingerprint, legacyFingerprint }: Inbound, bot: string): string | undefined {
    const { knownIds, log } = this.#setup
    // The messages of two senders or two bots may have the same id.
    const id = knownIds.hasId(given) && !knownIds.hasId(given, from, bot) ? distinctId(given, from, bot) : given
    if (!knownIds.hasId(id) && ![fingerprint, legacyFingerprint].some((each) => each && knownIds.hasFingerprint(each)))
      return id
    log.info('duplicate ignored', { id: given })
    return undefined
  }

  #dispatch(record: MessageRecord, intent: Intent, message: Inbound): void {
    const { ledger, queue } = this.#setup
    const refuse = (code: string, detail: string): void =>
      queue.giveUp(record, { state: 'failed', stage: 'receive', error: { code, message: detail } })
    if (intent.kind !== 'control') {
      if (ledger.lane(message.from).size > MOST_WAITING) refuse('QUEUE_FULL', `${MOST_WAITING} messages wait`)
      else this.#setup.enqueue(record, message)
    } else if (intent.invocation) {
      this.#runCommand(record, intent.invocation)
    } else if (intent.reaction) {
      this.#runAtOnce(record, intent.reaction)
    } else {
      refuse('UNSUPPORTED_MESSAGE', `item types: ${message.unknownTypes.join(', ') || 'none'}`)
    }
  }

  /** Ends a sender's replayed history, with one notice for all of it. */
  #skip(records: MessageRecord[]): void {
    const { journal, queue, replies } = this.#setup
    const notice = replies.staleNotice(records.map((record) => [record]))
    journal.atomically(() => {
      for (const record of records)
        queue.end(record, { state: 'stopped', reason: 'history' }, record === records[0] ? notice : {})
    })
  }

  #runCommand(record: MessageRecord, invocation: Invocation): void {
    this.#runAtOnce(record, (signal) => this.#setup.runCommand(invocation, record, signal))
  }

  /** What needs no waiting has its effect and its completion in one write. */
  #runAtOnce(record: MessageRecord, act: (signal: AbortSignal) => string | Promise<string>): void {
    const { journal, log, queue } = this.#setup
    const { id, arrival } = record
    const givenUp = new AbortController()
    const signal = AbortSignal.any([this.#closing.signal, givenUp.signal])
    const complete = (text: string): void => {
      queue.end(
        record,
        { state: 'replied' },
        text ? enclose({ to: arrival.from, kind: 'reply', message: id, text }) : {},
      )
    }
    const fail = (error: unknown): void => {
      if (signal.aborted) return
      givenUp.abort()
      log.error('command failed', error, { id })
      queue.giveUp(record, { state: 'failed', stage: 'command', error: faultOf(error) })
    }
    this.#running.add(record)
    try {
      journal.atomically(() => {
        const result = act(signal)
        if (!(result instanceof Promise)) complete(result)
        else pTimeout(result, { milliseconds: COMMAND_DEADLINE_MS, signal }).then(complete).catch(fail)
      })
    } catch (error) {
      fail(error)
    }
  }
}
