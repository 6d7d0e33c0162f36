/** Finding turns in a session's log. */
import type { TurnOrigin } from '../journal/message-entries.ts'
import type { Message, SessionEvent } from './services.ts'
import { isBridgeMessage } from './session-ids.ts'
import { TurnDigest } from './turn-digest.ts'
import { authorOf } from './versions.ts'

/** By a message's author. */
const ORIGINS: Partial<Record<string, TurnOrigin>> = {
  user: 'desktop',
  goal: 'goal',
  schedule: 'reminder',
  'tool-jobs': 'job',
  'subagent-settled': 'subagent',
}

/** What began a turn, by the messages of its first step. A person counts before any other cause. */
export function originOf(messages: readonly Message[]): TurnOrigin | 'wechat' {
  if (messages.some(({ id }) => isBridgeMessage(id))) return 'wechat'
  const origins = messages.map(({ source }) => ORIGINS[authorOf(source)])
  return Object.values(ORIGINS).find((origin) => origins.includes(origin)) ?? 'agent'
}

export interface LoggedTurn {
  number: number
  startedAt: number
  events: readonly SessionEvent[]
  /** What the model saw, which a message in the inbox, or even a claimed one, does not prove. */
  messages: Message[]
  /** Those of its first step. */
  openers: Message[]
}

/** Lazily, so that finding a recent turn does not read the whole log. */
export function* turnsNewestFirst(log: readonly SessionEvent[]): Generator<LoggedTurn, undefined> {
  let end = log.length
  for (let start = end - 1; start >= 0; start--) {
    const first = log[start]
    if (first?.type !== 'turn/start') continue
    const events = log.slice(start, end)
    const firstStepEnd = events.findIndex(({ type }) => type === 'step/end')
    const openers = messagesIn(firstStepEnd < 0 ? events : events.slice(0, firstStepEnd))
    const { turn: number } = first.data as { turn: number }
    yield { number, startedAt: first.time, events, messages: messagesIn(events), openers }
    end = start
  }
}

export function findTurn(log: readonly SessionEvent[], matches: (turn: LoggedTurn) => boolean): LoggedTurn | undefined {
  for (const turn of turnsNewestFirst(log)) if (matches(turn)) return turn
  return undefined
}

export function digestOf({ events }: LoggedTurn): TurnDigest {
  const digest = new TurnDigest()
  for (const event of events) if (!digest.result) digest.add(event)
  return digest
}

function messagesIn(events: readonly SessionEvent[]): Message[] {
  return events.filter(({ type }) => type === 'user/message').map(({ data }) => data as Message)
}
