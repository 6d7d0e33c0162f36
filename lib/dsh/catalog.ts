import type { Context } from '@deepseek-ai/cordis'
import { lines } from '../text/format.ts'
import { contextUsed } from './context-used.ts'
import { find, need, type Message, type ModelChoice } from './services.ts'
import { listModels, resolveModel, takesImages } from './models.ts'
import { digestSession, wordsOf } from './session-digest.ts'
import { SessionIndex } from './session-index.ts'
import { readSession } from './session-log.ts'
import { hasSkill } from './skills.ts'
import { TurnDigest } from './turn-digest.ts'

export interface SessionSummary {
  id: string
  /** Empty until DSH has given it one. */
  title: string
  /** The beginning of the first words that a person said there; empty if there are none. */
  topic: string
  cwd?: string
  activeAt: number
  isRunning: boolean
}

export interface SessionFacts {
  cwd?: string
  preset?: string
  model?: ModelChoice
  permission?: string
  /** How full the model's context is, from 0 to 1. */
  contextUsed?: number
  hasImages: boolean
}

export interface Exchange {
  asked: string
  answered: string
}

/** What DSH has to offer: sessions, models, presets. Nothing here changes anything or starts an agent. */
export class Catalog {
  readonly #ctx: Context
  readonly #index: SessionIndex

  /** Without a data folder, the list of sessions is read from their logs again after each restart. */
  constructor(ctx: Context, folder?: string) {
    this.#ctx = ctx
    this.#index = new SessionIndex(ctx, folder)
  }

  /** Brings the list of sessions up to date before anyone asks for it, and keeps it so. Never rejects. */
  async prepare(): Promise<void> {
    await this.#index.list().catch(() => undefined) // The next call of `sessions` reports a fault that stays.
  }

  /** The conversations that are neither empty nor archived, most recently active first. */
  async sessions(include: (id: string) => boolean): Promise<SessionSummary[]> {
    const listed = await this.#index.list()
    const agents = need(this.#ctx, 'agents')
    const archived = new Set(find(this.#ctx, 'workspaceRegistry')?.archivedSessionIds)
    return listed
      .filter(({ header, activeAt }) => activeAt > 0 && !archived.has(header.id) && include(header.id))
      .map(({ header: { id, cwd }, title, topic, activeAt }) => {
        return { id, title, topic, cwd, activeAt, isRunning: agents.get(id)?.status === 'running' }
      })
      .sort((a, b) => b.activeAt - a.activeAt)
  }

  /** The ids of the conversations that end with the given text. */
  async sessionsEndingWith(ending: string): Promise<string[]> {
    return (await this.#index.list()).map(({ header }) => header.id).filter((id) => id.toLowerCase().endsWith(ending))
  }

  async title(id: string): Promise<string | undefined> {
    const digest = await digestSession(this.#ctx, id).catch(() => undefined) // What cannot be read has no title.
    return digest?.title || undefined
  }

  isArchived(id: string): boolean {
    return find(this.#ctx, 'workspaceRegistry')?.archivedSessionIds.includes(id) ?? false
  }

  async facts(id: string): Promise<SessionFacts | undefined> {
    const digest = await digestSession(this.#ctx, id)
    if (!digest) return undefined
    const { header, preset, model, permission, hasImages } = digest
    return { cwd: header.cwd, preset, model, permission, hasImages, contextUsed: contextUsed(this.#ctx, header) }
  }

  /** Whether `/name` calls a skill in this folder, under the preset of the given session or else the default one. */
  async hasSkill(name: string, cwd: string, sessionId?: string): Promise<boolean> {
    const agent = sessionId ? need(this.#ctx, 'agents').get(sessionId) : undefined
    const preset = sessionId ? (await digestSession(this.#ctx, sessionId))?.preset : undefined
    return hasSkill(this.#ctx, name, cwd, agent ?? preset)
  }

  /** What people said in a session and what came of it, oldest first. */
  async history(id: string): Promise<Exchange[]> {
    const exchanges: Exchange[] = []
    let digest = new TurnDigest()
    let asked: string[] = []
    for (const event of (await readSession(this.#ctx, id))?.events ?? []) {
      const message = event.type === 'user/message' ? (event.data as Message) : undefined
      if (message?.source.kind === 'user') asked.push(wordsOf(message))
      digest.add(event)
      if (!digest.result) continue
      const answered = digest.result.kind === 'answer' ? digest.result.text : ''
      if (asked.length > 0 || answered) exchanges.push({ asked: lines(...asked), answered })
      digest = new TurnDigest()
      asked = []
    }
    return asked.length > 0 ? [...exchanges, { asked: lines(...asked), answered: '' }] : exchanges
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

  takesImages(model: ModelChoice): Promise<boolean | undefined> {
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
}
