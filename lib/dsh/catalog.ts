import { stat } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import {
  find,
  need,
  textOf,
  type Block,
  type Message,
  type ModelChoice,
  type SessionEvent,
  type SessionHeader,
} from './dsh.ts'
import { listModels, resolveModel, takesImages } from './models.ts'
import { modelOf, presetOf, readLog, readSession } from './session-log.ts'
import { TurnDigest } from './turn-digest.ts'

/** Each title costs a read of that session's log, so only the most recent sessions are looked at. */
const MOST_SESSIONS = 30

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

  constructor(ctx: Context) {
    this.#ctx = ctx
  }

  /** The conversations that have a title and are not archived, most recently active first. */
  async sessions(include: (id: string) => boolean): Promise<SessionSummary[]> {
    const listed = (await need(this.#ctx, 'sessionQuery').listSessions()).filter(
      ({ header }) => header.origin !== 'subagent' && !this.isArchived(header.id) && include(header.id),
    )
    const dated = await Promise.all(
      listed.map(async ({ header }) => ({
        id: header.id,
        activeAt: (await this.#activeAt(header)) ?? header.createdAt,
      })),
    )
    const recent = dated.sort((a, b) => b.activeAt - a.activeAt).slice(0, MOST_SESSIONS)
    const titles = await this.#titles(recent.map(({ id }) => id))
    return recent.flatMap(({ id, activeAt }) => {
      const title = titles.get(id)
      return title ? { id, title, activeAt, isRunning: need(this.#ctx, 'agents').get(id)?.status === 'running' } : []
    })
  }

  /** The ids of the conversations that end with the given text. */
  async sessionsEndingWith(ending: string): Promise<string[]> {
    const headers = (await need(this.#ctx, 'sessionQuery').listSessions()).map(({ header }) => header)
    return headers
      .filter(({ id, origin }) => origin !== 'subagent' && id.toLowerCase().endsWith(ending))
      .map(({ id }) => id)
  }

  async title(id: string): Promise<string | undefined> {
    return (await this.#titles([id])).get(id)
  }

  isArchived(id: string): boolean {
    return find(this.#ctx, 'workspaceRegistry')?.archivedSessionIds.includes(id) ?? false
  }

  async facts(id: string): Promise<SessionFacts | undefined> {
    const stored = await readSession(this.#ctx, id)
    return (
      stored && {
        cwd: stored.header.cwd,
        preset: presetOf(stored),
        model: modelOf(stored),
        hasImages: stored.events.some(bringsImage),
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

  async #titles(ids: string[]): Promise<Map<string, string | undefined>> {
    const snapshots = await need(this.#ctx, 'sessionQuery').readTitleSnapshots(ids)
    return new Map(snapshots.map(({ sessionId, value }) => [sessionId, value?.title?.title]))
  }

  /** When a live session's last turn began, or a closed one's file was last written. */
  async #activeAt(header: SessionHeader): Promise<number | undefined> {
    const agent = need(this.#ctx, 'agents').get(header.id)
    if (agent) return (await readLog(this.#ctx, agent)).findLast(({ type }) => type === 'turn/start')?.time
    const file = find(this.#ctx, 'sessionPersistence')?.locate?.(header)
    return file && (await stat(file.path).catch(() => undefined))?.mtimeMs // It may just have been deleted.
  }
}

function bringsImage({ type, data }: SessionEvent): boolean {
  if (type === 'tool/result') return holdsImage((data as { message?: Message }).message?.content)
  return type === 'user/message' && holdsImage((data as Message).content)
}

function holdsImage(blocks: (Block & { content?: Block[] })[] = []): boolean {
  return blocks.some(({ type, content }) => type === 'image' || holdsImage(content))
}
