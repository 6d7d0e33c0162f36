import { EventEmitter } from 'node:events'
import type { Context } from '@deepseek-ai/cordis'
import type { PromptRegistry } from '../prompts/registry.ts'
import type { Conversation } from './types.ts'
import type { Log } from '../store/log.ts'
import { acquireAgent, retitleGroup, type SessionOptions } from './acquire.ts'
import { briefing } from './briefing.ts'
import { Catalog } from './catalog.ts'
import { HostConversation } from './conversation.ts'
import { Credentials } from './credentials.ts'
import { eraseSessions, type SessionRange } from './erase-sessions.ts'
import { find, HostError, need, type Agent, type ModelChoice } from './services.ts'
import { GuestGate } from './guest-gate.ts'
import { rerouteRequests, resolveModel } from './models.ts'
import { resolvePreset } from './presets.ts'
import { routePrompts } from './prompts.ts'
import { offerReminders } from './reminders.ts'
import { routeEvents } from './route-events.ts'
import { isBridgeSession } from './session-ids.ts'
import { SessionWatch } from './session-watch.ts'
import { addPromptSection, hideGuiSections } from './system-prompt.ts'
import { modelSelectorOf, rootContext } from './versions.ts'

const UNLOADING = 'DSH is unloading the bridge'

/** What the person behind a session has chosen. */
export interface Preferences {
  instructions?: string
  model?: Partial<ModelChoice>
}

interface HostEvents {
  /** A turn has begun that no message from WeChat asked for. */
  unasked: [Conversation]
  /** Someone has sent a message at the desktop. */
  typed: [Conversation]
  /** A session's jobs, subagents, goal or reminders may have changed. */
  background: [session: string]
}

/** The live agents of DSH, whoever made them live. Their turns run on through a stop of the bridge or a reload. */
export class Host extends EventEmitter<HostEvents> {
  readonly catalog: Catalog
  readonly credentials: Credentials
  readonly guestCredentials: Credentials
  readonly guests: GuestGate
  /** The latest bridge's. It stays while the bridge is stopped, so that the system prompt does not change. */
  preferencesOf: (session: string) => Preferences | undefined = () => undefined
  /** Resolves when all that the latest bridge has noted is on disk, or cannot be written. Never rejects. */
  journaled: () => Promise<unknown> = () => Promise.resolve()

  readonly #ctx: Context
  /** Owns the agents. Those of this plugin would be disposed at each reload, mid-turn and under an open GUI page. */
  readonly #owner: Context
  readonly #log: Log
  /** `undo` takes back what was attached to an agent, which outlives this plugin. */
  readonly #watched = new Map<string, { conversation: HostConversation; undo: (() => void)[] }>()
  readonly #acquiring = new Map<string, Promise<Agent>>()
  #isUnloaded = false

  constructor(ctx: Context, folder: string, log: Log, prompts: PromptRegistry) {
    super()
    this.#ctx = ctx
    this.#log = log
    this.catalog = new Catalog(ctx, folder)
    this.credentials = new Credentials(ctx)
    this.guestCredentials = new Credentials(ctx, 'guests')
    this.guests = new GuestGate(ctx)
    routePrompts(ctx, prompts)
    addPromptSection(ctx, ({ id }) =>
      isBridgeSession(id) || this.#isDrivenFromWeChat(id) ? briefing(this.preferencesOf(id)?.instructions) : '',
    )
    routeEvents(ctx, {
      journaled: () => this.journaled(),
      conversationOf: (id) => this.#watched.get(id)?.conversation,
      created: (agent) => this.#watch(agent),
      disposed: (id) => this.#release(id),
      backgroundChanged: (id) => this.emit('background', id),
      safely: (action) => this.#safely(action),
    })
    for (const agent of find(ctx, 'agents')?.list() ?? []) this.#safely(() => this.#watch(agent))
    this.#owner = rootContext(ctx)
    ctx.effect(() => () => {
      this.#isUnloaded = true
      for (const id of this.#watched.keys()) this.#release(id)
    })
  }

  /** Resolves when DSH has loaded its other plugins. Awaiting this inside `apply` would be a deadlock. */
  async ready(): Promise<void> {
    await find(this.#ctx, 'loader')
      ?.await()
      .catch(() => undefined) // Another plugin's failure is not ours.
    await resolvePreset(this.#ctx).catch(() => undefined) // The first turn that needs it will report that.
    await offerReminders(this.#ctx, this.#log)
    // Also when there is no login to store, as the lock keeps DSH from saving an API key too.
    await this.credentials.clearOrphanedLock()
  }

  /** A conversation of the bridge's own, or without options an existing session of the desktop's. */
  async open(id: string, options?: SessionOptions): Promise<Conversation> {
    // Newer hosts end each turn of an archived session unanswered.
    if (this.catalog.isArchived(id)) throw new HostError('SESSION_ARCHIVED', `session ${id} is archived`)
    const agent = await (this.#acquiring.get(id) ?? need(this.#ctx, 'agents').get(id) ?? this.#acquire(id, options))
    // Nobody would take back what is attached to the agent now, and the next load could not attach its own.
    if (this.#isUnloaded) throw new Error(UNLOADING)
    const conversation = this.#watch(agent)
    if (!conversation) throw new HostError('SESSION_MISSING', `session ${id} is a subagent's`)
    await conversation.ready
    if (!options) return conversation
    conversation.model = resolveModel(this.#ctx, options.model)
    // Each time, as the desktop may have chosen another meanwhile. DSH ignores a choice that changes nothing.
    await modelSelectorOf(agent)?.select(await conversation.usableModel(conversation.model))
    return conversation
  }

  /** The conversation with this id, if its agent is live. */
  live(id: string): Conversation | undefined {
    return this.#watched.get(id)?.conversation
  }

  allLive(): Conversation[] {
    return Array.from(this.#watched.values(), ({ conversation }) => conversation)
  }

  /** Gives those that could not be erased yet. */
  eraseSessions(ranges: SessionRange[]): Promise<SessionRange[]> {
    return eraseSessions(this.#ctx, ranges)
  }

  retitleGroup(options: SessionOptions): Promise<void> {
    return retitleGroup(this.#ctx, options).catch((error: unknown) => this.#log.error('group not renamed', error))
  }

  #isDrivenFromWeChat(id: string): boolean {
    const watch = this.#watched.get(id)?.conversation.watch
    // The prompt is assembled before the turn's origin is known, except for a message of ours.
    return watch?.lastSpeaker === 'wechat' && !watch.current?.openers.some(({ source }) => source.kind === 'user')
  }

  #acquire(id: string, options: SessionOptions | undefined): Promise<Agent> {
    const acquiring = acquireAgent(this.#owner, id, options, this.#log)
      .catch((error: unknown) => {
        // Unloading cuts an opening short. That says nothing about the session, which must not be given up for it.
        const isUnloading = this.#isUnloaded || !find(this.#ctx, 'agents')
        throw isUnloading ? new Error(UNLOADING, { cause: error }) : error
      })
      .finally(() => this.#acquiring.delete(id))
    this.#acquiring.set(id, acquiring)
    return acquiring
  }

  #watch(agent: Agent): HostConversation | undefined {
    const { id, session } = agent
    const known = this.#watched.get(id)?.conversation
    if (known?.watch.agent === agent || session.header.origin === 'subagent') return known
    this.#release(id)
    const watch = new SessionWatch(agent)
    const conversation = new HostConversation(this.#ctx, watch, this.#log)
    for (const event of ['unasked', 'typed'] as const) {
      watch.on(event, () => this.#safely(() => this.emit(event, conversation)))
    }
    const wantedModel = async (): Promise<ModelChoice | undefined> => {
      const model = watch.current?.origin === 'desktop' ? undefined : this.preferencesOf(id)?.model
      return model && conversation.usableModel(resolveModel(this.#ctx, model))
    }
    const undo = isBridgeSession(id) ? [...hideGuiSections(agent), ...rerouteRequests(agent, wantedModel)] : []
    this.#watched.set(id, { conversation, undo })
    return conversation
  }

  #release(id: string): void {
    for (const undo of this.#watched.get(id)?.undo ?? []) this.#safely(undo)
    this.#watched.delete(id)
  }

  /** These run inside DSH's own calls, which an error of ours must not break. */
  #safely(action: () => unknown): void {
    const report = (error: unknown): void => this.#log.error('following an agent failed', error)
    try {
      const result = action()
      if (result instanceof Promise) result.catch(report)
    } catch (error) {
      report(error)
    }
  }
}
