import type { Context } from '@deepseek-ai/cordis'
import type { Step, Turn, TurnResult } from '../queue/agent.ts'
import { find, isAgentClosed, messageOf, need, type Block, type Message } from './dsh.ts'
import type { Expectation, LiveTurn, SessionWatch } from './session-watch.ts'

/** A disposal empties the inbox too, a little before it is announced. */
const DISPOSAL_GRACE_MS = 1000

export interface TurnSetting {
  ctx: Context
  watch: SessionWatch
  waitsForPerson(): boolean
}

/** The queue's hold on a turn of DSH's. */
export class TurnHandle implements Turn {
  protected readonly setting: TurnSetting
  protected readonly claim = Promise.withResolvers<number | undefined>()
  protected readonly end = Promise.withResolvers<TurnResult>()
  protected live: LiveTurn | undefined

  readonly claimed = this.claim.promise
  readonly ended = this.end.promise

  constructor(setting: TurnSetting) {
    this.setting = setting
  }

  /** A turn that already runs. `interpret` gives the result to report for the one that it ends with. */
  static running(
    setting: TurnSetting,
    live: LiveTurn,
    number: number | undefined,
    interpret: (result: TurnResult) => TurnResult | Promise<TurnResult>,
  ): Turn {
    const handle = new TurnHandle(setting)
    handle.live = live
    handle.claim.resolve(number)
    live.ended.promise.then(interpret).then(handle.end.resolve, (error: unknown) => handle.fail(error))
    return handle
  }

  get step(): Step {
    const other = this.setting.watch.current
    return (
      this.live?.digest.step ?? { kind: 'waiting', behind: other && (other.origin === 'desktop' ? 'desktop' : 'agent') }
    )
  }

  get pulse(): number {
    return this.setting.watch.pulse
  }

  get waitsForPerson(): boolean {
    return this.setting.waitsForPerson()
  }

  cancel(): void {
    this.withdraw()
    if (!this.live) return this.end.resolve({ kind: 'cancelled' })
    const { ctx, watch } = this.setting
    if (!this.live.isGoalRound || watch.current === this.live) return watch.cancel(this.live)
    // The round is over already, and it is the goal that was meant.
    if (!watch.isDisposed) find(ctx, 'goals')?.disarm(watch.agent)
    if (watch.current?.isGoalRound) watch.cancel(watch.current)
  }

  withdraw(): void {
    // A running turn has nothing in the inbox.
  }

  protected fail(error: unknown): void {
    this.withdraw()
    this.end.resolve({ kind: 'error', error: { code: 'HOST_ERROR', message: messageOf(error) } })
  }
}

/** A message of ours, from the agent's inbox to the end of the turn that claims it. */
export class Delivery extends TurnHandle implements Expectation {
  readonly #dshId: string
  #discardTimer: NodeJS.Timeout | undefined

  constructor(setting: TurnSetting, dshId: string, content: Promise<Block[]>) {
    super(setting)
    this.#dshId = dshId
    // Before the handing-over, as an idle agent claims the message inside that very call.
    setting.watch.expectation = this
    content
      .then((blocks) => this.#handOver(blocks))
      .catch((error: unknown) => (isAgentClosed(error) ? this.disposed() : this.fail(error)))
  }

  claims(message: Message, turn: LiveTurn, number: number): boolean {
    if (message.id !== this.#dshId) return false
    this.live = turn
    this.withdraw()
    this.claim.resolve(number)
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
    if (this.#isInInbox()) this.setting.watch.rouse()
  }

  disposed(): void {
    this.withdraw()
    this.end.resolve({ kind: 'interrupted', unknownCalls: [] })
  }

  override withdraw(): void {
    const { watch } = this.setting
    clearTimeout(this.#discardTimer)
    if (watch.expectation !== this) return
    watch.expectation = undefined
    if (this.#isInInbox()) watch.agent.inbox.remove(this.#dshId)
  }

  #handOver(content: Block[]): void {
    const { watch } = this.setting
    if (watch.isDisposed) return this.disposed()
    if (watch.expectation !== this) return
    // `user` is the only kind of source that every host's log accepts.
    watch.agent.followup({ id: this.#dshId, role: 'user', content, source: { kind: 'user' } })
  }

  #isInInbox(): boolean | undefined {
    return this.setting.watch.pendingIds?.includes(this.#dshId)
  }
}

/** One of DSH's commands, together with the turn that it starts, if it does. */
export class CommandRun extends TurnHandle implements Expectation {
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
    if (!this.#hasBegun) this.#abort.abort()
    if (this.setting.watch.expectation === this) this.setting.watch.expectation = undefined
  }

  async #run(): Promise<TurnResult> {
    const { ctx, watch } = this.setting
    watch.expectation = this
    // In another's turn, /compact is refused, and the text of /plan joins that turn or is left in the inbox.
    while (watch.agent.status === 'running') await new Promise<void>((resolve) => (this.#onIdle = resolve))
    this.#abort.signal.throwIfAborted()
    this.#hasBegun = watch.isDrivenFromWeChat = true
    this.claim.resolve(undefined)
    const outcome = await need(ctx, 'commands').execute(watch.agent, this.#line, [], this.#abort.signal)
    this.withdraw()
    if (this.live) return this.live.ended.promise
    const text = outcome?.result.text ?? ''
    if (outcome?.result.kind === 'success') return { kind: 'answer', text, truncated: false, presented: [] }
    return { kind: 'error', error: { code: 'COMMAND_REFUSED', message: text } }
  }
}
