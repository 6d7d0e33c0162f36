import type { Context } from '@deepseek-ai/cordis'
import type { HostConversation } from './conversation.ts'
import { listen, type Agent, type Message, type Session, type SessionEvent } from './services.ts'
import { rootOf } from './session-ids.ts'
import type { SessionWatch } from './session-watch.ts'
import { onJobsChanged } from './versions.ts'

export interface EventTargets {
  conversationOf(id: string): HostConversation | undefined
  created(agent: Agent): unknown
  disposed(id: string): void
  backgroundChanged(id: string): unknown
  journaled(): Promise<unknown>
  /** Runs an action so that no error of it reaches DSH. */
  safely(action: () => unknown): void
}

interface AgentEvent {
  agent: Agent
  message: Message
  status: string
  frame: { chunk?: { type: string } }
}

/** Passes DSH's events on to the watch of the conversation that each is about. */
export function routeEvents(ctx: Context, targets: EventTargets): void {
  const watchOf = (id: string): SessionWatch | undefined => targets.conversationOf(id)?.watch
  const onAgent = (event: string, handle: (payload: AgentEvent, watch: SessionWatch | undefined) => unknown): unknown =>
    listen(ctx, event, (payload: AgentEvent) => targets.safely(() => handle(payload, watchOf(payload.agent.id))))
  const showLife = (session: Session): unknown => watchOf(rootOf(ctx, session))?.emit('life')

  async function countReminders(id: string): Promise<void> {
    await targets.conversationOf(id)?.countReminders()
    targets.backgroundChanged(id)
  }

  listen(ctx, 'session/event', (session: Session, event: SessionEvent) =>
    targets.safely(() => {
      watchOf(session.id)?.onEvent(event)
      showLife(session)
      if (event.type === 'goal/change') targets.backgroundChanged(session.id)
      return event.type === 'schedule/change' && countReminders(session.id)
    }),
  )
  // Newer hosts stream outside the session's log.
  onAgent('agent/assistant-stream', ({ agent, frame }, watch) => {
    watch?.current?.digest.addChunk(frame.chunk)
    showLife(agent.session)
  })
  onAgent('agent/created', ({ agent }) => void targets.created(agent))
  onAgent('agent/inbox/inserted', ({ message }, watch) => watch?.onInserted(message))
  onAgent('agent/inbox/claimed', ({ message }, watch) => watch?.onClaim(message))
  onAgent('agent/inbox/discarded', ({ message }, watch) => watch?.expectation?.discarded?.(message))
  onAgent('agent/status', ({ agent, status }, watch) => {
    if (status !== 'idle') return
    if (!watch) return targets.backgroundChanged(rootOf(ctx, agent.session))
    watch.onIdle()
    queueMicrotask(() => targets.safely(() => watch.afterIdle()))
  })
  onAgent('agent/disposed', ({ agent }, watch) => {
    if (watch?.agent !== agent) return
    watch.onDisposed()
    targets.disposed(agent.id)
    targets.backgroundChanged(agent.id)
  })
  // Otherwise a crash could leave DSH's log saying that a job has started, and the journal knowing of none.
  listen(ctx, 'tools/execute', async ({ agent }: Partial<AgentEvent>, next: () => unknown) => {
    const result = await next()
    if (!agent || !watchOf(agent.id)) return result
    targets.safely(() => targets.backgroundChanged(agent.id))
    await targets.journaled()
    return result
  })
  ctx.inject(['jobs'], (scope) =>
    targets.safely(() => onJobsChanged(scope, (id) => targets.safely(() => targets.backgroundChanged(id)))),
  )
}
