/** Older hosts ship DSH's scheduler unmounted. It is mounted here, for the owner's conversations alone. */
import type { Context } from '@deepseek-ai/cordis'
import type { Log } from '../store/log.ts'
import { listen, need, type Agent, type SessionEvent } from './services.ts'

const SCHEDULER = '@deepseek-ai/dsh-schedule'

interface Loader {
  import(name: string): Promise<Record<string, unknown>>
  entries(): Iterable<{ options: { name: string }; disabled?: boolean }>
}

/** The scheduler of older hosts. It gives tools and a timer to each agent that `agent/created` tells it of. */
interface SessionScheduler {
  inject: string[]
  apply(ctx: Context): void
}

type OnCreated = (event: { agent: Agent }) => void

type Change =
  { operation: 'create'; schedule: { id: string; kind: string } } | { operation: 'delete' | 'dispatch'; id: string }

const offers = new WeakMap<Context, Promise<void>>()

/** Gives the owner's conversations the reminder tools, until the plugin unloads. Never rejects; may be called again. */
export function offerReminders(ctx: Context, log: Log): Promise<void> {
  const offer = offers.get(ctx) ?? mount(ctx, log).catch((error: unknown) => log.error('reminders not offered', error))
  offers.set(ctx, offer)
  return offer
}

/** Whether a session's log holds a reminder that is still to come. */
export function hasReminders(events: readonly SessionEvent[]): boolean {
  const kinds = new Map<string, string>()
  for (const { type, data } of events) {
    if (type !== 'schedule/change') continue
    const change = data as Change
    if (change.operation === 'create') kinds.set(change.schedule.id, change.schedule.kind)
    else if (change.operation === 'delete' || kinds.get(change.id) !== 'every') kinds.delete(change.id)
  }
  return kinds.size > 0
}

async function mount(ctx: Context, log: Log): Promise<void> {
  const scheduler = await unmountedScheduler(ctx)
  if (!scheduler) return
  await ctx.plugin({
    name: 'wechat-queue-reminders',
    inject: scheduler.inject,
    apply: (child: Context) => scheduler.apply(forOwnerOnly(child, scheduler, log)),
  })
}

/** The scheduler, on a host where it keeps reminders in each session's log and the profile does not name it. */
async function unmountedScheduler(ctx: Context): Promise<SessionScheduler | undefined> {
  const loader = ctx.get('loader') as Loader | undefined
  if (!loader || ctx.get('schedule') || isInProfile(loader)) return undefined
  const module = await loader.import(SCHEDULER)
  // Newer schedulers are a service that reaches every session on the host, and export no such function.
  const isPerSession = typeof module.registerScheduleTools === 'function' && typeof module.apply === 'function'
  return isPerSession && !module.default ? (module as unknown as SessionScheduler) : undefined
}

/** A row that is switched off counts too: the user does not want the scheduler. */
function isInProfile(loader: Loader): boolean {
  return [...loader.entries()].some(({ options }) => options.name === SCHEDULER)
}

/** A context in which the only agents ever created are those of the owner's conversations, the live ones included. */
function forOwnerOnly(ctx: Context, scheduler: SessionScheduler, log: Log): Context {
  const onCreated = (listener: OnCreated): (() => void) => {
    const offer: OnCreated = ({ agent }) => {
      try {
        // The user may have mounted the scheduler since, and a second set of its tools would fail the agent.
        if (agent.id.startsWith('wechat-owner-') && !ctx.registry.has(scheduler)) listener({ agent })
      } catch (error) {
        log.error('reminders not offered', error)
      }
    }
    for (const agent of need(ctx, 'agents').list()) offer({ agent })
    return listen(ctx, 'agent/created', offer)
  }
  return ctx.extend({
    on: (event: string, listener: OnCreated) =>
      event === 'agent/created' ? onCreated(listener) : listen(ctx, event, listener),
  })
}
