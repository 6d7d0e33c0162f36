import { basename } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import type { SessionSummary } from '../dsh/catalog.ts'
import { isBridgeSession } from '../dsh/session-ids.ts'
import type { Journal } from '../journal/journal.ts'
import { unlessSlow } from '../people/conversations.ts'
import type { Following } from '../queue/following.ts'
import type { Queue } from '../queue/queue.ts'
import { describeTurn } from '../replies/naming.ts'
import { localTime } from '../store/files.ts'
import { excerpt, lines, literal, plain } from '../text/format.ts'
import { numberIn } from '../text/slash.ts'
import type { Call } from './command.ts'
import { permissionLine, type ConversationParts } from './status.ts'
import { namesSession } from './table.ts'

const PAGE = 10
const USUAL_EXCHANGES = 3
const MOST_EXCHANGES = 20
const MORE = ['more', '更多', '下一页']

export interface SessionParts extends ConversationParts {
  journal: Journal
  queue: Queue
  following: Following
}

export async function fresh(parts: SessionParts, { sender, record }: Call): Promise<string> {
  const { conversations, following, wording } = parts
  const wasBound = conversations.stateOf(sender).bound !== undefined
  await conversations.moveTo(sender, record.id, { bound: undefined })
  if (wasBound) following.unfollow(sender)
  return lines(wording.command.fresh, permissionNote(parts, sender, wasBound))
}

/** A conversation's permission is said whenever the user could expect another. */
export function permissionNote(
  { conversations, wording }: ConversationParts,
  sender: string,
  always = false,
): string | false {
  const { permission } = conversations.optionsOf(sender)
  return (always || permission !== 'workspace-write') && permissionLine(permission, wording)
}

export async function unbind(parts: SessionParts, { sender }: Call): Promise<string> {
  const { conversations, following, wording } = parts
  if (!conversations.stateOf(sender).bound) return wording.command.notBound
  await conversations.update(sender, { bound: undefined })
  following.unfollow(sender)
  return lines(wording.command.unbound, permissionNote(parts, sender, true))
}

export async function setAway(
  { following, journal, wording }: SessionParts,
  away: boolean,
  { sender, signal }: Call,
): Promise<string> {
  await journal.synced()
  signal.throwIfAborted()
  await following.setAway(sender, away)
  return away ? wording.command.away : wording.command.back
}

export function sessions(parts: SessionParts, call: Call): Promise<string> {
  return namesSession(call.argument) ? bind(parts, call) : list(parts, call)
}

export async function history(
  { catalog, conversations, wording }: ConversationParts,
  { sender, argument }: Call,
): Promise<string> {
  const words = wording.command
  const count = argument ? numberIn(argument) : USUAL_EXCHANGES
  if (!count || count > MOST_EXCHANGES) return words.historyUsage(MOST_EXCHANGES)
  const exchanges = (await catalog.history(conversations.currentId(sender))).slice(-count)
  const shown = exchanges.map(({ asked, answered }) =>
    words.exchange(literal(excerpt(asked, 100)), excerpt(answered, 400)),
  )
  return shown.join('\n\n') || words.noHistory
}

/** The desktop's sessions and the sender's own, but never another person's. */
export function sessionsOf({ catalog, conversations }: ConversationParts, sender: string): Promise<SessionSummary[]> {
  const prefix = conversations.prefixOf(sender)
  return catalog.sessions((id) => !isBridgeSession(id) || id.startsWith(prefix))
}

/** The titles of the bridge's own conversations give only their time. */
export function topicOf({ id, title, topic }: SessionSummary): string {
  return literal(excerpt(isBridgeSession(id) ? topic || title : title || topic, 24))
}

async function list(parts: SessionParts, { sender, argument, signal }: Call): Promise<string> {
  const { conversations, journal, wording } = parts
  const words = wording.command
  await journal.synced()
  const state = conversations.stateOf(sender)
  const isNextPage = MORE.includes(plain(argument))
  const [searched, earlier] = isNextPage ? [state.searched ?? '', state.listedSessions ?? []] : [argument, []]
  const terms = plain(searched).split(/\s+/)
  const matches = (await sessionsOf(parts, sender)).filter(({ id, title, topic, cwd }) => {
    const text = plain([title, topic, cwd].join('\n'))
    return !earlier.includes(id) && terms.every((term) => text.includes(term))
  })
  const page = matches.slice(0, PAGE)
  if (page.length === 0) {
    return isNextPage
      ? words.noMoreSessions
      : searched
        ? words.noMatchingSession(literal(excerpt(searched)))
        : words.noSessions
  }
  signal.throwIfAborted()
  await conversations.update(sender, { searched, listedSessions: [...earlier, ...page.map(({ id }) => id)] })
  const { desktop, running, current } = words.sessionMarks
  const items = page.map((session) => {
    const { id, cwd, activeAt, isRunning } = session
    const marks = [
      !isBridgeSession(id) && desktop,
      isRunning && running,
      id === conversations.currentId(sender) && current,
    ]
    return [topicOf(session), cwd && literal(basename(cwd)), localTime(activeAt).slice(5, 16), ...marks]
      .filter(Boolean)
      .join(' · ')
  })
  return words.sessions(items, earlier.length + 1, matches.length > PAGE)
}

async function bind(parts: SessionParts, call: Call): Promise<string> {
  const { catalog, conversations, following, queue, wording } = parts
  const { sender, argument, record, signal } = call
  const pinned = record.extras?.argument
  const ending = (pinned ?? plain(argument)).toLowerCase()
  const isListNumber = !pinned && ending.length < 4
  const matches = isListNumber || (!pinned && ending.length < 6) ? [] : await catalog.sessionsEndingWith(ending)
  const id = matches.length === 1 ? matches[0] : matches.find((match) => match.toLowerCase() === ending)
  // What only looks like an id, such as `2026` or `report2026`, is searched for.
  if (!id && !pinned && !isListNumber) return list(parts, call)
  const prefix = conversations.prefixOf(sender)
  if (!id || (isBridgeSession(id) && !id.startsWith(prefix))) return wording.command.noSuchSession
  if (catalog.isArchived(id)) return wording.command.sessionArchived
  const facts = await unlessSlow(catalog.facts(id))
  const summary = (await catalog.sessions((other) => other === id))[0]
  const topic = summary ? topicOf(summary) : id
  signal.throwIfAborted()
  if (!isBridgeSession(id)) await conversations.update(sender, { bound: id })
  else if (id === conversations.ownId(sender)) await conversations.update(sender, { bound: undefined })
  else
    await conversations.moveTo(sender, id.slice(prefix.length), {
      bound: undefined,
      ...folderSetting(parts, sender, facts?.cwd),
    })
  following.unfollow(sender, id)
  following.followCurrent(sender)
  const running = queue.lane(sender).turns.find(({ lead }) => lead.attempt?.session === id)
  // Attaching to the turn takes no I/O, so a moment later its progress is known.
  await setImmediate()
  return lines(
    isBridgeSession(id) ? wording.command.returned(topic) : wording.command.bound(topic),
    isBridgeSession(id)
      ? permissionNote(parts, sender)
      : facts?.permission && permissionLine(facts.permission, wording),
    running && `▶️ ${describeTurn(running, wording)}`,
  )
}

/** A /new after returning to a conversation stays in that conversation's folder. */
function folderSetting(
  { conversations }: ConversationParts,
  sender: string,
  cwd: string | undefined,
): { cwd?: string } {
  return cwd === undefined || cwd === conversations.optionsOf(sender).cwd ? {} : { cwd }
}
