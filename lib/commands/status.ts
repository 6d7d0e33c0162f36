import pTimeout from 'p-timeout'
import type { ModelChoice } from '../dsh/dsh.ts'
import { excerpt, lines } from '../text/format.ts'
import type { Chat } from '../app/chat.ts'
import { outboxStatus } from './outbox.ts'
import { describeStep, nameOf } from '../replies/notices.ts'

/** The status matters most when DSH is stuck, so it does not wait long for what DSH knows. */
const LOOKUP_MS = 1000

export interface OwnSettings {
  cwd: string
  preset?: string
  model: ModelChoice
}

/** A lookup that fails or is slow gives nothing, and the line that it would have filled is left out. */
function unlessSlow<T>(lookup: Promise<T>): Promise<T | undefined> {
  return pTimeout(lookup, { milliseconds: LOOKUP_MS }).catch(() => undefined)
}

/** What the next turn of the sender's own conversation runs with. */
export async function ownSettings({ conversations, host: { catalog } }: Chat, sender: string): Promise<OwnSettings> {
  const recipe = conversations.recipeOf(sender)
  const facts = await unlessSlow(catalog.facts(conversations.ownId(sender)))
  return {
    cwd: facts?.cwd ?? recipe.cwd,
    preset: facts?.preset ?? recipe.preset ?? (await unlessSlow(catalog.defaultPreset())),
    model: catalog.resolveModel(recipe.model),
  }
}

/** Which conversation the sender is in, with its model and directory. */
export async function conversationText(chat: Chat, sender: string): Promise<string> {
  const { catalog } = chat.host
  const { setting, status } = chat.wording
  const { bound } = chat.conversations.stateOf(sender)
  const [facts, title] = bound
    ? await Promise.all([unlessSlow(catalog.facts(bound)), unlessSlow(catalog.title(bound))])
    : [await ownSettings(chat, sender)]
  return lines(
    bound ? status.boundConversation(excerpt(title ?? bound, 40)) : status.ownConversation,
    facts?.model && status.fact(setting.model, facts.model.model),
    facts?.cwd && status.fact(setting.cwd, facts.cwd),
  )
}

export async function statusText(chat: Chat, sender: string): Promise<string> {
  const { conversations, host, journal, link, prompts, queue, wording } = chat
  const words = wording.status
  const conversation = await conversationText(chat, sender)
  const work = queue.running(sender)
  const step = work && (prompts.isWaitingFor(sender) ? wording.step.person : describeStep(work.step, wording.step))
  const waiting = queue.ledger.lane(sender).size - (work?.subject.records.length ?? 0)
  const health = link.health ?? { state: 'logged-out' }
  return lines(
    work && step
      ? words.running(nameOf(work.subject.records, wording), Date.now() - work.startedAt, step)
      : waiting === 0 && words.idle,
    host.waitsAtDesktop(conversations.currentId(sender)) && words.waitsAtDesktop,
    waiting > 0 && words.waiting(waiting),
    ...outboxStatus(chat, sender),
    journal.fault && wording.notice.diskFault(journal.fault.code),
    journal.gaps.length > 0 && words.gaps,
    words.connection[health.state] + ('code' in health ? ` (${health.code})` : ''),
    conversation,
  )
}
