import { invocationOf, nearestCommand } from '../commands/table.ts'
import type { Catalog } from '../dsh/catalog.ts'
import { goalControlIn, nativeLine } from '../dsh/native-commands.ts'
import type { DatedMaterial, MessageChange, Redo } from '../journal/message-entries.ts'
import { materialsOf, newRecordId, type MessageRecord, type Unanswered } from '../journal/records.ts'
import { enclose } from '../outbox/outbox.ts'
import type { Conversations } from '../people/conversations.ts'
import { readMessage, type Inbound } from '../protocol/inbound.ts'
import type { Background } from '../queue/background.ts'
import type { Queue } from '../queue/queue.ts'
import { wasInterrupted } from '../queue/recovery.ts'
import { faultOf } from '../store/errors.ts'
import { parseSlash } from '../text/slash.ts'
import type { Wording } from '../text/wording/index.ts'
import { extrasOf, fetchExtras, type ExtrasSetup } from './extras.ts'
import { goalHolder } from './goal-holder.ts'

type Prepared = Omit<MessageChange & { state: 'queued' }, 'id' | 'state'>

export interface PreparationSetup {
  extras: ExtrasSetup
  conversations: Conversations
  catalog: Catalog
  queue: Queue
  background: Background
  wording: Wording
  admits(sender: string): boolean
}

/** Gets messages from `received` to `queued`: fetches their attachments and looks up what they refer to. */
export class Preparation {
  readonly #setup: PreparationSetup
  readonly #underWay = new Map<MessageRecord, AbortController>()

  constructor(setup: PreparationSetup) {
    this.#setup = setup
    setup.extras.journal.on('entry', () => {
      for (const [record, controller] of this.#underWay) if (record.outcome) controller.abort()
    })
  }

  /** Takes up what the journal left unprepared. Call it again whenever more senders may be admitted. */
  resume(): void {
    for (const record of [...this.#setup.extras.ledger.open.values()]) {
      if (record.state === 'received' && record.arrival.kind !== 'control') this.start(record)
    }
  }

  /** Queues an unanswered request again. Its record has no `bot`: WeChat did not see it, so it earns no sends. */
  retry({ id: retryOf, sources }: Unanswered): void {
    const { journal, ledger } = this.#setup.extras
    const id = newRecordId('retry')
    this.#setup.queue.noteDowntime()
    const text = sources.find(({ arrival }) => arrival.text.trim())?.arrival.text ?? ''
    journal.append({
      id,
      state: 'received',
      from: sources[0]?.arrival.from ?? '',
      kind: 'retry',
      text,
      retryOf,
      raw: null,
    })
    const record = ledger.open.get(id)
    if (record) this.start(record)
  }

  start(record: MessageRecord, message = readMessage(record.arrival.raw)): void {
    const {
      extras: { journal, log },
      queue,
    } = this.#setup
    const { id, arrival } = record
    if (this.#underWay.has(record) || !this.#setup.admits(arrival.from)) return
    const controller = new AbortController()
    const markQueued = (prepared: Prepared): void => {
      if (controller.signal.aborted || record.outcome) return
      journal.append({ id, state: 'queued', ...prepared })
      queue.lane(arrival.from).wake()
    }
    const prepared = this.#prepare(record, message, controller.signal)
    if (!(prepared instanceof Promise)) return markQueued(prepared)
    this.#underWay.set(record, controller)
    queue.lane(arrival.from).wake()
    prepared
      .then(markQueued, (error: unknown) => {
        if (!controller.signal.aborted)
          queue.giveUp(record, { state: 'failed', stage: 'receive', error: faultOf(error) })
      })
      .finally(() => this.#underWay.delete(record))
      .catch((error: unknown) => log.error('preparing failed', error, { id }))
  }

  close(): void {
    for (const controller of this.#underWay.values()) controller.abort()
  }

  /** Plain text needs no promise. */
  #prepare(record: MessageRecord, message: Inbound | undefined, signal: AbortSignal): Prepared | Promise<Prepared> {
    const { conversations, extras: setup } = this.#setup
    const { kind, from, text } = record.arrival
    if (kind === 'retry') return this.#redo(record, signal).then((redo) => ({ redo }))
    if (kind === 'command') {
      const { command, argument = '' } = invocationOf(text) ?? {}
      return { extras: command?.pin && { argument: command.pin(argument, conversations.stateOf(from)) } }
    }
    if (kind === 'slash') return this.#prepareSlash(record, message, signal)
    const extras = message && extrasOf(setup, record, message, signal)
    return extras instanceof Promise ? extras.then((fetched) => ({ extras: fetched })) : { extras }
  }

  async #prepareSlash(record: MessageRecord, message: Inbound | undefined, signal: AbortSignal): Promise<Prepared> {
    const { from, text } = record.arrival
    const typed = parseSlash(text)?.name
    const meant = typed && nearestCommand(typed)
    if (typed && meant) await this.#suggest(record, typed, meant, signal)
    if (record.outcome) return {}
    const extras = await (message && extrasOf(this.#setup.extras, record, message, signal))
    const control = goalControlIn(text)
    if (!control || extras?.quote?.session || this.#setup.background.goalSessions(from).length === 0) return { extras }
    return { extras: { ...extras, session: await this.#goalMeant(record, control === 'pause', signal) } }
  }

  /** Which goal is meant is known only after the messages ahead, which may set one or change the conversation. */
  async #goalMeant(
    { arrival: { from, n } }: MessageRecord,
    isPause: boolean,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const { journal, ledger } = this.#setup.extras
    const ahead = [...ledger.lane(from)].filter(({ arrival }) => arrival.n < n)
    await journal.until(() => ahead.every(({ outcome }) => outcome), signal)
    await journal.synced()
    return goalHolder(this.#setup, from, isPause)
  }

  /** Ends a mistyped command with a suggestion, unless it is a skill or a command of DSH's after all. */
  async #suggest(record: MessageRecord, typed: string, meant: string, signal: AbortSignal): Promise<void> {
    const { catalog, conversations, extras, queue, wording } = this.#setup
    const { from: to, text } = record.arrival
    await extras.journal.synced()
    const conversation = await conversations.reach(to)
    if (
      nativeLine(text, conversation, conversations.isOwner(to)) ??
      (await catalog.hasSkill(typed, conversation.cwd, conversation.id))
    )
      return
    signal.throwIfAborted()
    queue.end(
      record,
      { state: 'replied' },
      enclose({ to, kind: 'reply', message: record.id, text: wording.command.nearMiss(typed, meant) }),
    )
  }

  /** Attachments that were still on their way, failed, or have been deleted since are fetched again. */
  async #redo({ retried, arrival }: MessageRecord, signal: AbortSignal): Promise<Redo> {
    // Without its original, which a damaged journal may have lost, only the words are known.
    if (!retried) return { materials: [{ text: arrival.text }] }
    const { sources, materials: earlier, target } = retried
    const { extras } = this.#setup
    const setup: ExtrasSetup = { ...extras, folderFor: (sender, until) => extras.folderFor(sender, until, target) }
    const materials = sources.map(async (source, index): Promise<DatedMaterial[]> => {
      const message = readMessage(source.arrival.raw)
      const known = earlier?.[index] ? [earlier[index]] : materialsOf(source)
      const [{ text, writtenAt, ...fetched } = { text: '' }] = known
      if (!message || source.attempt?.redo) return known
      return [{ text, writtenAt, ...(await fetchExtras(setup, { ...source, extras: fetched }, message, signal)) }]
    })
    return { materials: (await Promise.all(materials)).flat(), target, carryOn: wasInterrupted(retried) || undefined }
  }
}
