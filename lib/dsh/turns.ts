import type { Context } from '@deepseek-ai/cordis'
import type { AgentInput, ImageProblem, Step, Todo, TurnHandle, TurnResult } from './types.ts'
import type { Content } from './content.ts'
import { find, messageOf, need, type Message } from './services.ts'
import type { Expectation, LiveTurn, SessionWatch } from './session-watch.ts'
import { isAgentClosed } from './versions.ts'

/** A disposal empties the inbox too, a little before it is announced. */
const DISPOSAL_GRACE_MS = 1000

export interface TurnSetting {
  ctx: Context
  watch: SessionWatch
  contentOf(input: AgentInput): Promise<Content>
  flush(): Promise<void>
}

/** The bridge's handle on a turn of DSH's. */
export class RunningTurn implements TurnHandle {
  imageProblem: ImageProblem | undefined

  protected readonly setting: TurnSetting
  protected readonly claim = Promise.withResolvers<number | undefined>()
  protected readonly end = Promise.withResolvers<TurnResult>()
  protected live: LiveTurn | undefined

  readonly claimed = this.claim.promise
  readonly ended = this.end.promise
  /** The ids of the steered messages that have not been withdrawn. */
  readonly #steered = new Set<string>()

  constructor(setting: TurnSetting) {
    this.setting = setting
  }

  /** A turn that already runs. `interpret` gives the result to report for the one that it ends with. */
  static of(
    setting: TurnSetting,
    live: LiveTurn,
    interpret: (result: TurnResult) => TurnResult | Promise<TurnResult>,
  ): TurnHandle {
    const handle = new RunningTurn(setting)
    handle.live = live
    handle.claim.resolve(live.number)
    live.ended.promise.then(interpret).then(handle.end.resolve, (error: unknown) => handle.fail(error))
    return handle
  }

  /** Resolves when `isDone` holds, or the turn has ended. */
  static async until(watch: SessionWatch, turn: LiveTurn, isDone: () => boolean): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<unknown>()
    const check = (): unknown => isDone() && resolve(undefined)
    watch.on('life', check)
    check()
    await Promise.race([promise, turn.ended.promise])
    watch.off('life', check)
  }

  get step(): Step {
    const other = this.setting.watch.current
    return (
      this.live?.digest.step ?? { kind: 'waiting', behind: other && (other.origin === 'desktop' ? 'desktop' : 'agent') }
    )
  }

  get startedAt(): number | undefined {
    return this.live?.startedAt
  }

  get todo(): Todo | undefined {
    return this.live?.digest.todo
  }

  onLife(listener: () => void): () => void {
    this.setting.watch.on('life', listener)
    return () => this.setting.watch.off('life', listener)
  }

  async steer(dshId: string, input: AgentInput): Promise<boolean> {
    const { live, setting } = this
    const { watch } = setting
    this.#steered.add(dshId)
    try {
      const { blocks, imageProblem } = await setting.contentOf(input)
      // Steering an idle agent would begin a turn.
      if (!live || watch.current !== live || !this.#steered.has(dshId)) return false
      watch.steer(userMessage(dshId, blocks))
      await RunningTurn.until(watch, live, () => live.seen.has(dshId))
      // After an error or a cancel it would stay in the inbox, and ride along with some later message.
      watch.removePending(dshId)
      if (!live.seen.has(dshId)) return false
      this.imageProblem ??= imageProblem
      watch.lastSpeaker = 'wechat'
      await setting.flush()
      return true
    } catch {
      return false // The message then gets a turn of its own, which first asks the log whether the model saw it.
    }
  }

  cancel(): void {
    this.withdraw()
    if (!this.live) return this.end.resolve({ kind: 'cancelled' })
    const { ctx, watch } = this.setting
    if (this.live.origin !== 'goal' || watch.current === this.live) return watch.cancel(this.live)
    // The round is over already, and it is the goal that was meant.
    if (!watch.isDisposed) find(ctx, 'goals')?.disarm(watch.agent)
    if (watch.current?.origin === 'goal') watch.cancel(watch.current)
  }

  withdraw(): void {
    for (const id of this.#steered) this.setting.watch.removePending(id)
    this.#steered.clear()
  }

  protected fail(error: unknown): void {
    this.withdraw()
    this.end.resolve({ kind: 'error', error: { code: 'HOST_ERROR', message: messageOf(error) } })
  }
}

/** A message of ours, from the agent's inbox to the end of the turn that claims it. */
export class Delivery extends RunningTurn implements Expectation {
  readonly #dshId: string
  #discardTimer: NodeJS.Timeout | undefined

  constructor(setting: TurnSetting, dshId: string, input: AgentInput) {
    super(setting)
    this.#dshId = dshId
    // Before the handing-over, as an idle agent claims the message inside that very call.
    setting.watch.expectation = this
    setting
      .contentOf(input)
      .then((content) => this.#handOver(content))
      .catch((error: unknown) => (isAgentClosed(error) ? this.disposed() : this.fail(error)))
  }

  claims(message: Message, turn: LiveTurn): boolean {
    if (message.id !== this.#dshId) return false
    this.live = turn
    this.withdraw()
    this.claim.resolve(turn.number)
    void turn.ended.promise.then(this.end.resolve)
    return true
  }

  discarded({ id }: Message): void {
    if (id !== this.#dshId) return
    clearTimeout(this.#discardTimer)
    this.#discardTimer = setTimeout(() => {
      if (this.#isInInbox() === false) this.cancel()
    }, DISPOSAL_GRACE_MS)
  }

  idle(): void {
    if (this.#isInInbox()) this.setting.watch.wake()
  }

  disposed(): void {
    this.withdraw()
    this.end.resolve({ kind: 'interrupted', unknownCalls: [] })
  }

  override withdraw(): void {
    const { watch } = this.setting
    super.withdraw()
    clearTimeout(this.#discardTimer)
    if (watch.expectation !== this) return
    watch.expectation = undefined
    watch.removePending(this.#dshId)
  }

  #handOver({ blocks, imageProblem }: Content): void {
    const { watch } = this.setting
    if (watch.isDisposed) return this.disposed()
    if (watch.expectation !== this) return
    this.imageProblem = imageProblem
    watch.agent.followup(userMessage(this.#dshId, blocks))
  }

  #isInInbox(): boolean | undefined {
    return this.setting.watch.pendingIds?.includes(this.#dshId)
  }
}

/** One of DSH's commands, together with the turn that it starts, if it does. */
export class CommandRun extends RunningTurn implements Expectation {
  readonly #abort = new AbortController()
  readonly #line: string
  #hasBegun = false
  #onIdle: (() => void) | undefined

  constructor(setting: TurnSetting, line: string) {
    super(setting)
    this.#line = line
    this.#run().then(this.end.resolve, (error: unknown) => this.fail(error))
  }

  override get step(): Step {
    return this.#hasBegun && !this.live ? { kind: 'command', name: this.#line.replace(/\s.*/s, '') } : super.step
  }

  claims(message: Message, turn: LiveTurn): boolean {
    if (!this.#hasBegun || message.source.kind !== 'user' || turn.origin) return false
    this.live = turn
    return true
  }

  idle(): void {
    this.#onIdle?.()
  }

  disposed(): void {
    this.end.resolve({ kind: 'interrupted', unknownCalls: [] })
  }

  override cancel(): void {
    this.#abort.abort()
    if (this.live || !this.#hasBegun) super.cancel()
  }

  override withdraw(): void {
    super.withdraw()
    if (!this.#hasBegun) this.#abort.abort()
    if (this.setting.watch.expectation === this) this.setting.watch.expectation = undefined
  }

  async #run(): Promise<TurnResult> {
    const { ctx, watch } = this.setting
    watch.expectation = this
    // In another's turn, /compact is refused, and the text of /plan joins that turn or is left in the inbox.
    while (watch.agent.status === 'running') await new Promise<void>((resolve) => (this.#onIdle = resolve))
    this.#abort.signal.throwIfAborted()
    this.#hasBegun = true
    watch.lastSpeaker = 'wechat'
    this.claim.resolve(undefined)
    const outcome = await need(ctx, 'commands').execute(watch.agent, this.#line, [], this.#abort.signal)
    this.withdraw()
    if (this.live) return this.live.ended.promise
    const text = outcome?.result.text ?? ''
    if (outcome?.result.kind === 'success') return { kind: 'answer', text, truncated: false, presented: [] }
    return { kind: 'error', error: { code: 'COMMAND_REFUSED', message: text } }
  }
}

/** `user` is the only kind of source that every host's log accepts. */
function userMessage(id: string, content: Message['content']): Message {
  return { id, role: 'user', content, source: { kind: 'user' } }
}
