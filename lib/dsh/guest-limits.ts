import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { find, listen, need, type Agent, type Session, type SessionEvent } from './services.ts'
import { breakSessionLinks, filterContext } from './guest-context.ts'
import { reasonToDeny, updateShownTools, type GuestLevel, type ShownTools } from './guest-tools.ts'
import { isGuestSession, rootOf } from './session-ids.ts'
import { rootContext } from './versions.ts'

type HasFullTools = (sessionId: string) => boolean

/** What one load of the plugin hands to the next. It is kept on `globalThis`, as an upgrade loads this module anew. */
interface Installed {
  fiber?: Context['fiber']
  shown: ShownTools
}

const INSTALLED = Symbol.for('dsh-wechat-queue.guest-limits')

const nobody: HasFullTools = () => false

/**
 * Keeps what is the owner's from guests' agents and their subagents. `hasFullTools` is asked at each use, with the id
 * of the guest's conversation.
 *
 * Agents run on while the plugin reloads or is switched off. So the limits are installed on the root context and stay
 * until the next load replaces them; in between, nobody has full tools.
 */
export function confineGuests(ctx: Context, hasFullTools = nobody): void {
  let current = hasFullTools
  ctx.effect(() => () => {
    current = nobody
  })
  const installed = ((globalThis as { [INSTALLED]?: Installed })[INSTALLED] ??= { shown: new WeakMap() } as Installed)
  rootContext(ctx).inject(['tools'], (scope) => {
    install(scope, installed.shown, (id) => current(id))
    if (installed.fiber !== scope.fiber) void installed.fiber?.dispose()
    installed.fiber = scope.fiber
  })
}

function install(ctx: Context, shown: ShownTools, hasFullTools: HasFullTools): void {
  const levelOf = (agent?: Agent): GuestLevel | undefined => agent && guestLevel(ctx, agent.session, hasFullTools)

  need(ctx, 'tools').guard((call) => {
    const level = levelOf(call.agent)
    return level && reasonToDeny(ctx, call, level)
  })
  breakSessionLinks(ctx, (agent) => levelOf(agent) !== undefined)
  const moveFiltersFirst = filterContext(ctx, levelOf)

  // One of these two events comes just before each step.
  listen(ctx, 'session/event', (session: Session, { type }: SessionEvent) => {
    if (type !== 'turn/start' && type !== 'step/end') return
    const agent = find(ctx, 'agents')?.get(session.id)
    const level = levelOf(agent)
    if (!agent || !level) return
    moveFiltersFirst()
    updateShownTools(shown, agent, level)
  })
}

/** Nothing for a session of the owner's. */
function guestLevel(ctx: Context, session: Session, hasFullTools: HasFullTools): GuestLevel | undefined {
  const root = rootOf(ctx, session)
  if (!isGuestSession(ctx, session)) {
    // A subagent cannot be traced once its parent has gone, but it still works in its guest's folder.
    const isInGuestFolder = basename(session.header.cwd ?? '').startsWith('wechat-guest-')
    return isInGuestFolder && root !== session.id && !find(ctx, 'agents')?.get(root) ? 'confined' : undefined
  }
  try {
    return hasFullTools(root) ? 'full' : 'confined'
  } catch {
    // A setting that cannot be read grants nothing.
    return 'confined'
  }
}
