import type { Conversation, Turn } from '../queue/agent.ts'
import type { Log } from '../store/log.ts'

export interface AgentTurn {
  sender: string
  conversation: Conversation
  turn: Turn
}

/** Gives whether it saw the turn through, or had to leave it to the next bridge. */
export type Follower = (agentTurn: AgentTurn) => Promise<boolean>

/** The turns that agents began by themselves. Each is kept until a bridge has seen it through. */
export class AgentTurns {
  readonly #unfinished = new Set<AgentTurn>()
  readonly #log: Log
  #follower: Follower | undefined

  constructor(log: Log) {
    this.#log = log
  }

  add(agentTurn: AgentTurn): void {
    this.#unfinished.add(agentTurn)
    this.#report(agentTurn)
  }

  /** A new follower first gets those that the last one left, or that began while there was none. */
  reportTo(follower: Follower | undefined): void {
    if (follower === this.#follower) return
    this.#follower = follower
    for (const agentTurn of this.#unfinished) this.#report(agentTurn)
  }

  #report(agentTurn: AgentTurn): void {
    this.#follower?.(agentTurn)
      .then((isDone) => isDone && this.#unfinished.delete(agentTurn))
      .catch((error: unknown) => this.#log.error('following an agent failed', error))
  }
}
