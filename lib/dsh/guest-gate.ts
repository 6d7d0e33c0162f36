import type { Context } from '@deepseek-ai/cordis'
import { haltAgents } from './background.ts'
import { find, listen, type Agent, type Message } from './services.ts'
import { isBridgeSession, rootOf, sessionPrefix } from './session-ids.ts'
import { originOf } from './turn-log.ts'

/** Former people's conversations in which the owner has since written at the desktop. It outlives a reload. */
const takenOver = new Set<string>()

/** Halts the agents of former guests and owners. A cancel alone does not: the end of a subagent wakes them. */
export class GuestGate {
  readonly #ctx: Context
  /** What the ids of the admitted people's conversations begin with. Until that is known, nobody is barred. */
  #admitted: string[] | undefined

  constructor(ctx: Context) {
    this.#ctx = ctx
    listen(ctx, 'agent/inbox/claimed', ({ agent, message }: { agent: Agent; message: Message }) => {
      if (isBridgeSession(agent.id) && this.#bars(agent) && originOf([message]) === 'desktop') takenOver.add(agent.id)
    })
    listen(ctx, 'agent/pre-step', ({ agent }: { agent: Agent }, next: () => Promise<unknown>) =>
      this.#bars(agent) ? Promise.resolve({ kind: 'reject' }) : next(),
    )
  }

  /** From now on, no agent or subagent takes a step in the conversation of anyone else. */
  admitOnly(owner: string | undefined, guests: string[]): void {
    this.#admitted = guests.map((guest) => sessionPrefix('guest', guest))
    if (owner) this.#admitted.push(sessionPrefix('owner', owner))
    for (const id of takenOver) if (this.#admits(id)) takenOver.delete(id)
  }

  /** Stops the turns and the background jobs of all who are barred. */
  stopBarred(): void {
    const agents = find(this.#ctx, 'agents')?.list() ?? []
    const barred = agents.filter((agent) => this.#bars(agent))
    haltAgents(this.#ctx, barred)
  }

  #admits(id: string): boolean {
    return this.#admitted?.some((prefix) => id.startsWith(prefix)) ?? true
  }

  #bars({ session }: Agent): boolean {
    const root = rootOf(this.#ctx, session)
    return isBridgeSession(root) && !this.#admits(root) && !takenOver.has(root)
  }
}
