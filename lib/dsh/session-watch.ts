import { EventEmitter } from 'node:events'
import type { TurnOrigin } from '../journal/message-entries.ts'
import type { TurnResult } from './types.ts'
import type { Agent, Message, SessionEvent } from './services.ts'
import { bringsImage } from './session-digest.ts'
import { isBridgeMessage } from './session-ids.ts'
import { TurnDigest, type EndReason } from './turn-digest.ts'
import { digestOf, originOf, turnsNewestFirst } from './turn-log.ts'
import { inboxIds } from './versions.ts'

/** Frozen, because DSH cannot log the turn's end if an aborted request has added a stack to the cause. */
export const CANCELLED_BY_USER = Object.freeze({ kind: 'user' })

/** The GUI does not freeze its cause, so a turn that is stopped there before the model answers has no end in the log. */
export const UNLOGGED_END: EndReason = { kind: 'aborted' }

/** What each agent was steered with. It outlasts a reload, as the log shows a message only a while after its claim. */
const steered = new WeakMap<Agent, Set<string>>()

/** A turn that is under way. */
export class LiveTurn {
  number = 0
  startedAt = Date.now()
  /** Known a moment after the turn's start, once it has claimed its first messages. */
  origin: TurnOrigin | 'wechat' | undefined
  openers: Message[] = []
  digest = new TurnDigest()
  /** The ids of the messages that the log shows in this turn. */
  readonly seen = new Set<string>()
  /** What it has taken from the inbox, which the model may not have seen yet. */
  readonly claimed: Message[] = []
  readonly ended = Promise.withResolvers<TurnResult>()
  /** Resolves when the session's next turn begins. */
  readonly succeeded = Promise.withResolvers<true>()
}

/** A message or command of ours that waits for the agent to take it. */
export interface Expectation {
  /** Gives whether the message that a turn has just claimed is the awaited one. */
  claims(message: Message, turn: LiveTurn): boolean
  discarded?(message: Message): void
  idle?(): void
  disposed(): void
}

interface WatchEvents {
  /** Anything has happened in the session or in a subagent of it. */
  life: []
  /** A turn has begun that no message from WeChat asked for. */
  unasked: []
  /** Someone has sent a message at the desktop. */
  typed: []
}

/** Follows the turns of one live agent. */
export class SessionWatch extends EventEmitter<WatchEvents> {
  readonly agent: Agent
  current: LiveTurn | undefined
  expectation: Expectation | undefined
  lastSpeaker: 'wechat' | 'desktop' | undefined
  permission: string | undefined
  hasImages = false
  isDisposed = false
  /** Subagents that the user has stopped. The news of their end must not set the agent to work again. */
  readonly stoppedSubagents = new Set<string>()
  /** The number of the turn that the bridge cancelled last. */
  cancelledTurn: number | undefined

  #wakesDesktopInput = false
  #isRequeueing = false
  #previous: LiveTurn | undefined

  constructor(agent: Agent) {
    super()
    this.setMaxListeners(0)
    this.agent = agent
    if (agent.status === 'running') this.current = this.#previous = new LiveTurn()
  }

  /** Takes in what happened before the watch began. */
  catchUp(log: readonly SessionEvent[]): void {
    const spoken = log.findLast(({ type, data }) => type === 'user/message' && (data as Message).source.kind === 'user')
    this.lastSpeaker ??= spoken && (isBridgeMessage((spoken.data as Message).id) ? 'wechat' : 'desktop')
    this.permission ??= presetIn(log.findLast(({ type }) => type === 'permission/preset'))
    this.hasImages ||= log.some(bringsImage)
    const logged = this.current?.number === 0 && turnsNewestFirst(log).next().value
    if (!logged || !this.current) return
    const { number, startedAt, openers, messages } = logged
    Object.assign(this.current, { number, startedAt, openers, origin: originOf(openers), digest: digestOf(logged) })
    for (const { id } of messages) this.current.seen.add(id)
  }

  /** The ids of the messages in the agent's inbox, or `undefined` if the agent is gone or going. */
  get pendingIds(): string[] | undefined {
    return this.isDisposed ? undefined : inboxIds(this.agent)
  }

  removePending(id: string): void {
    if (!this.pendingIds?.includes(id)) return
    this.agent.inbox.remove(id)
    steered.get(this.agent)?.delete(id)
  }

  /** Gives a message to the running turn, unless the agent has it already. */
  steer(message: Message): void {
    const ids = steered.get(this.agent) ?? new Set<string>()
    if (ids.has(message.id)) return
    steered.set(this.agent, ids.add(message.id))
    this.agent.steer(message)
  }

  cancel(turn: LiveTurn): void {
    if (this.current !== turn) return
    this.cancelledTurn = turn.number
    this.#wakesDesktopInput = true
    this.agent.cancel(CANCELLED_BY_USER, { keepInbox: true })
  }

  /** Makes an idle agent take up its inbox, which it does not do by itself after an error or a cancel. */
  wake(): void {
    const last = this.agent.inbox.nextTurn.at(-1)
    if (!last || this.agent.status !== 'idle' || this.isDisposed) return
    this.#isRequeueing = true
    try {
      this.agent.inbox.remove(last.id)
      this.agent.followup(last)
    } finally {
      this.#isRequeueing = false
    }
  }

  onEvent(event: SessionEvent): void {
    const { type, data } = event
    if (type === 'turn/start') {
      this.#end(UNLOGGED_END)
      this.#previous?.succeeded.resolve(true)
      this.current = this.#previous = Object.assign(new LiveTurn(), { number: (data as { turn: number }).turn })
    }
    this.current?.digest.add(event)
    this.hasImages ||= bringsImage(event)
    if (type === 'user/message') this.current?.seen.add((data as Message).id)
    else if (type === 'turn/end') this.#end((data as { reason: EndReason }).reason)
    else if (type === 'permission/preset') this.permission = presetIn(event)
    else if (type === 'command/run' && !this.expectation) this.lastSpeaker = 'desktop'
  }

  onInserted(message: Message): void {
    // The text of a /plan from WeChat is put in by DSH, under an id of DSH's.
    if (originOf([message]) === 'desktop' && !this.#isRequeueing && !this.expectation) this.emit('typed')
  }

  onClaim(message: Message): void {
    const turn = this.current
    if (!turn) return
    turn.claimed.push(message)
    if (this.expectation?.claims(message, turn)) turn.origin = this.lastSpeaker = 'wechat'
    // A turn claims several messages in one go, and ours may be the last of them.
    if (!turn.origin && turn.openers.push(message) === 1) queueMicrotask(() => this.#classify(turn))
  }

  onIdle(): void {
    this.#end(UNLOGGED_END)
  }

  /** Runs a moment after `onIdle`, outside DSH's own call, where the inbox may be changed. */
  afterIdle(): void {
    if (this.#wakesDesktopInput && this.agent.inbox.nextTurn.at(-1)?.source.kind === 'user') this.wake()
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
    turn.origin = originOf(turn.openers)
    if (turn.origin === 'desktop' || turn.origin === 'wechat') this.lastSpeaker = turn.origin
    if (turn.openers.every(({ source }) => this.stoppedSubagents.has(source.senderSessionId ?? ''))) this.cancel(turn)
    else if (turn.origin !== 'wechat') this.emit('unasked')
  }

  #end(reason: EndReason): void {
    const turn = this.current
    this.current = undefined
    turn?.ended.resolve(turn.digest.resultFor(reason))
  }
}

function presetIn(event: SessionEvent | undefined): string | undefined {
  return (event?.data as { preset?: string } | undefined)?.preset
}
