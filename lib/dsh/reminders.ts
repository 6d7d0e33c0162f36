/** Older hosts ship DSH's scheduler unmounted. It is mounted here, for the owner's conversations alone. */
import type { Context } from '@deepseek-ai/cordis'
import type { Log } from '../store/log.ts'
import { find, listen, need, type Agent, type SessionEvent } from './services.ts'
import { sessionSchedulerIn, type SessionScheduler } from './versions.ts'

const SCHEDULER = '@deepseek-ai/dsh-schedule'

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
  const loader = find(ctx, 'loader')
  // A row that is switched off counts too: the user does not want the scheduler.
  if (!loader || [...loader.entries()].some(({ options }) => options.name === SCHEDULER)) return
  const scheduler = await sessionSchedulerIn(ctx, () => loader.import(SCHEDULER))
  if (!scheduler) return
  await ctx.plugin({
    name: 'wechat-queue-reminders',
    inject: scheduler.inject,
    apply: (child: Context) => scheduler.apply(forOwnerOnly(child, scheduler, log)),
  })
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
