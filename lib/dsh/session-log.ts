import type { Context } from '@deepseek-ai/cordis'
import { isPassing, retrying } from '../store/retry.ts'
import {
  HostError,
  messageOf,
  need,
  type Agent,
  type ModelChoice,
  type SessionEvent,
  type SessionHeader,
} from './services.ts'
import { readRepaired, type StoredSession } from './session-store.ts'
import { eventsInMemory, isSessionMissing } from './versions.ts'

export type { StoredSession }

/** The whole log of a live agent. */
export async function readLog(ctx: Context, { id, session }: Agent): Promise<readonly SessionEvent[]> {
  // The session's own copy is far cheaper than the query, which also fails for forks on some hosts.
  return eventsInMemory(session) ?? (await need(ctx, 'sessionQuery').readSession(id)).events
}

/** A session, live or closed, or `undefined` if there is none with this id. No agent is started. */
export async function readSession(ctx: Context, id: string): Promise<StoredSession | undefined> {
  const live = need(ctx, 'agents').get(id)
  if (live) return { header: live.session.header, events: await readLog(ctx, live) }
  return readClosed(ctx, id, readRepaired)
}

/** Reads a session from disk in one of the store's ways; `undefined` if there is none with this id. */
export function readClosed(ctx: Context, id: string, read: typeof readRepaired): Promise<StoredSession | undefined> {
  return retryRead(() =>
    read(ctx, id).catch((error: unknown) => {
      if (isSessionMissing(error, id)) return undefined
      throw error
    }),
  )
}

/** Tries a read of sessions again after a passing fault. One that stays counts as a lock, not as a lost session. */
export async function retryRead<T>(read: () => Promise<T>): Promise<T> {
  try {
    return await retrying(read)
  } catch (error) {
    if (error instanceof HostError) throw error
    throw new HostError(isPassing(error) ? 'SESSION_LOCKED' : 'SESSION_UNREADABLE', messageOf(error))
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
