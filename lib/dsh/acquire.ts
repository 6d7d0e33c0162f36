import { realpath, stat } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Log } from '../store/log.ts'
import { isPassing, retrying } from '../store/retry.ts'
import { find, HostError, messageOf, need, type Agent, type AgentHandle, type ModelChoice } from './services.ts'
import { resolveModel } from './models.ts'
import { mountPreset, resolvePreset } from './presets.ts'
import { modelOf, presetOf, readSession, type StoredSession } from './session-log.ts'
import { isOwnedElsewhere } from './versions.ts'

/** How a conversation of the bridge's own is made and run. */
export interface SessionOptions {
  cwd: string
  preset?: string
  model: Partial<ModelChoice>
  permission: string
  title: string
  /** The name of the group in DSH's sidebar, if the folder's own name will not do. */
  groupTitle?: string
}

const handles = new WeakMap<Agent, AgentHandle>()

/** Ends an agent, if it is one that the bridge made live. */
export async function disposeAgent(agent: Agent): Promise<void> {
  await handles.get(agent)?.dispose()
}

function keep(handle: AgentHandle): Agent {
  handles.set(handle.agent, handle)
  return handle.agent
}

/** The session's live agent: as it is, else resumed, else created. A desktop session has no options, and is never created. */
export async function acquireAgent(
  ctx: Context,
  id: string,
  options: SessionOptions | undefined,
  log: Log,
): Promise<Agent> {
  const agents = need(ctx, 'agents')
  const stored = await readSession(ctx, id)
  if (!stored && options?.cwd) return create(ctx, id, options, log)
  if (!stored) throw new HostError('SESSION_MISSING', `session ${id} does not exist`)
  try {
    return agents.get(id) ?? (await retrying(() => resume(ctx, id, stored, options)))
  } catch (error) {
    // The GUI may have opened it in the meantime.
    const opened = agents.get(id)
    if (opened) return opened
    const isLocked = isOwnedElsewhere(error) || isPassing(error)
    throw new HostError(isLocked ? 'SESSION_LOCKED' : 'SESSION_UNREADABLE', messageOf(error))
  }
}

/** An agent whose working directory has gone would find no files, or make the folder anew and empty. */
export async function requireFolder(path: string): Promise<void> {
  const found = await retrying(() => stat(path)).catch(() => undefined) // Whatever the cause, it cannot be worked in.
  if (!found?.isDirectory()) throw new HostError('FOLDER_MISSING', path)
}

async function resume(
  ctx: Context,
  id: string,
  stored: StoredSession,
  options: SessionOptions | undefined,
): Promise<Agent> {
  const { provider, model } = resolveModel(ctx, options?.model ?? modelOf(stored))
  const { setup } = await presetSetup(ctx, presetOf(stored))
  return keep(await need(ctx, 'agents').resume({ resumeSessionId: id, agentOptions: { provider, model }, setup }))
}

async function create(ctx: Context, id: string, options: SessionOptions, log: Log): Promise<Agent> {
  await requireFolder(options.cwd)
  const cwd = await realpath(options.cwd)
  const { provider, model } = resolveModel(ctx, options.model)
  const { preset, setup } = await presetSetup(ctx, options.preset)
  const meta = preset ? { cwd, agentPreset: preset } : { cwd }
  const agent = keep(
    await need(ctx, 'agents').create({ sessionId: id, meta, agentOptions: { provider, model }, setup }),
  )
  need(ctx, 'permissionPresets').set(agent.session, options.permission)
  showInSidebar(ctx, agent, cwd, options).catch((error: unknown) => log.error('session not titled or grouped', error))
  return agent
}

/** Without a mounted preset an agent has no tools. A profile without presets has global ones. */
async function presetSetup(
  ctx: Context,
  id: string | undefined,
): Promise<{ preset?: string; setup: (agentCtx: Context) => Promise<void> }> {
  const preset = await resolvePreset(ctx, id)
  return {
    preset,
    setup: async (agentCtx) => {
      if (preset) await mountPreset(ctx, agentCtx, preset)
    },
  }
}

/** Gives the folder's group in the sidebar, if it has one, the title that it would get now. */
export async function retitleGroup(ctx: Context, { cwd, groupTitle }: SessionOptions): Promise<void> {
  const real = await realpath(cwd).catch(() => cwd)
  const group = find(ctx, 'workspaceRegistry')
    ?.list()
    .find(({ path }) => path === real)
  if (groupTitle) await group?.setTitle?.(groupTitle)
}

async function showInSidebar(ctx: Context, agent: Agent, cwd: string, options: SessionOptions): Promise<void> {
  await find(ctx, 'sessionTitle')?.rename(agent.session, options.title)
  const workspace = await find(ctx, 'workspaceRegistry')?.create(cwd, options.groupTitle)
  await workspace?.attachSession(agent.id)
}
