import { hash } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import { find, type Session } from './services.ts'

/** The id says whose a conversation is, so that this is known without any state, even while the bridge is off. */
export function sessionPrefix(role: 'owner' | 'guest', sender: string): string {
  return `wechat-${role}-${hash('sha256', sender).slice(0, 10)}-`
}

export function isBridgeSession(id: string): boolean {
  return /^wechat-(owner|guest)-/.test(id)
}

/** Every id that the queue gives a message begins like this. */
export function isBridgeMessage(id: string): boolean {
  return id.startsWith('wechat-queue-')
}

const roots = new WeakMap<Session, string>()

/** The conversation that a subagent works for, at any depth; any other session is its own root. */
export function rootOf(ctx: Context, session: Session): string {
  const { origin, parentSession } = session.header
  if (origin !== 'subagent' || !parentSession) return session.id
  let root = roots.get(session)
  if (!root) {
    const parent = find(ctx, 'agents')?.get(parentSession)?.session
    root = parent ? rootOf(ctx, parent) : parentSession
    roots.set(session, root)
  }
  return root
}

/** Whether a session is a guest's, or that of a subagent of one. */
export function isGuestSession(ctx: Context, session: Session): boolean {
  return rootOf(ctx, session).startsWith('wechat-guest-')
}
