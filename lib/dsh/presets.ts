import type { Context } from '@deepseek-ai/cordis'
import pRetry from 'p-retry'
import { find } from './services.ts'

/** About three seconds in all. */
const PATIENCE = { retries: 5, minTimeout: 100 }

/**
 * The id of a preset, or of the default one; none on a profile without presets. On newer hosts presets are plugins,
 * and one that is still loading is not found.
 */
export function resolvePreset(ctx: Context, id?: string): Promise<string | undefined> {
  return pRetry(async () => (await find(ctx, 'agentPresets')?.resolve(id))?.id, {
    ...PATIENCE,
    shouldRetry: ({ error }) => (error as { code?: string }).code === 'agent-preset/not-found',
  })
}
