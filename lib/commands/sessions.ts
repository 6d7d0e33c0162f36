import { isBridgeSession } from '../dsh/session-ids.ts'
import { localTime } from '../store/files.ts'
import { clip, excerpt, plain } from '../text/format.ts'
import { forWeChat } from '../text/markdown.ts'
import type { Chat } from '../app/chat.ts'
import type { PersonState } from '../people/conversations.ts'
import { numberIn, pickByNumber } from '../text/slash.ts'
import { conversationText } from './status.ts'
import type { Call } from './command.ts'

const MOST_SESSIONS = 10
const SHORTEST_ID_ENDING = 6
const USUAL_EXCHANGES = 3
const MOST_EXCHANGES = 20

export async function fresh({ conversations, wording }: Chat, { sender, record }: Call): Promise<string> {
  await conversations.startFresh(sender, record.id)
  return wording.command.fresh
}

export async function unbind({ conversations, wording }: Chat, { sender }: Call): Promise<string> {
  if (!conversations.stateOf(sender).bound) return wording.command.notBound
  await conversations.update(sender, { bound: undefined })
  return wording.command.unbound
}

export function current(chat: Chat, { sender }: Call): Promise<string> {
  return conversationText(chat, sender)
}

export function pinSession(argument: string, { listedSessions }: PersonState): string | undefined {
  return pickByNumber(listedSessions, argument)
}

export function sessions(chat: Chat, call: Call): Promise<string> {
  return call.argument ? bind(chat, call) : list(chat, call)
}

export async function history({ conversations, host, wording }: Chat, { sender, argument }: Call): Promise<string> {
  const words = wording.command
  const count = argument ? numberIn(argument) : USUAL_EXCHANGES
  if (!count || count > MOST_EXCHANGES) return words.historyUsage(MOST_EXCHANGES)
  const exchanges = (await host.catalog.history(conversations.currentId(sender))).slice(-count)
  const shown = exchanges.map(({ asked, answered }) => words.exchange(excerpt(asked, 100), excerpt(answered, 400)))
  return forWeChat(shown.join('\n\n')) || words.noHistory
}

/** The desktop's sessions and the sender's own earlier ones, but never another sender's. */
function mayBind({ conversations }: Chat, sender: string, id: string): boolean {
  return !isBridgeSession(id) || id.startsWith(conversations.prefixOf(sender))
}

async function list(chat: Chat, { sender, signal }: Call): Promise<string> {
  const { conversations, host, journal, wording } = chat
  const { sessionMarks, noSessions } = wording.command
  await journal.synced()
  const recent = (await host.catalog.sessions((id) => mayBind(chat, sender, id))).slice(0, MOST_SESSIONS)
  signal.throwIfAborted()
  await conversations.update(sender, { listedSessions: recent.map(({ id }) => id) })
  const items = recent.map(({ id, title, activeAt, isRunning }) => {
    const marks = [isRunning && sessionMarks.running, id === conversations.currentId(sender) && sessionMarks.current]
    return [excerpt(title, 30), localTime(activeAt).slice(5, 16), ...marks].filter(Boolean).join(' · ')
  })
  return items.length > 0 ? wording.command.sessions(items) : noSessions
}

async function bind(chat: Chat, { sender, argument, record, signal }: Call): Promise<string> {
  const { conversations, host, wording } = chat
  const ending = (record.extras?.argument ?? plain(argument)).toLowerCase()
  const isLongEnough = record.extras?.argument !== undefined || ending.length >= SHORTEST_ID_ENDING
  const matches = isLongEnough ? await host.catalog.sessionsEndingWith(ending) : []
  const id = matches.length === 1 ? matches[0] : matches.find((match) => match.toLowerCase() === ending)
  if (!id || !mayBind(chat, sender, id)) return wording.command.noSuchSession
  if (host.catalog.isArchived(id)) return wording.command.sessionArchived
  const isOwn = id === conversations.ownId(sender)
  signal.throwIfAborted()
  await conversations.update(sender, { bound: isOwn ? undefined : id })
  return isOwn ? wording.command.unbound : wording.command.bound(clip((await host.catalog.title(id)) ?? id, 60))
}
