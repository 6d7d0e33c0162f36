import { mkdir, realpath } from 'node:fs/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Log } from '../store/log.ts'
import { find, HostError, messageOf, need, type Agent, type ModelChoice } from './dsh.ts'
import { resolveModel } from './models.ts'
import { resolvePreset } from './presets.ts'
import { modelOf, presetOf, readSession, type StoredSession } from './session-log.ts'

/** How a conversation of the bridge's own is made and run. */
export interface Recipe {
  cwd: string
  preset?: string
  model: Partial<ModelChoice>
  permission: string
  /** Also put an existing conversation under `permission`. */
  resetsPermission: boolean
  title: string
  /** The name of the group in DSH's sidebar, if the folder's own name will not do. */
  groupTitle?: string
}

/** The session's live agent: as it is, else resumed, else made after the recipe. A desktop session has no recipe. */
export async function acquireAgent(ctx: Context, id: string, recipe: Recipe | undefined, log: Log): Promise<Agent> {
  const agents = need(ctx, 'agents')
  const stored = await readSession(ctx, id)
  if (!stored && recipe) return create(ctx, id, recipe, log)
  if (!stored) throw new HostError('SESSION_MISSING', `session ${id} does not exist`)
  try {
    if (recipe && stored.header.cwd) await mkdir(stored.header.cwd, { recursive: true })
    return agents.get(id) ?? (await resume(ctx, id, stored, recipe))
  } catch (error) {
    // The GUI may have opened it in the meantime.
    const opened = agents.get(id)
    if (opened) return opened
    const isLocked = error instanceof Error && error.name === 'SessionAlreadyOwnedError'
    throw new HostError(isLocked ? 'SESSION_LOCKED' : 'SESSION_UNREADABLE', messageOf(error))
  }
}

async function resume(ctx: Context, id: string, stored: StoredSession, recipe: Recipe | undefined): Promise<Agent> {
  const { provider, model } = resolveModel(ctx, recipe?.model ?? modelOf(stored))
  const { setup } = await presetSetup(ctx, presetOf(stored))
  return (await need(ctx, 'agents').resume({ resumeSessionId: id, agentOptions: { provider, model }, setup })).agent
}

async function create(ctx: Context, id: string, recipe: Recipe, log: Log): Promise<Agent> {
  await mkdir(recipe.cwd, { recursive: true })
  const cwd = await realpath(recipe.cwd)
  const { provider, model } = resolveModel(ctx, recipe.model)
  const { preset, setup } = await presetSetup(ctx, recipe.preset)
  const meta = preset ? { cwd, agentPreset: preset } : { cwd }
  const { agent } = await need(ctx, 'agents').create({ sessionId: id, meta, agentOptions: { provider, model }, setup })
  need(ctx, 'permissionPresets').set(agent.session, recipe.permission)
  showInSidebar(ctx, agent, cwd, recipe).catch((error: unknown) => log.error('session not titled or grouped', error))
  return agent
}

/** Without a mounted preset an agent has no tools. A profile without presets has global ones. */
async function presetSetup(
  ctx: Context,
  id: string | undefined,
): Promise<{ preset?: string; setup: (agentCtx: Context) => Promise<void> }> {
  const presets = find(ctx, 'agentPresets')
  const preset = await resolvePreset(ctx, id)
  return {
    preset,
    setup: async (agentCtx) => {
      if (preset) await presets?.mount(agentCtx, preset)
    },
  }
}

async function showInSidebar(ctx: Context, agent: Agent, cwd: string, recipe: Recipe): Promise<void> {
  await find(ctx, 'sessionTitle')?.rename(agent.session, recipe.title)
  const workspace = await find(ctx, 'workspaceRegistry')?.create(cwd, recipe.groupTitle)
  await workspace?.attachSession(agent.id)
}
