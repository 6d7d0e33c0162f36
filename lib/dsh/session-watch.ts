import type { TurnResult } from '../queue/agent.ts'
import type { Agent, Message, ModelChoice, SessionEvent } from './dsh.ts'
import { TurnDigest, type EndReason } from './turn-digest.ts'

/** Frozen, because DSH cannot log the turn's end if an aborted request has added a stack to the cause. */
export const CANCELLED_BY_USER = Object.freeze({ kind: 'user' })

/** The GUI does not freeze its cause, so a turn that is stopped there before the model answers has no end in the log. */
const UNLOGGED_END: EndReason = { kind: 'aborted' }

/** A turn that is under way. */
export class LiveTurn {
  /** Who is waiting for it: a message from WeChat, someone at the desktop, or nobody in particular. */
  origin: 'wechat' | 'desktop' | 'agent' | undefined
  /** The `source.kind` of each message that it has claimed. */
  readonly sources: string[] = []
  readonly digest = new TurnDigest()
  readonly ended = Promise.withResolvers<TurnResult>()
  /** Resolves when the log shows which messages the model sees, or the turn has ended. */
  readonly entered = Promise.withResolvers<undefined>()
  /** Resolves when the session's next turn begins. */
  readonly succeeded = Promise.withResolvers<true>()

  get isGoalRound(): boolean {
    return this.sources.includes('goal')
  }
}

/** Something of ours that waits for the agent to take it. */
export interface Expectation {
  /** Gives whether the message that a turn has just claimed is the awaited one. */
  claims(message: Message, turn: LiveTurn, number: number): boolean
  discarded?(message: Message): void
  idle?(): void
  disposed(): void
}

/** Follows the turns of one live agent that the bridge talks to. */
export class SessionWatch {
  readonly agent: Agent
  /** A conversation that the bridge made, as opposed to a desktop session that it was bound to. */
  readonly isOwn: boolean
  sender: string
  /** The model that the bridge's turns use, if it has a say. */
  model: ModelChoice | undefined
  /** Counts the signs of life in the session and its subagents. */
  pulse = 0
  current: LiveTurn | undefined
  expectation: Expectation | undefined
  /** The latest person to address the agent did so from WeChat. */
  isDrivenFromWeChat = false
  isDisposed = false

  readonly #onAgentTurn: (turn: LiveTurn) => void
  #wakesDesktopInput = false
  #previous: LiveTurn | undefined

  constructor(agent: Agent, sender: string, isOwn: boolean, onAgentTurn: (turn: LiveTurn) => void) {
    this.agent = agent
    this.sender = sender
    this.isOwn = isOwn
    this.#onAgentTurn = onAgentTurn
    // A turn that began before the watch counts as the desktop's, unless recovery finds our message in it.
    if (agent.status === 'running') this.current = Object.assign(new LiveTurn(), { origin: 'desktop' })
  }

  /** Whether the running turn's answer and prompts belong in WeChat. */
  get speaksToWeChat(): boolean {
    return this.current?.origin === 'wechat' || this.current?.origin === 'agent'
  }

  /** The ids of the messages in the agent's inbox, or `undefined` if the agent is gone or going. */
  get pendingIds(): string[] | undefined {
    if (this.isDisposed) return undefined
    try {
      const { nextTurn, nextStep } = this.agent.inbox
      return [...nextTurn, ...nextStep].map(({ id }) => id)
    } catch {
      // Newer hosts close the inbox of an agent that is being disposed, and announce the disposal later.
      return undefined
    }
  }

  cancel(turn: LiveTurn): void {
    if (this.current !== turn) return
    this.#wakesDesktopInput = true
    this.agent.cancel(CANCELLED_BY_USER, { keepInbox: true })
  }

  /** Makes an idle agent take up its inbox, which it does not do by itself after an error or a cancel. */
  rouse(): void {
    const last = this.agent.inbox.nextTurn.at(-1)
    if (!last || this.agent.status !== 'idle' || this.isDisposed) return
    this.agent.inbox.remove(last.id)
    this.agent.followup(last)
  }

  onEvent(event: SessionEvent): void {
    if (event.type === 'turn/start') {
      this.#end(UNLOGGED_END)
      this.#previous?.succeeded.resolve(true)
      this.current = this.#previous = new LiveTurn()
    }
    if (event.type === 'command/run' && !this.expectation) this.isDrivenFromWeChat = false
    this.current?.digest.add(event)
    if (event.type === 'user/message') this.current?.entered.resolve(undefined)
    if (event.type === 'turn/end') this.#end((event.data as { reason: EndReason }).reason)
  }

  onClaim(message: Message, number: number): void {
    const turn = this.current
    if (!turn) return
    if (this.expectation?.claims(message, turn, number)) {
      turn.origin = 'wechat'
      this.isDrivenFromWeChat = true
    }
    // A turn claims several messages in one go, and ours may be the last of them.
    if (turn.sources.push(message.source.kind) === 1) queueMicrotask(() => this.#classify(turn))
  }

  onIdle(): void {
    this.#end(UNLOGGED_END)
  }

  /** Runs a moment after `onIdle`, outside DSH's own call, where the inbox may be changed. */
  afterIdle(): void {
    if (this.#wakesDesktopInput && this.agent.inbox.nextTurn.at(-1)?.source.kind === 'user') this.rouse()
    this.#wakesDesktopInput = false
    this.expectation?.idle?.()
  }

  onDisposed(): void {
    this.isDisposed = true
    this.#end({ kind: 'aborted', reason: { kind: 'disposed' } })
    this.expectation?.disposed()
  }

  #classify(turn: LiveTurn): void {
    if (turn.origin) return
    if (turn.sources.includes('user')) this.isDrivenFromWeChat = false
    const isForWeChat = !turn.sources.includes('user') && (this.isOwn || this.isDrivenFromWeChat)
    turn.origin = isForWeChat ? 'agent' : 'desktop'
    if (isForWeChat) this.#onAgentTurn(turn)
  }

  #end(reason: EndReason): void {
    const turn = this.current
    this.current = undefined
    turn?.entered.resolve(undefined)
    turn?.ended.resolve(turn.digest.resultFor(reason))
  }
}
