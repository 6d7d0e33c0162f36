// Gives the pinned DSH's services the shapes that they have in newer releases, as read from DSH's source.
// A test brings a fault about by creating a file of that name in the DSH home.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'

export const inject = ['agents', 'agentPresets', 'credentials', 'sessionQuery', 'tools', 'userQuestions']

const failure = (fields) => Object.assign(new Error('Refused by a newer DSH'), fields)
const isBridge = (hook) => hook.ctx.fiber.name === 'wechat-queue'

/** Replaces a method for all that share the service's class. */
function override(service, method, replacement) {
  let owner = Object.getPrototypeOf(service)
  while (!Object.hasOwn(owner, method)) owner = Object.getPrototypeOf(owner)
  const original = owner[method]
  owner[method] = function (...args) {
    return replacement.call(this, () => original.apply(this, args), ...args)
  }
}

function addTool(ctx, name, execute) {
  const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
  ctx.tools.register({ name, description: name, parameters: { type: 'object', properties: {} }, output, execute })
}

/** The bridge is out of scope for its listeners unless they are global, and chunks are no session events. */
function reshapeEvents(ctx) {
  override(ctx.events, 'dispatch', function (proceed, _type, args) {
    const [name, session, event] = typeof args[0] === 'string' ? args : args.slice(1)
    if (name.startsWith('internal/')) return proceed()
    const hooks = this._hooks[name] ?? []
    const isChunk = name === 'session/event' && event.type === 'assistant/chunk'
    const frame = isChunk && { type: 'chunk', chunk: event.data.chunk }
    if (frame) ctx.emit('agent/assistant-stream', { agent: ctx.agents.get(session.id), frame })
    this._hooks[name] = hooks.filter((hook) => !isBridge(hook) || (hook.global && !isChunk))
    try {
      const listeners = proceed()
      return name === 'agent/request' ? [useSelection, ...listeners] : listeners
    } finally {
      this._hooks[name] = hooks
    }
  })
}

/** The agent's own selection decides, whatever a listener says. */
async function useSelection({ agent }, next) {
  return { ...(await next()), ...agent.model.current() }
}

/** `session.events` is gone, though only for the bridge: the rest of this DSH still needs it. */
function reshapeLog(session, log) {
  const read = () => Reflect.get(Object.getPrototypeOf(session), 'events', session)
  const isBridgeAsking = () => /dsh-wechat-queue[\\/]dist/.test(new Error().stack.split('\n')[3])
  Object.defineProperty(session, 'events', { get: () => (isBridgeAsking() ? undefined : read()) })
  if (log === 'snapshot') session.snapshotEvents = read
}

function reshapeAgents(ctx, { log }, fault) {
  async function reshape(opening) {
    const { agent, dispose } = await opening
    let selection
    agent.model = { current: () => selection, select: (choice) => void (selection = choice) }
    reshapeLog(agent.session, log)
    const followup = agent.followup.bind(agent)
    agent.followup = (message) => {
      const code = fault('agent-closing')
      if (!code) return followup(message)
      setImmediate(dispose)
      throw failure({ code })
    }
    return { agent, dispose }
  }
  override(ctx.agents, 'create', (proceed) => reshape(proceed()))
  override(ctx.agents, 'resume', (proceed) =>
    fault('session-owned') ? Promise.reject(failure({ name: 'SessionAlreadyOwnedError' })) : reshape(proceed()),
  )
  // As for forks on some releases.
  override(ctx.sessionQuery, 'readSession', (proceed, id) =>
    log === 'snapshot' && ctx.agents.get(id) ? Promise.reject(failure()) : proceed(),
  )
  ctx.on('agent/pre-step', ({ agent }, next) =>
    ctx.get('workspaceRegistry').archivedSessionIds.includes(agent.id) ? { kind: 'reject' } : next(),
  )
  addTool(ctx, 'select_model', (choice, { agent }) => String(agent.model.select(choice)))
}

function reshapeQuestions(ctx) {
  const { userQuestions } = ctx
  const gui = userQuestions.provider
  userQuestions.registerProvider = undefined
  userQuestions.provider = {
    ask: (request) => ctx.waterfall('user-questions/request', request, () => gui.ask(request)),
  }
}

function addRecords(credentials, path) {
  const read = () => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {})
  const write = (key, record) => writeFileSync(path, JSON.stringify({ ...read(), [key]: record }))
  credentials.readRecord = async (key) => read()[key]
  credentials.modifyRecord = async (key, change) => write(key, await change(read()[key]))
  credentials.deleteRecord = async (key) => write(key, undefined)
}

/** The scheduler is the host's: when a task is due, it resumes the session itself. Here that is at the next start. */
async function runDueTask(ctx, sessionId) {
  const { provider, model } = ctx.get('agentDefaultModel').currentSelection()
  const agent =
    ctx.agents.get(sessionId) ??
    (await ctx.agents.resume({ resumeSessionId: sessionId, agentOptions: { provider, model } })).agent
  const content = [{ type: 'text', text: 'Time for tea' }]
  agent.followup({ id: 'task', role: 'user', content, source: { kind: 'schedule' } })
}

export function apply(ctx, config) {
  const pathOf = ctx.get('dshHomePath')
  /** What the fault's file holds. Each fault happens once. */
  function fault(name) {
    if (!existsSync(pathOf(name))) return undefined
    const content = readFileSync(pathOf(name), 'utf8')
    rmSync(pathOf(name))
    return content
  }

  reshapeEvents(ctx)
  reshapeAgents(ctx, config, fault)
  // The GUI first has to register as the provider.
  void ctx
    .get('loader')
    .await()
    .then(() => {
      reshapeQuestions(ctx)
      const due = fault('task-due')
      return due && runDueTask(ctx, due)
    })

  override(ctx.agentPresets, 'resolve', (proceed) =>
    fault('presets-loading') ? Promise.reject(failure({ code: 'agent-preset/not-found' })) : proceed(),
  )
  override(ctx.agentPresets, 'list', (proceed) =>
    existsSync(pathOf('presets-loading')) ? [{ id: 'minimal' }] : proceed(),
  )
  addRecords(ctx.credentials, pathOf('records.json'))

  addTool(ctx, 'present', ({ files }, { agent, callId }) => {
    const { turn } = agent.session.events.findLast(({ type }) => type === 'turn/start').data
    agent.session.append('deliverables/presented', { turn, callId, files })
    return 'Presented'
  })
  addTool(ctx, 'use_computer', async (_args, { agent, signal }) => {
    const intent = { kind: 'approval', approve: 'Allow', reject: 'Deny' }
    const options = [{ label: 'Deny' }, { label: 'Allow' }]
    const questions = [{ id: 'app', question: 'Use Safari?', detail: 'It sees every tab.', options, intent }]
    return (await ctx.userQuestions.ask({ questions, agent, signal })).answers[0].selected.join()
  })
}
