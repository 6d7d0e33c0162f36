import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from './services.ts'

interface Skills {
  list(where: { cwd: string; scope: unknown }): Promise<{ name: string; invocation: { userInvocable: boolean } }[]>
}

interface Scope {
  key: unknown
  [Symbol.asyncDispose]?(): PromiseLike<void>
}

interface Presets {
  serviceFor(agent: Agent, name: 'skills'): Skills | undefined
  standingKeyFor?(preset?: string): Promise<unknown>
  acquireScope?(preset?: string): Promise<Scope>
}

/** Whether a person can call this skill in a folder. Skills come with a preset: a live agent's, or one by its id. */
export async function hasSkill(ctx: Context, name: string, cwd: string, owner?: Agent | string): Promise<boolean> {
  const presets = ctx.get('agentPresets') as Presets | undefined
  const isLive = typeof owner === 'object'
  const skills =
    (isLive ? presets?.serviceFor(owner, 'skills') : undefined) ?? (ctx.get('skills') as Skills | undefined)
  const scope: Scope = isLive ? { key: owner } : await scopeOfPreset(presets, owner)
  try {
    const offered = (await skills?.list({ cwd, scope: scope.key })) ?? []
    return offered.some((skill) => skill.name === name && skill.invocation.userInvocable)
  } finally {
    await scope[Symbol.asyncDispose]?.()
  }
}

/** Newer hosts lend a preset's scope, which has to be given back. */
async function scopeOfPreset(presets: Presets | undefined, id: string | undefined): Promise<Scope> {
  return presets?.acquireScope ? presets.acquireScope(id) : { key: await presets?.standingKeyFor?.(id) }
}
