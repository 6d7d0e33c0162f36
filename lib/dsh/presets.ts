import type { Context } from '@deepseek-ai/cordis'
import pRetry from 'p-retry'
import { find } from './services.ts'
import { mayBeLoading } from './versions.ts'

/** About three seconds in all. */
const PATIENCE = { retries: 5, minTimeout: 100 }

/** The id of a preset, or of the default one; none on a profile without presets. */
export function resolvePreset(ctx: Context, id?: string): Promise<string | undefined> {
  return pRetry(async () => (await find(ctx, 'agentPresets')?.resolve(id))?.id, {
    ...PATIENCE,
    shouldRetry: ({ error }) => mayBeLoading(error),
  })
}
