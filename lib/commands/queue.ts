import type { Journal } from '../journal/journal.ts'
import { precedes } from '../journal/records.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Background } from '../queue/background.ts'
import type { Queue } from '../queue/queue.ts'
import { nameOf, nameOfWork } from '../replies/naming.ts'
import { lines } from '../text/format.ts'
import { pickByNumber } from '../text/slash.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Call } from './command.ts'
import { stopSending, type OutboxParts } from './outbox.ts'
import { isAll } from './table.ts'

const MOST_LISTED = 20

interface QueueParts {
  queue: Queue
  wording: Wording
}

export function stop(parts: QueueParts & OutboxParts & { background: Background }, call: Call): string {
  const all = isAll(call.argument)
  const reply = stopWork(parts, call, all) ?? stopSending(parts, call.sender) ?? parts.wording.command.nothingToStop
  return lines(reply, !all && call.argument !== '' && parts.wording.command.wordsNotPassed('stop'))
}

function stopWork(
  { background, queue, wording }: QueueParts & { background: Background },
  { sender, record }: Call,
  all: boolean,
): string | undefined {
  const words = wording.command
  const { requests, wasRunning } = queue.stop(sender, { reason: 'user', all, command: record })
  const [first] = requests
  const work = all || !first ? background.stop(sender) : []
  if (all && (first ?? work[0]))
    return words.stoppedAll(requests.flat().filter(({ arrival }) => arrival.kind !== 'turn').length)
  if (!first)
    return work.length > 0 ? words.stoppedBackground(work.map((each) => nameOfWork(each, wording))) : undefined
  const waiting = queue.lane(sender).waiting.length
  return lines(
    (wasRunning ? words.stopped : words.cancelled)(
      requests
        .map((each) => nameOf(each, wording))
        .slice(0, MOST_LISTED)
        .join(words.comma),
    ),
    waiting > 0
      ? words.stillWaiting(waiting)
      : background.of(sender).some(({ kind }) => kind !== 'goal') && words.stillInBackground,
  )
}

/** Without words: with them, the message is one for the agent and never gets here. */
export function steer({ queue, wording }: QueueParts, { sender, record }: Call): string {
  const words = wording.command
  const lane = queue.lane(sender)
  const request = lane.waiting.findLast(
    ([lead]) => lead && ['text', 'attachment', 'steer'].includes(lead.arrival.kind) && precedes(lead, record),
  )
  if (!request) return words.nothingToSteer
  return lane.steer(request) ? words.steered(nameOf(request, wording)) : words.cannotSteer
}

export async function listQueue(
  { conversations, journal, queue, wording }: QueueParts & { conversations: Conversations; journal: Journal },
  { sender, signal }: Call,
): Promise<string> {
  await journal.synced()
  signal.throwIfAborted()
  const { waiting } = queue.lane(sender)
  const listed = waiting.slice(0, MOST_LISTED)
  await conversations.update(sender, { listedMessages: listed.map(([lead]) => lead?.id ?? '') })
  if (listed.length === 0) return wording.command.queueEmpty
  return wording.command.queue(
    listed.map((request) => nameOf(request, wording)),
    waiting.length - listed.length,
  )
}

export function cancel(
  { conversations, queue, wording }: QueueParts & { conversations: Conversations },
  { sender, argument, record: command }: Call,
): string {
  const id = pickByNumber(conversations.stateOf(sender).listedMessages, argument)
  if (!id) return wording.command.cancelWhich
  const record = queue
    .lane(sender)
    .waiting.flat()
    .find((each) => each.id === id && each.arrival.n < command.arrival.n)
  if (!record) return wording.command.cancelTooLate
  return wording.command.cancelled(nameOf(queue.end(record, { state: 'stopped', reason: 'user' }), wording))
}
