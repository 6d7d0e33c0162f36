/** What the panel's buttons do to messages and guests. */
import { userIdIn } from '../people/access.ts'
import type { Chat } from '../app/chat.ts'
import { setGuest } from '../app/revocation.ts'
import { noticeFor } from '../replies/notices.ts'
import type { Outgoing } from '../journal/outbox-entries.ts'
import { enclose } from '../outbox/outbox.ts'
import { leadOf, type MessageRecord } from '../queue/ledger.ts'
import type { Setback } from '../journal/message-entries.ts'
import type { Trace } from '../report/trace.ts'
import { Refused } from './api.ts'

const STOPPED: Setback = { state: 'stopped', reason: 'panel' }

/** Stops a running message or withdraws a waiting one. The phone gets one notice. */
export function stopMessage({ prompts, queue }: Chat, id: string): void {
  const record = queue.ledger.open.get(id)
  if (!record) throw new Refused('ended')
  if (record.state === 'running') prompts.withdraw(record.arrival.from)
  queue.giveUp(record, STOPPED)
}

/** Stops a turn that the agent began by itself. */
export function stopBackground({ config, prompts, queue, wording }: Chat, user: string): void {
  const work = queue.running(user)
  if (work?.subject.records.length !== 0) throw new Refused('ended')
  prompts.withdraw(user)
  work.end(STOPPED, enclose({ to: user, kind: 'answer', text: noticeFor([], STOPPED, config, wording) }))
}

/** The message that this one runs again. A retry that ended before it reached the agent does not count. */
function originalOf({ arrival, attempt, outcome }: MessageRecord): string | undefined {
  return attempt?.retryOf ?? (outcome ? undefined : arrival.retryOf)
}

/** The recent messages that were meant for the agent, went without an answer and have not been retried. */
export function retriable({ access, queue: { ledger } }: Chat): MessageRecord[] {
  const retried = new Set([...ledger.open.values(), ...ledger.recent].map(originalOf))
  return ledger.recent.filter((record) => {
    const { arrival, attempt, state } = record
    const isForAgent = attempt !== undefined || (arrival.kind !== 'command' && arrival.kind !== 'control')
    return state !== 'replied' && isForAgent && !retried.has(leadOf(record)) && access.roleOf(arrival.from)
  })
}

/** Queues a /retry that names its message. It has no `bot`: WeChat did not see it, so it earns no further sends. */
export function retry(chat: Chat, id: string): void {
  const original = retriable(chat).find((record) => record.id === id)
  if (!original) throw new Refused('not-retriable')
  const record = chat.queue.receive({
    id: `retry-${Date.now().toString(36)}-${original.arrival.n}`,
    from: original.arrival.from,
    kind: 'command',
    text: '/retry',
    retryOf: leadOf(original),
    raw: null,
  })
  if (record) chat.queue.enqueue(record)
}

/** Puts an answer's text into the outbox once more. Its files stay: their snapshots went when they were sent. */
export function resend({ access, outbox }: Chat, trace: Trace, unsent: Outgoing[]): void {
  const { from, answer, mergedWith: message = trace.id } = trace
  if (answer === undefined) throw new Refused('no-answer')
  if (!access.roleOf(from)) throw new Refused('not-admitted')
  if (unsent.some((item) => item.message === message)) throw new Refused('still-unsent')
  outbox.post({ to: from, kind: 'answer', message, text: answer })
}

export async function changeTrust(chat: Chat, typed: string, isTrusted: boolean): Promise<void> {
  const cleaned = userIdIn(typed)
  if (!cleaned) throw new Refused('bad-user')
  const id = chat.access.spellingOf(cleaned)
  if (!chat.access.owner) throw new Refused('no-owner')
  if (id === chat.access.owner) throw new Refused('is-owner')
  await setGuest(chat, id, isTrusted)
}
