import type { Context } from '@deepseek-ai/cordis'
import { find, type Agent, type Scope } from './services.ts'
import { scopeOfPreset } from './versions.ts'

/** Whether a person can call this skill in a folder. Skills come with a preset: a live agent's, or one by its id. */
export async function hasSkill(ctx: Context, name: string, cwd: string, owner?: Agent | string): Promise<boolean> {
  const isLive = typeof owner === 'object'
  const skills = (isLive ? find(ctx, 'agentPresets')?.serviceFor(owner, 'skills') : undefined) ?? find(ctx, 'skills')
  const scope: Scope = isLive ? { key: owner } : await scopeOfPreset(ctx, owner)
  try {
    const offered = (await skills?.list({ cwd, scope: scope.key })) ?? []
    return offered.some((skill) => skill.name === name && skill.invocation.userInvocable)
  } finally {
    await scope[Symbol.asyncDispose]?.()
  }
}
