/** Every way in which DSH's releases differ. Each function looks for a feature, and none compares version numbers. */
import { readFile, realpath } from 'node:fs/promises'
import { findPackageJSON } from 'node:module'
import type { Context } from '@deepseek-ai/cordis'
import {
  find,
  messageOf,
  need,
  type Agent,
  type Message,
  type ModelChoice,
  type Scope,
  type Session,
  type SessionEvent,
  type SessionHeader,
} from './services.ts'

interface CredentialRecords {
  readRecord(key: string): Promise<{ payload?: unknown } | undefined>
  modifyRecord(key: string, change: () => Promise<{ kind: 'grant'; payload: unknown }>): Promise<unknown>
  deleteRecord(key: string): Promise<unknown>
}

interface FetchRoutes {
  register(route: {
    path: string
    methods: string[]
    requestBody: 'buffered'
    fetch(request: Request): Promise<Response>
  }): unknown
}

/** The scheduler of older hosts. It gives tools and a timer to each agent that `agent/created` tells it of. */
export interface SessionScheduler {
  inject: string[]
  apply(ctx: Context): void
}

/** Newer hosts keep the root under a symbol, as their upgrade guide says, and throw at `ctx.root`. */
export function rootContext(ctx: Context): Context {
  try {
    return (Reflect.get(ctx, Symbol.for('cordis.root')) ?? Reflect.get(ctx, 'root')) as Context
  } catch {
    // This host offers neither. The plugin's own context will do, though a reload then interrupts its agents.
    return ctx
  }
}

/** Newer hosts refuse input to an agent that is being disposed. Releases differ on the code. */
export function isAgentClosed(error: unknown): boolean {
  return /^AGENT_(INPUT_)?CLOSED$/.test(codeOf(error))
}

/** Newer hosts let only one process write a session. */
export function isOwnedElsewhere(error: unknown): boolean {
  return error instanceof Error && error.name === 'SessionAlreadyOwnedError'
}

/** The ids of the messages that wait for an agent. Newer hosts close the inbox some time before `agent/disposed`. */
export function inboxIds({ inbox }: Agent): string[] | undefined {
  try {
    return [...inbox.nextTurn, ...inbox.nextStep].map(({ id }) => id)
  } catch {
    return undefined
  }
}

/** Older hosts have a single provider of answers to questions, the GUI. Newer ones ask through an event. */
export function hasSingleQuestionProvider(ctx: Context): boolean {
  return find(ctx, 'userQuestions')?.registerProvider !== undefined
}

/** On newer hosts an agent selects its model. On older ones each request has to be rerouted. */
export function modelSelectorOf(agent: Agent): Agent['model'] {
  return agent.model
}

/** An agent's running jobs. Older hosts know a job's owner by the agent, and newer ones by its id. */
export function jobsOf(ctx: Context, agent: Agent): { id: string; label: string; kill(): unknown }[] {
  const jobs = find(ctx, 'jobs')
  if (!jobs) return []
  // The wrong kind of owner is shown the jobs that belong to nobody.
  const unowned = new Set(jobs.list().map(({ id }) => id))
  return [agent, agent.id].flatMap((owner) =>
    jobs
      .list(owner)
      .filter(({ id, status }) => status === 'running' && !unowned.has(id))
      .map(({ id, label }) => ({ id, label, kill: () => jobs.kill(id, owner) })),
  )
}

/** The name and version of the program that runs the plugin, for diagnostics. DSH has no service that tells them. */
export async function hostRelease(): Promise<string> {
  try {
    const manifest = findPackageJSON('.', await realpath(process.argv[1] ?? '')) ?? ''
    const { name, version } = JSON.parse(await readFile(manifest, 'utf8')) as { name: string; version: string }
    return `${name} ${version}`
  } catch {
    // A packaged host may have no script or no manifest.
    return 'DSH of an unknown version'
  }
}

/** Calls `listener` with the id of a session whose jobs have changed. Newer hosts have a stream of events for that. */
export function onJobsChanged(ctx: Context, listener: (session: string) => void): void {
  const jobs = need(ctx, 'jobs')
  jobs.onJobsChanged?.((owner) => owner && listener(owner.id))
  jobs.events?.subscribe({ owners: 'all' }, ({ job }) => job?.owner && listener(job.owner))
}

/** The names of the tools that an agent is offered. The newest hosts have no `schemas`. */
export function toolNamesOf(agent: Agent): string[] {
  const tools = need(agent.ctx, 'tools')
  return (tools.schemas?.(agent) ?? tools.getAll?.(agent) ?? []).map(({ name }) => name)
}

/** On newer hosts a question may have a countdown, at whose end the desktop gives up and the agent goes on. */
export function isQuestionTimedOut(outcome: unknown): boolean {
  return codeOf(outcome) === 'ASK_TIMED_OUT'
}

/** Older hosts only say so in the error's text. */
export function isSessionMissing(error: unknown, id: string): boolean {
  return codeOf(error) === 'SESSION_QUERY_SESSION_NOT_FOUND' || messageOf(error) === `session "${id}" not found`
}

/** On newer hosts presets are plugins, and one that is still loading is not found. */
export function mayBeLoading(error: unknown): boolean {
  return codeOf(error) === 'agent-preset/not-found'
}

/** Who added a message. Older hosts have one kind of source for all plugins, and name the plugin beside it. */
export function authorOf(source: Message['source']): string {
  return source.plugin ?? source.kind
}

/** A live session's own copy of its log: a field on older hosts, then a method that is due to go. */
export function eventsInMemory(session: Session): readonly SessionEvent[] | undefined {
  return session.snapshotEvents?.() ?? session.events
}

/** The session store of newer hosts hands out handles. That of older ones reads by id. */
export function hasHandles<Store extends object>(store: Store): store is Extract<Store, { stat: unknown }> {
  return 'stat' in store
}

/** The file of a session's log, in a store that tells. */
export function logPathOf(store: object, header: SessionHeader): string | undefined {
  return (store as { locate?(header: SessionHeader): { path: string } | undefined }).locate?.(header)?.path
}

/** The model of a live session's latest request, on a host that tells. */
export function lastModelOf(session: Session): ModelChoice | undefined {
  return session.requestHeader?.()?.config
}

/** What a handle has read. The first hosts with handles give the bare array. */
export function eventsIn(read: SessionEvent[] | { events: readonly SessionEvent[] }): readonly SessionEvent[] {
  return Array.isArray(read) ? read : read.events
}

/** On newer hosts a session's current directory can differ from the one that it began in. */
export function currentDirectory(ctx: Context, session: Session): string | undefined {
  return (ctx.get('workingDirectory') as { get(session: Session): string } | undefined)?.get(session)
}

/** Newer hosts lend a preset's scope, which has to be given back. */
export async function scopeOfPreset(ctx: Context, id: string | undefined): Promise<Scope> {
  const presets = find(ctx, 'agentPresets')
  return presets?.acquireScope ? presets.acquireScope(id) : { key: await presets?.standingKeyFor?.(id) }
}

/** The scheduler that `load` gives, on a host where it keeps reminders in each session's log. */
export async function sessionSchedulerIn(
  ctx: Context,
  load: () => Promise<Record<string, unknown>>,
): Promise<SessionScheduler | undefined> {
  // Newer schedulers are a service that reaches every session on the host, and export no such function.
  if (ctx.get('schedule')) return undefined
  const module = await load()
  const isPerSession = typeof module.registerScheduleTools === 'function' && typeof module.apply === 'function'
  return isPerSession && !module.default ? (module as unknown as SessionScheduler) : undefined
}

/** Newer hosts keep a plugin's secrets as records. Older ones have only names with a text each. */
export function credentialRecords(ctx: Context): CredentialRecords | undefined {
  const store = ctx.get('credentials') as Partial<CredentialRecords> | undefined
  return store?.modifyRecord && (store as CredentialRecords)
}

/** Newer hosts let a plugin serve its page through these, and throw at `rpc.handle`. */
export function fetchRoutes(ctx: Context): FetchRoutes | undefined {
  return (ctx.get('connection') as { fetch?: FetchRoutes } | undefined)?.fetch
}

function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code)
}

/** DSH caches each session's title and to-dos. No release has a call to drop them, but some show the cache's table. */
export async function dropCachedProjections(ctx: Context, session: string): Promise<void> {
  const cache = ctx.get('sessionProjectionCache') as { table?: { delete?(id: string): Promise<unknown> } } | undefined
  await cache?.table?.delete?.(session)
}
