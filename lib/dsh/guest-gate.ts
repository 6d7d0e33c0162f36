import type { Context } from '@deepseek-ai/cordis'
import { find, listen, type Agent, type Message } from './dsh.ts'
import { isBridgeMessage, isBridgeSession, isGuestSession, rootOf, sessionPrefix } from './session-ids.ts'
import { CANCELLED_BY_USER } from './session-watch.ts'

/** Former guests' conversations in which the owner has since written at the desktop. It outlives a reload. */
const takenOver = new Set<string>()

/** Halts the agents of guests who are no longer admitted. A cancel alone does not: the end of a subagent wakes them. */
export class GuestGate {
  readonly #ctx: Context
  /** What the ids of the admitted guests' conversations begin with. Until that is known, nobody is barred. */
  #admitted: string[] | undefined

  constructor(ctx: Context, onTakeOver: (id: string) => void) {
    this.#ctx = ctx
    listen(ctx, 'agent/inbox/claimed', ({ agent, message }: { agent: Agent; message: Message }) => {
      if (!isBridgeSession(agent.id) || !this.#bars(agent) || !isTypedAtDesktop(message)) return
      takenOver.add(agent.id)
      onTakeOver(agent.id)
    })
    listen(ctx, 'agent/pre-step', ({ agent }: { agent: Agent }, next: () => Promise<unknown>) =>
      this.#bars(agent) ? Promise.resolve({ kind: 'reject' }) : next(),
    )
  }

  /** From now on, no agent or subagent takes a step in the guest conversation of anyone else. */
  admitOnly(senders: string[]): void {
    this.#admitted = senders.map((sender) => sessionPrefix('guest', sender))
    for (const id of takenOver) if (this.#admits(id)) takenOver.delete(id)
  }

  /** Stops the turns and the background jobs of all who are barred. */
  stopBarred(): void {
    const barred =
      find(this.#ctx, 'agents')
        ?.list()
        .filter((agent) => this.#bars(agent)) ?? []
    for (const agent of barred) agent.cancel(CANCELLED_BY_USER, { keepInbox: true })
    for (const agent of barred) killJobs(this.#ctx, agent)
  }

  #admits(id: string): boolean {
    return this.#admitted?.some((prefix) => id.startsWith(prefix)) ?? true
  }

  #bars({ session }: Agent): boolean {
    const root = rootOf(this.#ctx, session)
    return isGuestSession(this.#ctx, session) && !this.#admits(root) && !takenOver.has(root)
  }
}

function isTypedAtDesktop({ id, source }: Message): boolean {
  return source.kind === 'user' && !isBridgeMessage(id)
}

function killJobs(ctx: Context, agent: Agent): void {
  const jobs = find(ctx, 'jobs')
  if (!jobs) return
  const unowned = new Set(jobs.list().map(({ id }) => id))
  // A job's owner is the agent on older hosts and its id on newer ones. The wrong one sees only the unowned jobs.
  for (const owner of [agent, agent.id]) {
    for (const { id } of jobs.list(owner)) if (!unowned.has(id)) jobs.kill(id, owner)
  }
}
