/** What goes on in a conversation between its turns: jobs, subagents and a goal. */
import type { Context } from '@deepseek-ai/cordis'
import type { BackgroundWork } from '../journal/turn-entries.ts'
import { find, textOf, type Agent, type Goal, type Message } from './services.ts'
import { rootOf } from './session-ids.ts'
import { CANCELLED_BY_USER, type SessionWatch } from './session-watch.ts'
import { originOf } from './turn-log.ts'
import { jobsOf } from './versions.ts'

function goalOf(ctx: Context, { agent, isDisposed }: SessionWatch): Goal | undefined {
  return isDisposed ? undefined : find(ctx, 'goals')?.get(agent)
}

/** The conversation's goal, unless it is complete. */
export function unfinishedGoal(ctx: Context, watch: SessionWatch): Goal | undefined {
  const goal = goalOf(ctx, watch)
  return goal?.phase === 'complete' ? undefined : goal
}

/** The conversation's goal, unless it is complete, paused or blocked. */
export function activeGoal(ctx: Context, watch: SessionWatch): Goal | undefined {
  const goal = goalOf(ctx, watch)
  return goal?.phase === 'active' ? goal : undefined
}

export function isGoalComplete(ctx: Context, watch: SessionWatch): boolean {
  return goalOf(ctx, watch)?.phase === 'complete'
}

export function goalGoesOn(ctx: Context, watch: SessionWatch): boolean {
  const goal = activeGoal(ctx, watch)
  return goal?.activation === 'armed' && goal.roundsStarted < (goal.maxGoalRounds ?? Infinity)
}

export function backgroundWork(ctx: Context, watch: SessionWatch): BackgroundWork[] {
  if (watch.isDisposed) return []
  const goal = activeGoal(ctx, watch)
  const isDriven = goal?.activation === 'armed' && (goalGoesOn(ctx, watch) || watch.current?.origin === 'goal')
  return [
    // Newer hosts make a job of every shell command, even of one that the turn waits for.
    ...jobsOf(ctx, watch.agent)
      .filter(({ label }) => !watch.current?.digest.awaits(label))
      .map(({ id, label }) => ({ kind: 'job', id, label }) as const),
    ...subagentsOf(ctx, watch)
      .filter(({ id, status }) => status === 'running' && !watch.stoppedSubagents.has(id))
      .map(({ id }) => ({ kind: 'subagent', id, label: '' }) as const),
    ...(isDriven ? [{ kind: 'goal', id: goal.id, label: goal.objective } as const] : []),
  ]
}

export function hasUnreadEnd(
  { agent, current, pendingIds, stoppedSubagents }: SessionWatch,
  { kind, id }: BackgroundWork,
): boolean {
  if (!pendingIds || stoppedSubagents.has(id)) return false
  const isAbout = ({ source, content }: Message): boolean =>
    source.senderSessionId === id ||
    textOf(content)
      .split(/[^\w-]+/)
      .includes(id)
  // A turn that the news itself began has a record, which accounts for it.
  const unlogged = current?.origin === 'wechat' ? current.claimed.filter(({ id }) => !current.seen.has(id)) : []
  return [...agent.inbox.nextTurn, ...agent.inbox.nextStep, ...unlogged].some(
    (news) => originOf([news]) === kind && isAbout(news),
  )
}

export function stopBackgroundWork(ctx: Context, watch: SessionWatch): void {
  if (watch.isDisposed) return
  const subagents = subagentsOf(ctx, watch)
  if (activeGoal(ctx, watch)) find(ctx, 'goals')?.disarm(watch.agent)
  for (const subagent of subagents.filter(({ status }) => status === 'running')) {
    watch.stoppedSubagents.add(subagent.id)
    subagent.cancel(CANCELLED_BY_USER, { keepInbox: true })
  }
  for (const job of [watch.agent, ...subagents].flatMap((agent) => jobsOf(ctx, agent))) job.kill()
}

function subagentsOf(ctx: Context, { agent }: SessionWatch): Agent[] {
  const all = find(ctx, 'agents')?.list() ?? []
  return all.filter(({ id, session }) => id !== agent.id && rootOf(ctx, session) === agent.id)
}

/** Stops these agents' turns and their jobs. */
export function haltAgents(ctx: Context, agents: Agent[]): void {
  for (const agent of agents) agent.cancel(CANCELLED_BY_USER, { keepInbox: true })
  for (const job of agents.flatMap((agent) => jobsOf(ctx, agent))) job.kill()
}
