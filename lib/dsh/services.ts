/**
 * The part of DSH that the bridge uses, as plain shapes. Members marked optional are missing on some hosts, and
 * versions.ts looks for them.
 */
import type { Context } from '@deepseek-ai/cordis'

export interface ModelChoice {
  provider: string
  model: string
  reasoningEffort?: string
}

export interface Block {
  type: string
  text?: string
  attachment?: unknown
}

export interface Message {
  id: string
  role: 'user'
  content: Block[]
  source: { kind: string; plugin?: string; senderSessionId?: string }
}

export interface SessionEvent {
  type: string
  time: number
  /** Its shape depends on `type`. */
  data: unknown
}

export interface SessionHeader {
  id: string
  createdAt: number
  cwd?: string
  agentPreset?: string
  origin?: string
  parentSession?: string
}

export interface Session {
  id: string
  header: SessionHeader
  events?: readonly SessionEvent[]
  snapshotEvents?(): readonly SessionEvent[]
  requestHeader?(): { config: ModelChoice } | undefined
}

export interface Agent {
  id: string
  ctx: Context
  session: Session
  status: 'idle' | 'running'
  options: Partial<ModelChoice>
  inbox: { nextTurn: readonly Message[]; nextStep: readonly Message[]; remove(id: string): boolean }
  model?: { select(choice: ModelChoice): unknown }
  followup(message: Message): void
  steer(message: Message): void
  cancel(cause: { kind: 'user' }, options: { keepInbox: true }): void
}

export interface ToolCall {
  name: string
  arguments: unknown
  agent?: Agent
  callId: string
  signal: AbortSignal
}

export interface AgentHandle {
  agent: Agent
  dispose(): Promise<void>
}

interface AgentSetup {
  agentOptions: Pick<ModelChoice, 'provider' | 'model'>
  setup(agentCtx: Context): Promise<void>
}

export interface Scope {
  key: unknown
  [Symbol.asyncDispose]?(): PromiseLike<void>
}

export interface Goal {
  id: string
  objective: string
  phase: string
  activation: string
  roundsStarted: number
  maxGoalRounds?: number
}

export interface PromptContext {
  agent?: Agent
}

interface Services {
  agents: {
    get(id: string): Agent | undefined
    list(): readonly Agent[]
    create(
      options: AgentSetup & { sessionId: string; meta: { cwd: string; agentPreset?: string } },
    ): Promise<AgentHandle>
    resume(options: AgentSetup & { resumeSessionId: string }): Promise<AgentHandle>
  }
  agentDefaultModel: { currentSelection(): ModelChoice }
  agentPresets: {
    list(): Promise<{ id: string; broken?: unknown }[]>
    resolve(id?: string): Promise<{ id: string }>
    mount(agentCtx: Context, id: string): Promise<unknown>
    serviceFor<Name extends 'planMode' | 'skills'>(agent: Agent, name: Name): Services[Name] | undefined
    standingKeyFor?(id?: string): Promise<unknown>
    acquireScope?(id?: string): Promise<Scope>
  }
  attachments: { saveImage(image: { data: Uint8Array; mediaType: string; name: string }): Promise<unknown> }
  commands: {
    list(agent: Agent): readonly { name: string; description: string }[]
    execute(
      agent: Agent,
      line: string,
      attachments: [],
      signal: AbortSignal,
    ): Promise<{ result: { kind: string; text?: string } } | undefined>
  }
  /** It turns away other web pages. */
  connection: {
    rpc: { handle(channel: string, handler: (endpoint: string, payload: unknown) => unknown, options: object): unknown }
  }
  credentials: {
    /** Only a store that is a local file has this. */
    spec?: { filename?: string }
    resolve(name: string): Promise<{ value: string } | undefined>
    set(name: string, value: string): Promise<void>
    unset(name: string): Promise<void>
  }
  dshHomePath: (name: string) => string
  goals: {
    get(agent: Agent): Goal | undefined
    disarm(agent: Agent): unknown
  }
  jobs: {
    list(owner?: Agent | string): readonly { id: string; label: string; status: string }[]
    onJobsChanged?(listener: (owner?: Agent) => void): unknown
    events?: { subscribe(filter: { owners: 'all' }, listener: (event: { job?: { owner?: string } }) => void): unknown }
    kill(id: string, owner: Agent | string): unknown
  }
  llm: {
    listProviders(): readonly { id: string }[]
    listModels(provider: string): Promise<readonly { id: string }[]>
    resolveModelInfo(provider: string, model: string): Promise<{ inputModalities?: readonly string[] }>
  }
  loader: {
    await(): Promise<unknown>
    import(name: string): Promise<Record<string, unknown>>
    entries(): Iterable<{ options: { name: string } }>
  }
  permissionPresets: { names: readonly string[]; set(session: Session, name: string): void }
  planMode: { get(agent: Agent): { active: boolean }; set(agent: Agent, active: boolean): unknown }
  /** Its two generations are in session-store.ts. */
  sessionPersistence: object
  sessionQuery: {
    readSession(id: string): Promise<{ session: SessionHeader; events: SessionEvent[] }>
  }
  sessions: { flush(session: Session): Promise<unknown> }
  sessionTitle: { rename(session: Session, title: string): unknown }
  skills: {
    list(where: { cwd: string; scope: unknown }): Promise<{ name: string; invocation: { userInvocable: boolean } }[]>
  }
  systemPrompt: {
    section(section: { name: string; order: number; text: string | ((context: PromptContext) => string) }): () => void
    variable(name: string, value: (context: PromptContext) => string): () => void
  }
  tools: {
    register(tool: object): () => void
    guard(reasonToDeny: (call: ToolCall) => string | undefined): () => void
    restrict(filter: { deny: string[] }): () => void
    schemas?(agent: Agent): readonly { name: string }[]
    getAll?(agent: Agent): readonly { name: string }[]
  }
  userQuestions: { registerProvider?: unknown }
  workspaceRegistry: {
    archivedSessionIds: readonly string[]
    list(): readonly { id: string; path: string; setTitle?(title: string): Promise<unknown> }[]
    delete(id: string): Promise<unknown>
    archiveSession(id: string): Promise<void>
    create(path: string, title?: string): Promise<{ attachSession(id: string): Promise<unknown> }>
  }
}

/** A service that may be missing. It is looked up at each use, as services come and go. */
export function find<Name extends keyof Services>(ctx: Context, name: Name): Services[Name] | undefined {
  return ctx.get(name) as Services[Name] | undefined
}

export function need<Name extends keyof Services>(ctx: Context, name: Name): Services[Name] {
  const service = find(ctx, name)
  if (!service) throw new HostError('SERVICE_MISSING', `DSH has no ${name} service`)
  return service
}

export function pathInHome(ctx: Context, name: string): string | undefined {
  return find(ctx, 'dshHomePath')?.(name)
}

type Listener = (...args: never[]) => unknown

/**
 * Listens to one of DSH's events for every agent, whatever scope this plugin was loaded in; ahead of other listeners
 * if `first`. Gives the function that stops it.
 */
export function listen(ctx: Context, event: string, listener: Listener, first = false): () => void {
  return subscribe(ctx, event, listener, { prepend: first, global: true })
}

/** Gets in ahead of other listeners, for one agent alone. */
export function intercept(agent: Agent, event: string, listener: Listener): () => void {
  return subscribe(agent.ctx, event, listener, { prepend: true })
}

function subscribe(ctx: Context, event: string, listener: Listener, options: object): () => void {
  const on = ctx.on.bind(ctx) as (event: string, listener: unknown, options: object) => () => void
  return on(event, listener, options)
}

/** Ends a message with the advice that the wording has for its code. */
export class HostError extends Error {
  readonly code:
    | 'SERVICE_MISSING'
    | 'FOLDER_MISSING'
    | 'OWNER_ONLY'
    | 'DESKTOP_ONLY'
    | 'PLAN_USAGE'
    | 'OWN_SESSION_LOST'
    | 'SESSION_MISSING'
    | 'SESSION_ARCHIVED'
    | 'SESSION_LOCKED'
    | 'SESSION_UNREADABLE'

  constructor(code: HostError['code'], message: string) {
    super(message)
    this.code = code
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

export function textOf(content: readonly Block[]): string {
  return content
    .map((block) => (block.type === 'text' ? (block.text ?? '') : ''))
    .join('')
    .trim()
}
