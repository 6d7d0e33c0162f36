import type { Context } from '@deepseek-ai/cordis'
import pTimeout from 'p-timeout'
import type { Conversation } from '../queue/agent.ts'
import type { Log } from '../store/log.ts'
import { acquireAgent, type Recipe } from './acquire.ts'
import { AgentTurns } from './agent-turns.ts'
import { Catalog } from './catalog.ts'
import { HostConversation } from './conversation.ts'
import { Credentials } from './credentials.ts'
import {
  find,
  HostError,
  listen,
  need,
  rootContext,
  type Agent,
  type Message,
  type Session,
  type SessionEvent,
} from './dsh.ts'
import { GuestGate } from './guest-gate.ts'
import { rerouteRequests, resolveModel, selectModel } from './models.ts'
import { resolvePreset } from './presets.ts'
import { PromptRouter, type Person } from './prompts.ts'
import { isBridgeSession, rootOf } from './session-ids.ts'
import { SessionWatch } from './session-watch.ts'
import { addPromptSection, hideWebSurface } from './system-prompt.ts'

/** How long unloading waits for the agents to stop. One whose tool hangs is left to stop in its own time. */
const RELEASE_MS = 500

/** The running bridge, as the host calls on it. */
export interface Listener {
  person(sender: string): Person
  /** What the agent is told about talking to this sender. */
  briefing(sender: string): string
}

interface Held {
  watch: SessionWatch
  conversation: HostConversation
  /** Takes back what was attached to the agent, which may outlive this plugin if the GUI opened it. */
  undo: (() => void)[]
}

/** The agents that the bridge talks to. They stay live between messages, and while the bridge is stopped. */
export class Host {
  readonly catalog: Catalog
  readonly credentials: Credentials
  readonly guests: GuestGate
  readonly agentTurns: AgentTurns
  listener: Listener | undefined

  readonly #ctx: Context
  /** Owns the agents. DSH waits for an owner's agents without a limit, so that must not be this plugin itself. */
  readonly #owner: Context
  readonly #log: Log
  readonly #prompts: PromptRouter
  readonly #held = new Map<string, Held>()
  readonly #acquiring = new Map<string, Promise<Agent>>()
  #isUnloaded = false

  constructor(ctx: Context, log: Log) {
    this.#ctx = ctx
    this.#log = log
    this.catalog = new Catalog(ctx)
    this.credentials = new Credentials(ctx)
    this.guests = new GuestGate(ctx, (id) => this.#letGo(id))
    this.agentTurns = new AgentTurns(log)
    this.#prompts = new PromptRouter(ctx, (agent) => {
      const watch = this.#watchOf(agent)
      return watch?.speaksToWeChat ? this.listener?.person(watch.sender) : undefined
    })
    addPromptSection(ctx, (agent) => {
      const watch = this.#watchOf(agent)
      return watch && (watch.isOwn || watch.speaksToWeChat) ? (this.listener?.briefing(watch.sender) ?? '') : ''
    })
    this.#followAgents()
    const owner = rootContext(ctx).plugin({ name: 'wechat-queue-agents', apply: () => undefined })
    this.#owner = owner.ctx
    ctx.effect(() => () => {
      this.#isUnloaded = true
      for (const id of this.#held.keys()) this.#letGo(id)
      const released = owner.dispose().catch((error: unknown) => log.error('agents not released', error))
      return pTimeout(released, { milliseconds: RELEASE_MS, message: false })
    })
  }

  /** Resolves when DSH has loaded its other plugins. Awaiting this inside `apply` would be a deadlock. */
  async ready(): Promise<void> {
    await find(this.#ctx, 'loader')
      ?.await()
      .catch(() => undefined) // Another plugin's failure is not ours.
    await resolvePreset(this.#ctx).catch(() => undefined) // The first turn that needs it will report that.
  }

  /** A conversation of the bridge's own, or without a recipe an existing session of the desktop's. */
  async open(id: string, sender: string, recipe?: Recipe): Promise<Conversation> {
    // Newer hosts end each turn of an archived session unanswered.
    if (this.catalog.isArchived(id)) throw new HostError('SESSION_ARCHIVED', `session ${id} is archived`)
    const agent = await (this.#acquiring.get(id) ?? need(this.#ctx, 'agents').get(id) ?? this.#acquire(id, recipe))
    const { watch, conversation } = this.#hold(agent, sender)
    watch.sender = sender
    if (!recipe) return conversation
    await selectModel(watch, resolveModel(this.#ctx, recipe.model))
    if (recipe.resetsPermission) need(this.#ctx, 'permissionPresets').set(agent.session, recipe.permission)
    return conversation
  }

  /** Resolves when what was done to a live session is on disk. */
  async flush(id: string): Promise<void> {
    const session = this.#held.get(id)?.watch.agent.session
    if (session) await find(this.#ctx, 'sessions')?.flush(session)
  }

  /** Follows a conversation of the bridge's own again if it is live, as one that the GUI holds is after a reload. */
  rejoin(id: string, sender: string, { model }: Recipe): void {
    this.#safely(() => {
      const agent = need(this.#ctx, 'agents').get(id)
      if (agent) this.#hold(agent, sender).watch.model ??= resolveModel(this.#ctx, model)
    })
  }

  /** The sender whose turn runs in this session, if it is one that is answered in WeChat. */
  speakerIn(id: string): string | undefined {
    const watch = this.#held.get(id)?.watch
    return watch?.speaksToWeChat ? watch.sender : undefined
  }

  waitsAtDesktop(id: string): boolean {
    return this.#prompts.waitingPlace(id) === 'desktop'
  }

  #acquire(id: string, recipe: Recipe | undefined): Promise<Agent> {
    const acquiring = acquireAgent(this.#owner, id, recipe, this.#log)
      .catch((error: unknown) => {
        // Unloading cuts an opening short. That says nothing about the session, which must not be given up for it.
        const isUnloading = this.#isUnloaded || !find(this.#ctx, 'agents')
        throw isUnloading ? new Error('DSH is unloading the bridge', { cause: error }) : error
      })
      .finally(() => this.#acquiring.delete(id))
    this.#acquiring.set(id, acquiring)
    return acquiring
  }

  #hold(agent: Agent, sender: string): Held {
    const known = this.#held.get(agent.id)
    if (known?.watch.agent === agent) return known
    this.#letGo(agent.id)
    const watch: SessionWatch = new SessionWatch(agent, sender, isBridgeSession(agent.id), (turn) => {
      this.#safely(() => this.agentTurns.add({ sender: watch.sender, conversation, turn: conversation.adopt(turn) }))
    })
    const waitsForPerson = (): boolean => this.#prompts.waitingPlace(agent.id) !== undefined
    const conversation = new HostConversation({ ctx: this.#ctx, watch, waitsForPerson }, this.#log)
    const held = { watch, conversation, undo: watch.isOwn ? [...hideWebSurface(agent), ...rerouteRequests(watch)] : [] }
    this.#held.set(agent.id, held)
    return held
  }

  #letGo(id: string): void {
    for (const undo of this.#held.get(id)?.undo ?? []) this.#safely(undo)
    this.#held.delete(id)
  }

  #watchOf(agent: Agent): SessionWatch | undefined {
    return this.#held.get(agent.id)?.watch
  }

  #followAgents(): void {
    const onLife = (session: Session): void => {
      const watch = this.#held.get(rootOf(this.#ctx, session))?.watch
      if (watch) watch.pulse++
    }
    listen(this.#ctx, 'session/event', (session: Session, event: SessionEvent) => {
      this.#safely(() => this.#held.get(session.id)?.watch.onEvent(event))
      onLife(session)
    })
    // Newer hosts stream outside the session's log.
    listen(
      this.#ctx,
      'agent/assistant-stream',
      ({ agent, frame }: { agent: Agent; frame: { chunk?: { type: string } } }) => {
        this.#watchOf(agent)?.current?.digest.addChunk(frame.chunk)
        onLife(agent.session)
      },
    )
    this.#onAgent('agent/inbox/claimed', (watch, { message, turn }) => watch.onClaim(message, turn))
    this.#onAgent('agent/inbox/discarded', (watch, { message }) => watch.expectation?.discarded?.(message))
    this.#onAgent('agent/status', (watch, { status }) => {
      if (status !== 'idle') return
      watch.onIdle()
      queueMicrotask(() => this.#safely(() => watch.afterIdle()))
    })
    this.#onAgent('agent/disposed', (watch) => {
      watch.onDisposed()
      this.#letGo(watch.agent.id)
    })
  }

  #onAgent(
    event: string,
    handle: (watch: SessionWatch, payload: { message: Message; turn: number; status: string }) => void,
  ): void {
    listen(this.#ctx, event, (payload: Parameters<typeof handle>[1] & { agent: Agent }) => {
      const watch = this.#watchOf(payload.agent)
      if (watch) this.#safely(() => handle(watch, payload))
    })
  }

  /** These run inside DSH's own calls, which an error of ours must not break. */
  #safely(action: () => void): void {
    try {
      action()
    } catch (error) {
      this.#log.error('following an agent failed', error)
    }
  }
}
