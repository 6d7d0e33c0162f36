import { Wakeup } from '../store/wakeup.ts'
import type { Conversation, Turn } from './agent.ts'
import { AgentWork } from './agent-work.ts'
import { nextTurn } from './merge.ts'
import { MessageWork } from './message-work.ts'
import type { Work, Workshop } from './work.ts'

/** One sender's worker. It takes that sender's messages strictly one turn at a time, and sleeps between them. */
export class Lane {
  readonly #workshop: Workshop
  readonly #sender: string
  readonly #wakeup = new Wakeup()
  readonly #agentWork = new Map<Work, Promise<boolean>>()
  readonly #stopped: Promise<void>
  #messageWork: Work | undefined

  constructor(workshop: Workshop, sender: string) {
    this.#workshop = workshop
    this.#sender = sender
    this.#stopped = this.#run().catch((error: unknown) => workshop.log.error('lane failed', error))
  }

  /** The work on the sender's messages, if there is any. */
  get messageWork(): Work | undefined {
    return this.#messageWork?.signal.aborted ? undefined : this.#messageWork
  }

  /** The turns that the agent began by itself and that still run. */
  get agentWork(): Work[] {
    return [...this.#agentWork.keys()].filter((work) => !work.signal.aborted)
  }

  wake(): void {
    this.#wakeup.notify()
  }

  /** Gives whether the turn was seen through. */
  adopt(conversation: Conversation, turn: Turn): Promise<boolean> {
    const work = new AgentWork(this.#workshop, this.#sender, conversation, turn)
    const done = work.run().then(() => {
      this.#agentWork.delete(work)
      this.wake()
      return work.hasEnded || !this.#workshop.closing.aborted
    })
    this.#agentWork.set(work, done)
    return done
  }

  /** Resolves once the lane has let go, after the workshop began to close. */
  async stopped(): Promise<void> {
    this.wake()
    await Promise.all([this.#stopped, ...this.#agentWork.values()])
  }

  async #run(): Promise<void> {
    const { closing, desk, ledger, limits } = this.#workshop
    // The rest of the batch that made this lane comes first: a /stop may be in it.
    await Promise.resolve()
    while (!closing.aborted) {
      const isCancelling = this.agentWork.length < this.#agentWork.size
      const isOpen = desk.admits(this.#sender) && !isCancelling
      const next = nextTurn(isOpen ? ledger.lane(this.#sender) : [], limits.mergeWindowMs, Date.now())
      if ('waitMs' in next) {
        await this.#wakeup.wait(next.waitMs)
      } else {
        this.#messageWork = new MessageWork(this.#workshop, next.records, () => this.#agentWork.size > 0)
        await this.#messageWork.run()
      }
    }
  }
}
