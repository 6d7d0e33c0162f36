import pTimeout from 'p-timeout'
import { enclose } from '../outbox/outbox.ts'
import type { Batch } from '../protocol/connection.ts'
import { readMessage, type Inbound } from '../protocol/inbound.ts'
import { writtenAt, type MessageRecord } from '../queue/ledger.ts'
import type { MessageKind } from '../journal/message-entries.ts'
import { MOST_WAITING } from '../queue/queue.ts'
import { unrecoverable } from '../queue/recovery.ts'
import { faultOf } from '../store/errors.ts'
import type { Chat } from '../app/chat.ts'
import type { CommandResult } from '../commands/command.ts'
import { invocationOf, runCommand, waitsItsTurn } from '../commands/table.ts'
import { parseSlash } from '../text/slash.ts'

/** On a first poll, what is older than this is history that the server replays. */
const HISTORY_AGE_MS = 10 * 60_000
const COMMAND_DEADLINE_MS = 30_000

const SKIPPED = { state: 'stopped', reason: 'history' } as const

/** Takes what the poller brings: checks the sender, journals the message, and sends it on its way. */
export class Intake {
  readonly #chat: Chat
  readonly #closing = new AbortController()
  /** For each sender, the message whose acknowledgement is on its way, and what withdraws that. */
  readonly #acks = new Map<string, { record: MessageRecord; stale: AbortController }>()
  #historyBefore = -Infinity

  constructor(chat: Chat) {
    this.#chat = chat
    chat.journal.on('entry', () => this.#dropStaleAcks())
  }

  /** Resolves when all of the batch is durable. It never waits for a turn. */
  async receive({ messages, first }: Batch, bot: string): Promise<void> {
    if (first) this.#historyBefore = Date.now() - HISTORY_AGE_MS
    const history: MessageRecord[] = []
    for (const { raw, lagMs } of messages) {
      const message = this.#admit(raw)
      const record = message && this.#journal(message, bot, lagMs)
      if (!record) continue
      // The age counts too, as the clock may have been set back since the first poll.
      if (lagMs > HISTORY_AGE_MS && writtenAt(record) < this.#historyBefore) history.push(record)
      else this.#dispatch(record, message)
    }
    for (const [sender, records] of Map.groupBy(history, ({ arrival }) => arrival.from)) this.#skip(sender, records)
    await this.#chat.journal.synced()
  }

  /** Finishes the at-once commands that a crash left in the journal. */
  resume(): void {
    const { access, queue } = this.#chat
    for (const record of [...queue.ledger.open.values()]) {
      if (record.arrival.kind !== 'control' || record.outcome || !access.roleOf(record.arrival.from)) continue
      if (invocationOf(record.arrival.text)) this.#runAtOnce(record)
      else queue.giveUp(record, unrecoverable('JOURNAL_GAP', ''))
    }
  }

  close(): void {
    this.#closing.abort()
  }

  /** Comes before everything else: of a stranger's message nothing is kept, fetched or obeyed. */
  #admit(raw: unknown): Inbound | undefined {
    const { access, log, outbox, wording } = this.#chat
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

  #journal(message: Inbound, bot: string, lagMs: number): MessageRecord | undefined {
    const { id, from, text, contextToken, fingerprint, raw } = message
    const kind = this.#kindOf(message, Date.now() - lagMs)
    const arrival = { id, from, kind, text, bot, contextToken, lagMs: lagMs || undefined, fingerprint, raw }
    const record = this.#chat.queue.receive(arrival)
    if (!record) this.#chat.log.info('duplicate ignored', { id })
    return record
  }

  #kindOf({ from, text, attachments, quote }: Inbound, time: number): MessageKind {
    const hasWords = text.trim() !== ''
    if (attachments.length > 0) return hasWords ? 'text' : 'attachment'
    if (!hasWords) return quote ? 'text' : 'control'
    const invocation = invocationOf(text)
    if (invocation) return waitsItsTurn(invocation) ? 'command' : 'control'
    if (parseSlash(text)) return 'slash'
    const prompt = this.#chat.prompts.answerable(from, time)
    return prompt && prompt !== 'approval' ? 'control' : 'text'
  }

  #dispatch(record: MessageRecord, { unknownTypes }: Inbound): void {
    const { prompts, queue } = this.#chat
    const { from, kind, text } = record.arrival
    const refuse = (code: string, message: string): void =>
      queue.giveUp(record, { state: 'failed', stage: 'receive', error: { code, message } })
    if (kind !== 'control') {
      if (queue.ledger.lane(from).size > MOST_WAITING) return refuse('QUEUE_FULL', `${MOST_WAITING} messages wait`)
      queue.enqueue(record)
      if (prompts.isWaitingFor(from)) prompts.remind(from)
      else this.#acknowledge(record)
    } else if (invocationOf(text)) {
      this.#runAtOnce(record)
    } else if (text.trim()) {
      queue.end(record, { state: 'replied' })
      prompts.respond(record, text)
    } else {
      refuse('UNSUPPORTED_MESSAGE', `item types: ${unknownTypes.join(', ') || 'none'}`)
    }
  }

  /** Ends a sender's replayed history, with one notice for all of it. */
  #skip(to: string, records: MessageRecord[]): void {
    const { journal, queue, wording } = this.#chat
    const notice = enclose({ to, kind: 'answer', text: wording.notice.history(records.length) })
    journal.atomically(() => {
      for (const record of records) queue.end(record, SKIPPED, record === records[0] ? notice : {})
    })
  }

  /** A command that needs no waiting has its effect and its completion in one write. */
  #runAtOnce(record: MessageRecord): void {
    const { journal, log, queue } = this.#chat
    const { id, arrival } = record
    const givenUp = new AbortController()
    const signal = AbortSignal.any([this.#closing.signal, givenUp.signal])
    const complete = (text: CommandResult): void => {
      const hasReply = typeof text === 'string' && text !== ''
      const reply = hasReply ? enclose({ to: arrival.from, kind: 'reply', message: id, text }) : {}
      queue.end(record, { state: 'replied' }, reply)
    }
    const fail = (error: unknown): void => {
      if (signal.aborted) return
      givenUp.abort()
      log.error('command failed', error, { id })
      queue.giveUp(record, { state: 'failed', stage: 'command', error: faultOf(error) })
    }
    try {
      journal.atomically(() => {
        const result = runCommand(this.#chat, record, signal)
        if (!(result instanceof Promise)) complete(result)
        else pTimeout(result, { milliseconds: COMMAND_DEADLINE_MS, signal }).then(complete).catch(fail)
      })
    } catch (error) {
      fail(error)
    }
  }

  /** One acknowledgement at a time serves all that wait. It lapses when the newest of them begins. */
  #acknowledge(record: MessageRecord): void {
    const { config, outbox, queue } = this.#chat
    const { from } = record.arrival
    if (!config.queueAckText) return
    const hasToWait =
      queue.running(from) ??
      [...queue.ledger.lane(from)].find((other) => other !== record && other.arrival.kind !== 'attachment')
    if (!hasToWait) return
    this.#acks.get(from)?.stale.abort()
    const stale = new AbortController()
    this.#acks.set(from, { record, stale })
    outbox.postPassing({ to: from, kind: 'progress', message: record.id, text: config.queueAckText }, stale.signal)
  }

  #dropStaleAcks(): void {
    for (const [sender, { record, stale }] of this.#acks) {
      if (record.state !== 'running' && !record.outcome) continue
      this.#acks.delete(sender)
      stale.abort()
    }
  }
}
