import type { Context } from '@deepseek-ai/cordis'
import { excerpt } from '../text/format.ts'
import {
  need,
  textOf,
  type Agent,
  type Block,
  type Message,
  type ModelChoice,
  type Session,
  type SessionEvent,
  type SessionHeader,
} from './services.ts'
import { isBridgeMessage } from './session-ids.ts'
import { modelOf, presetOf, readClosed, readLog } from './session-log.ts'
import { readAsWritten } from './session-store.ts'

const TOPIC_CHARACTERS = 100

/** Opening, renaming or repairing a session also adds to its log, but is no activity. */
const ACTIVITY = new Set(['turn/start', 'user/message', 'assistant/message'])

/** A quote, or a note of the bridge's in square brackets. WeChat writes its emoji in brackets too, as `[微笑]`. */
const ADDED_LINE = /^>|^\[(?!\p{Script=Han}{1,4}\]).*\]$/su

/** What a session's whole log adds up to. */
export class SessionDigest {
  readonly header: SessionHeader
  title = ''
  topic = ''
  /** 0 while the session is empty. */
  activeAt = 0
  preset: string | undefined
  model: ModelChoice | undefined
  permission: string | undefined
  hasImages = false

  #eventsSeen = 0

  constructor(header: SessionHeader) {
    this.header = header
  }

  /** Takes the whole log, and looks only at what is new in it. */
  update(log: readonly SessionEvent[]): this {
    const events = log.slice(this.#eventsSeen)
    this.#eventsSeen += events.length
    this.preset = presetOf({ header: { ...this.header, agentPreset: this.preset ?? this.header.agentPreset }, events })
    this.model = modelOf({ header: this.header, events }) ?? this.model
    for (const event of events) this.#add(event)
    return this
  }

  #add(event: SessionEvent): void {
    const { type, time, data } = event
    if (ACTIVITY.has(type)) this.activeAt = time
    if (type === 'session/title') this.title = (data as { title: string }).title
    if (type === 'permission/preset') this.permission = (data as { preset: string }).preset
    this.hasImages ||= bringsImage(event)
    if (type !== 'user/message') return
    const message = data as Message
    if (message.source.kind === 'user') this.topic ||= excerpt(wordsOf(message), TOPIC_CHARACTERS)
  }
}

const liveDigests = new WeakMap<Session, SessionDigest>()

export async function digestAgent(ctx: Context, agent: Agent): Promise<SessionDigest> {
  const digest = liveDigests.get(agent.session) ?? new SessionDigest(agent.session.header)
  liveDigests.set(agent.session, digest)
  return digest.update(await readLog(ctx, agent))
}

/** Of a session, live or closed; `undefined` if there is none with this id. */
export async function digestSession(ctx: Context, id: string): Promise<SessionDigest | undefined> {
  const agent = need(ctx, 'agents').get(id)
  if (agent) return digestAgent(ctx, agent)
  const stored = await readClosed(ctx, id, readAsWritten)
  return stored && new SessionDigest(stored.header).update(stored.events)
}

/** What the person said, without the lines that the bridge added for the model. */
export function wordsOf({ id, content }: Message): string {
  const text = textOf(content)
  if (!isBridgeMessage(id)) return text
  const ownLines = text.split('\n').filter((line) => !ADDED_LINE.test(line))
  return ownLines.join('\n').trim()
}

export function bringsImage({ type, data }: SessionEvent): boolean {
  if (type === 'tool/result') return holdsImage((data as { message?: Message }).message?.content)
  return type === 'user/message' && holdsImage((data as Message).content)
}

function holdsImage(blocks: (Block & { content?: Block[] })[] = []): boolean {
  return blocks.some(({ type, content }) => type === 'image' || holdsImage(content))
}
