import { readMessage } from '../protocol/inbound.ts'
import { leadOf, writtenAt, type Ledger, type MessageRecord } from '../queue/ledger.ts'
import type { Material } from '../journal/message-entries.ts'
import { wasInterrupted } from '../queue/recovery.ts'
import { lines, plain } from '../text/format.ts'
import type { Chat } from '../app/chat.ts'
import { fetchExtras } from '../inbound/extras.ts'
import { nameOf } from '../replies/notices.ts'
import { pickByNumber } from '../text/slash.ts'
import { stopSending } from './outbox.ts'
import type { Call, Command, CommandResult } from './command.ts'

const MOST_LISTED = 20

export function stop({ outbox, prompts, queue, wording }: Chat, { sender, argument, record }: Call): string {
  const words = wording.command
  const all = ['all', '全部', '所有'].includes(plain(argument))
  const { records, wasRunning } = queue.stop(sender, { reason: 'user', all, command: record })
  if (wasRunning) prompts.withdraw(sender)
  if (!wasRunning && records.length === 0) return stopSending({ outbox, wording }, sender) ?? words.nothingToStop
  if (all) return words.stoppedAll(records.length)
  const waiting = queue.ledger.lane(sender).size
  const done = (wasRunning ? words.stopped : words.cancelled)(nameOf(records, wording))
  return waiting > 0 ? `${done}\n${words.stillWaiting(waiting)}` : done
}

export async function listQueue(
  { conversations, journal, queue, wording }: Chat,
  { sender, signal }: Call,
): Promise<string> {
  await journal.synced()
  signal.throwIfAborted()
  const waiting = queue.waiting(sender)
  const listed = waiting.slice(0, MOST_LISTED)
  await conversations.update(sender, { listedMessages: listed.map(({ id }) => id) })
  if (listed.length === 0) return wording.command.queueEmpty
  return wording.command.queue(
    listed.map((record) => nameOf([record], wording)),
    waiting.length - listed.length,
  )
}

export function cancel({ conversations, queue, wording }: Chat, { sender, argument, record: command }: Call): string {
  const id = pickByNumber(conversations.stateOf(sender).listedMessages, argument)
  if (!id) return wording.command.cancelWhich
  const record = queue.waiting(sender).find((waiting) => waiting.id === id && waiting.arrival.n < command.arrival.n)
  if (!record) return wording.command.cancelTooLate
  queue.end(record, { state: 'stopped', reason: 'user' })
  return wording.command.cancelled(nameOf([record], wording))
}

export function decide(isYes: boolean): Command['run'] {
  return ({ prompts, wording: { prompt } }, { sender, argument, record }) => {
    const kind = prompts.answerable(sender, writtenAt(record))
    if (!kind) return prompt.nonePending
    if (kind === 'question') return prompt.answerInWords
    prompts.respond(record, { isYes, remark: argument || undefined })
    // DSH takes no words with the refusal of a tool call.
    return isYes ? prompt.approved : lines(prompt.refused, kind === 'approval' && argument && prompt.wordsNotPassed)
  }
}

export async function retry(chat: Chat, { sender, record, signal }: Call): Promise<CommandResult> {
  const { ledger } = chat.queue
  const { retryOf, n } = record.arrival
  // A retry from the panel names its message.
  const originals = retryOf
    ? recentTurn(ledger, retryOf)
    : ledger.lastUnanswered(sender).filter(({ arrival }) => arrival.n < n)
  const [lead] = originals
  if (!lead?.outcome) return chat.wording.command.nothingToRetry
  const earlier = lead.attempt?.redo
  const sources = sourcesOf(ledger, originals)
  const hasLostSources = earlier && earlier.length !== sources.length
  const redo = hasLostSources
    ? earlier
    : await Promise.all(sources.map((source, index) => materialOf(chat, source, earlier?.[index], signal)))
  return { retryOf: lead.id, redo, interruptedIn: wasInterrupted(lead.outcome) ? lead.attempt?.session : undefined }
}

function recentTurn(ledger: Ledger, leadId: string): MessageRecord[] {
  return ledger.recent.filter((record) => leadOf(record) === leadId)
}

/** The messages that a turn goes back to through any retries, as far as they are still among the recent ones. */
function sourcesOf(ledger: Ledger, turn: MessageRecord[]): MessageRecord[] {
  const retryOf = turn[0]?.attempt?.retryOf
  return retryOf ? sourcesOf(ledger, recentTurn(ledger, retryOf)) : turn
}

/** Attachments that were still on their way, failed, or have been deleted since are fetched again. */
async function materialOf(
  chat: Chat,
  source: MessageRecord,
  earlier: Material | undefined,
  signal: AbortSignal,
): Promise<Material> {
  const message = readMessage(source.arrival.raw)
  const extras = earlier ?? source.extras
  const fetched = message ? await fetchExtras(chat.extras, { ...source, extras }, message, signal) : extras
  return { text: source.arrival.text, ...fetched }
}
