import type { Catalog } from '../dsh/catalog.ts'
import type { ModelChoice } from '../dsh/services.ts'
import type { Journal } from '../journal/journal.ts'
import { unlessSlow, type Conversations } from '../people/conversations.ts'
import type { Health } from '../protocol/health.ts'
import type { Background } from '../queue/background.ts'
import type { Queue } from '../queue/queue.ts'
import { describeTurn, nameOfWork } from '../replies/naming.ts'
import { excerpt, lines, literal } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import { outboxStatus, type OutboxParts } from './outbox.ts'
import { cutOffLine, type PeopleParts } from './people.ts'
import { codeOf } from './table.ts'

/** The most turns, and the most pieces of background work, that /status names. */
const MOST_NAMED = 3

export interface ConversationParts {
  conversations: Conversations
  catalog: Catalog
  wording: Wording
}

export interface StatusParts extends ConversationParts, OutboxParts, Pick<PeopleParts, 'cutOff'> {
  queue: Queue
  background: Background
  journal: Pick<Journal, 'fault' | 'gaps'>
  healthOf(sender: string): Health | undefined
}

export interface OwnSettings {
  cwd: string
  preset?: string
  model: ModelChoice
  permission: string
  contextUsed?: number
}

/** What the next turn of the sender's own conversation runs with. */
export async function ownSettings({ conversations, catalog }: ConversationParts, sender: string): Promise<OwnSettings> {
  const options = conversations.optionsOf(sender)
  const facts = await unlessSlow(catalog.facts(conversations.ownId(sender)))
  const isApplied = conversations.stateOf(sender).permission === options.permission && conversations.isOwner(sender)
  return {
    cwd: facts?.cwd ?? options.cwd,
    preset: facts?.preset ?? options.preset ?? (await unlessSlow(catalog.defaultPreset())),
    model: catalog.resolveModel(options.model),
    permission: (isApplied ? facts?.permission : undefined) ?? options.permission,
    contextUsed: facts?.contextUsed,
  }
}

export function permissionLine(name: string, { setting, status }: Wording): string {
  return status.fact(setting.permission, setting.permissions[name]?.[0] ?? name)
}

/** Which conversation the sender is in, with its model, directory and permission. */
export async function conversationText(parts: ConversationParts, sender: string): Promise<string> {
  const { catalog, conversations, wording } = parts
  const { setting, status } = wording
  const { bound } = conversations.stateOf(sender)
  const [facts, title] = bound
    ? await Promise.all([unlessSlow(catalog.facts(bound)), conversations.titleOf(bound)])
    : [await ownSettings(parts, sender)]
  const context = facts?.contextUsed === undefined ? '' : ` · ${status.context(Math.round(facts.contextUsed * 100))}`
  return lines(
    (bound ? status.boundConversation(literal(excerpt(title ?? bound, 40))) : status.ownConversation) + context,
    facts?.model && status.fact(setting.model, facts.model.model),
    conversations.isOwner(sender) && facts?.cwd && status.fact(setting.cwd, literal(facts.cwd)),
    facts?.permission && permissionLine(facts.permission, wording),
  )
}

/** Only the agent of the conversation in which a reminder was set can see it. */
function reminderLines({ conversations, wording: { status } }: ConversationParts, sender: string): string {
  const { reminding = [] } = conversations.stateOf(sender)
  const elsewhere = reminding.filter((id) => id !== conversations.currentId(sender))
  return lines(
    elsewhere.length < reminding.length && status.reminders,
    elsewhere.length > 0 &&
      (conversations.isOwner(sender) ? status.remindersElsewhere(elsewhere.map(codeOf)) : status.remindersByQuote),
  )
}

export async function statusText(parts: StatusParts, sender: string): Promise<string> {
  const { background, conversations, journal, queue, wording } = parts
  const words = wording.status
  const conversation = await conversationText(parts, sender)
  const { current, turns, waiting } = queue.lane(sender)
  const running = [...new Set([current ?? [], turns.filter(({ lead }) => lead.arrival.kind === 'turn')].flat())]
  const waitingCount = waiting.filter(([lead]) => lead !== current?.lead).length
  const work = background.of(sender).filter(({ kind }) => kind !== 'goal' || current?.lead.arrival.origin !== 'goal')
  const health = parts.healthOf(sender) ?? { state: 'logged-out' }
  return lines(
    ...running.slice(0, MOST_NAMED).map((turn) => `▶️ ${describeTurn(turn, wording)}`),
    work.length > 0 && words.background(work.slice(0, MOST_NAMED).map((each) => nameOfWork(each, wording))),
    running.length + work.length + waitingCount === 0 && words.idle,
    waitingCount > 0 && words.waiting(waitingCount),
    reminderLines(parts, sender),
    conversations.stateOf(sender).away && words.away,
    ...outboxStatus(parts, sender),
    journal.fault && wording.notice.diskFault(journal.fault.code),
    journal.gaps.length > 0 && words.gaps,
    words.connection[health.state] + ('code' in health ? ` (${health.code})` : ''),
    conversations.isOwner(sender) && cutOffLine(parts.cutOff(), wording),
    conversation,
  )
}
