import type { Context } from '@deepseek-ai/cordis'
import { need, type Session, type SessionHeader } from './services.ts'

interface Projections {
  values: { contextPressure?: { contextWindow?: number; pressureTokens?: number; projectedTokens?: number } }
}

/** How full the model's context is, from 0 to 1, by the figures of DSH's own meter, which allows for compaction. */
export function contextUsed(ctx: Context, header: SessionHeader): number | undefined {
  const { contextWindow, pressureTokens, projectedTokens } = projectionsOf(ctx, header)?.values.contextPressure ?? {}
  const tokens = projectedTokens ?? pressureTokens
  return contextWindow && tokens !== undefined ? Math.min(1, tokens / contextWindow) : undefined
}

function projectionsOf(ctx: Context, header: SessionHeader): Projections | undefined {
  const session = need(ctx, 'agents').get(header.id)?.session
  const live = ctx.get('sessionProjections') as { snapshot(session: Session): Projections } | undefined
  const cache = ctx.get('sessionProjectionCache') as
    { cachedSnapshot(header: SessionHeader): Projections | undefined } | undefined
  try {
    return session ? live?.snapshot(session) : cache?.cachedSnapshot(header)
  } catch {
    return undefined // A snapshot runs every plugin's projection, and any of them may throw.
  }
}
