import type { Context } from '@deepseek-ai/cordis'
import {
  find,
  listen,
  need,
  textOf,
  type Block,
  type Message,
  type ModelChoice,
  type Session,
  type SessionEvent,
} from './dsh.ts'
import { listModels, resolveModel, takesImages } from './models.ts'
import { modelOf, presetOf, readSession } from './session-log.ts'
import { TurnDigest } from './turn-digest.ts'

/** Each title costs a read of that session's log, so only the newest closed sessions are looked at. */
const MOST_CLOSED_SESSIONS = 30

export interface SessionSummary {
  id: string
  title: string
  activeAt: number
  isRunning: boolean
}

export interface SessionFacts {
  cwd?: string
  preset?: string
  model?: ModelChoice
  hasImages: boolean
}

export interface Exchange {
  asked: string
  answered: string
}

/** What DSH has to offer: sessions, models, presets. Nothing here changes anything or starts an agent. */
export class Catalog {
  readonly #ctx: Context
  readonly #activeAt = new WeakMap<Session, number>()

  constructor(ctx: Context) {
    this.#ctx = ctx
    listen(ctx, 'session/event', (session: Session, { type, time }: SessionEvent) => {
      if (type === 'turn/start') this.#activeAt.set(session, time)
    })
  }

  /** The conversations that have a title and are not archived, most recently active first. */
  async sessions(include: (id: string) => boolean): Promise<SessionSummary[]> {
    const listed = (await need(this.#ctx, 'sessionQuery').listSessions()).filter(
      ({ header }) => header.origin !== 'subagent' && !this.isArchived(header.id) && include(header.id),
    )
    const recent = listed.filter(({ live }, index) => live || index < MOST_CLOSED_SESSIONS)
    const titles = await this.#titles(recent.map(({ header }) => header.id))
    const summaries = recent.flatMap(({ header: { id, createdAt } }) => {
      const title = titles.get(id)
      const agent = need(this.#ctx, 'agents').get(id)
      const activeAt = (agent && this.#activeAt.get(agent.session)) ?? Math.max(createdAt, title?.updatedAt ?? 0)
      return title ? { id, title: title.title, activeAt, isRunning: agent?.status === 'running' } : []
    })
    return summaries.sort((a, b) => b.activeAt - a.activeAt)
  }

  /** The ids of the conversations that end with the given text. */
  async sessionsEndingWith(ending: string): Promise<string[]> {
    const headers = (await need(this.#ctx, 'sessionQuery').listSessions()).map(({ header }) => header)
    return headers
      .filter(({ id, origin }) => origin !== 'subagent' && id.toLowerCase().endsWith(ending))
      .map(({ id }) => id)
  }

  async title(id: string): Promise<string | undefined> {
    return (await this.#titles([id])).get(id)?.title
  }

  isArchived(id: string): boolean {
    return find(this.#ctx, 'workspaceRegistry')?.archivedSessionIds.includes(id) ?? false
  }

  async facts(id: string): Promise<SessionFacts | undefined> {
    const stored = await readSession(this.#ctx, id)
    const hasImages = stored?.events.some(
      ({ type, data }) => type === 'user/message' && (data as Message).content.some(isImage),
    )
    return (
      stored && {
        cwd: stored.header.cwd,
        preset: presetOf(stored),
        model: modelOf(stored),
        hasImages: hasImages === true,
      }
    )
  }

  /** What people said in a session and what came of it, oldest first. */
  async history(id: string): Promise<Exchange[]> {
    const exchanges: Exchange[] = []
    let digest = new TurnDigest()
    let asked: string[] = []
    for (const event of (await readSession(this.#ctx, id))?.events ?? []) {
      const message = event.type === 'user/message' ? (event.data as Message) : undefined
      if (message?.source.kind === 'user') asked.push(textOf(message.content))
      digest.add(event)
      if (!digest.result) continue
      const answered = digest.result.kind === 'answer' ? digest.result.text : ''
      if (asked.length > 0 || answered) exchanges.push({ asked: asked.join('\n'), answered })
      digest = new TurnDigest()
      asked = []
    }
    return asked.length > 0 ? [...exchanges, { asked: asked.join('\n'), answered: '' }] : exchanges
  }

  models(): Promise<ModelChoice[]> {
    return listModels(this.#ctx)
  }

  providers(): string[] {
    return need(this.#ctx, 'llm')
      .listProviders()
      .map(({ id }) => id)
  }

  resolveModel(choice: Partial<ModelChoice>): ModelChoice {
    return resolveModel(this.#ctx, choice)
  }

  takesImages(model: ModelChoice): Promise<boolean> {
    return takesImages(this.#ctx, model)
  }

  /** None on a profile without presets. */
  async presets(): Promise<string[]> {
    const presets = (await find(this.#ctx, 'agentPresets')?.list()) ?? []
    return presets.filter(({ broken }) => !broken).map(({ id }) => id)
  }

  async defaultPreset(): Promise<string | undefined> {
    return (await find(this.#ctx, 'agentPresets')?.resolve())?.id
  }

  permissions(): readonly string[] {
    return need(this.#ctx, 'permissionPresets').names
  }

  async #titles(ids: string[]): Promise<Map<string, { title: string; updatedAt: number } | undefined>> {
    const snapshots = await need(this.#ctx, 'sessionQuery').readTitleSnapshots(ids)
    return new Map(snapshots.map(({ sessionId, value }) => [sessionId, value?.title]))
  }
}

function isImage({ type }: Block): boolean {
  return type === 'image'
}
