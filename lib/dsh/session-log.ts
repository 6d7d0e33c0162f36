import type { Context } from '@deepseek-ai/cordis'
import {
  HostError,
  messageOf,
  need,
  type Agent,
  type ModelChoice,
  type SessionEvent,
  type SessionHeader,
} from './dsh.ts'

export interface StoredSession {
  header: SessionHeader
  events: readonly SessionEvent[]
}

/** The whole log of a live agent. */
export async function readLog(ctx: Context, { id, session }: Agent): Promise<readonly SessionEvent[]> {
  // The session's own copy is far cheaper than the query, which also fails for forks on some hosts.
  return session.snapshotEvents?.() ?? session.events ?? (await need(ctx, 'sessionQuery').readSession(id)).events
}

/** A session, live or closed, or `undefined` if there is none with this id. No agent is started. */
export async function readSession(ctx: Context, id: string): Promise<StoredSession | undefined> {
  const live = need(ctx, 'agents').get(id)
  if (live) return { header: live.session.header, events: await readLog(ctx, live) }
  const query = need(ctx, 'sessionQuery')
  try {
    const { session, events } = await query.readSession(id)
    return { header: session, events }
  } catch (error) {
    if ((error as { code?: string }).code === 'SESSION_QUERY_SESSION_NOT_FOUND') return undefined
    throw new HostError('SESSION_UNREADABLE', messageOf(error))
  }
}

/** The preset that the session's history was made with. */
export function presetOf({ header, events }: StoredSession): string | undefined {
  const chosen = events.findLast(({ type }) => type === 'agent-preset/selected')?.data as SessionHeader | undefined
  return (chosen ?? header).agentPreset
}

/** The model that the session used last. */
export function modelOf({ events }: StoredSession): ModelChoice | undefined {
  const request = events.findLast(({ type }) => type === 'request/header')?.data
  return (request as { header: { config: ModelChoice } } | undefined)?.header.config
}
