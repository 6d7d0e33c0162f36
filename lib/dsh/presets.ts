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

/** DSH does not say why it cannot read a preset's file, which may only be busy. Giving up would cost the conversation. */
export async function mountPreset(ctx: Context, agentCtx: Context, id: string): Promise<void> {
  await pRetry(() => find(ctx, 'agentPresets')?.mount(agentCtx, id), {
    ...PATIENCE,
    shouldRetry: ({ error }) => error.message.includes('cannot be read'),
  })
}
