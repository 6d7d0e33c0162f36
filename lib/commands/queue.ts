import type { Journal } from '../journal/journal.ts'
import { precedes, type MessageRecord } from '../journal/records.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Background } from '../queue/background.ts'
import type { Queue } from '../queue/queue.ts'
import { nameOf, nameOfWork } from '../replies/naming.ts'
import { lines, plain } from '../text/format.ts'
import { isAll, pickByNumber } from '../text/slash.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Call } from './command.ts'
import { stopSending, type OutboxParts } from './outbox.ts'
import { isQuotedBy } from './quoted.ts'
import { codeOf } from './table.ts'

const MOST_LISTED = 20

interface QueueParts {
  queue: Queue
  wording: Wording
}

interface StopParts extends QueueParts {
  background: Background
  conversations: Conversations
}

export function stop(parts: StopParts & OutboxParts, call: Call): string {
  const all = isAll(call.argument)
  const { queue, wording } = parts
  const words = wording.command
  const reply = stopWork(parts, call, all) ?? stopSending(parts, call.sender)
  const desktop = queue.lane(call.sender).turns.filter(({ lead }) => lead.arrival.watched)
  return lines(
    reply ?? (desktop.length === 0 && words.nothingToStop),
    desktop.length > 0 && words.stillAtDesktop(desktop.map(({ records }) => nameOf(records, wording))),
    !all && call.argument !== '' && words.wordsNotPassed('stop'),
  )
}

function stopWork(parts: StopParts, { sender, record }: Call, all: boolean): string | undefined {
  const { background, queue, wording } = parts
  const words = wording.command
  const { requests, wasRunning } = queue.stop(sender, { reason: 'user', all, command: record })
  const [first] = requests
  const work = all || !first ? background.stop(sender) : []
  const workNames = work.map((each) => nameOfWork(each, wording))
  const leads = requests.flatMap((request) => request.slice(0, 1))
  const hasGoal = work.some(({ kind }) => kind === 'goal')
  const goalAdvice = (hasGoal || leads.some(({ arrival }) => arrival.origin === 'goal')) && adviceOnGoal(parts, sender)
  if (!first) return work.length > 0 ? lines(words.stoppedBackground(workNames), goalAdvice) : undefined
  if (all && !first[0]?.arrival.watched) {
    const count = requests.flat().filter(({ arrival }) => arrival.kind !== 'turn').length
    const turns = leads.filter(({ arrival }) => arrival.kind === 'turn' && !(hasGoal && arrival.origin === 'goal'))
    const others = [...turns.map((lead) => nameOf([lead], wording)), ...workNames]
    return lines(count > 0 && words.stoppedAll(count), others.length > 0 && words.stoppedBackground(others), goalAdvice)
  }
  const waiting = queue.lane(sender).waiting.length
  return lines(
    (wasRunning ? words.stopped : words.cancelled)(namesOf(requests, wording)),
    goalAdvice,
    waiting > 0
      ? words.stillWaiting(waiting)
      : background.of(sender).some(({ kind }) => kind !== 'goal') && words.stillInBackground,
  )
}

/** A goal that is stopped stays in its conversation, and keeps a new one from being set there. */
function adviceOnGoal({ background, conversations, wording }: StopParts, sender: string): string {
  const holders = background.goalHolders(sender)
  if (holders.length < 2) return wording.command.goalCanResume
  const isOwner = conversations.isOwner(sender)
  const items = holders.slice(0, MOST_LISTED).map(({ id, goal = '' }) => {
    const name = nameOfWork({ kind: 'goal', id, label: goal }, wording)
    return isOwner ? `${name} /sessions ${codeOf(id)}` : name
  })
  return wording.command.goalsAreKept(items, isOwner)
}

/** Without words: with them, the message is one for the agent and never gets here. */
export function steer({ queue, wording }: QueueParts, { sender, record }: Call): string {
  const words = wording.command
  const lane = queue.lane(sender)
  const steerable = lane.waiting.filter(
    ([lead]) => lead && ['text', 'attachment', 'steer'].includes(lead.arrival.kind) && precedes(lead, record),
  )
  const request = steerable.find((each) => isQuotedBy(record, each)) ?? steerable.at(-1)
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
  const words = wording.command
  const waiting = queue.lane(sender).waiting.filter(([lead]) => lead && precedes(lead, command))
  const withdraw = (chosen: MessageRecord[][], ifNone: string): string => {
    for (const [lead] of chosen) if (lead) queue.end(lead, { state: 'stopped', reason: 'user' })
    return chosen.length > 0 ? words.cancelled(namesOf(chosen, wording)) : ifNone
  }
  if (isAll(argument)) return withdraw(waiting, words.queueEmpty)
  if (!argument) {
    const quoted = waiting.filter((request) => isQuotedBy(command, request))
    return withdraw(quoted, words.cancelWhich)
  }
  const { listedMessages } = conversations.stateOf(sender)
  const ids = plain(argument)
    .split(/[\s,、]+/)
    .map((number) => pickByNumber(listedMessages, number))
  if (!ids.every(Boolean)) return words.cancelWhich
  const numbered = waiting.filter((request) => request.some(({ id }) => ids.includes(id)))
  return withdraw(numbered, words.cancelTooLate)
}

function namesOf(requests: (readonly MessageRecord[])[], wording: Wording): string {
  const names = requests.slice(0, MOST_LISTED).map((request) => nameOf(request, wording))
  return names.join(wording.command.comma) + (requests.length > names.length ? '…' : '')
}
