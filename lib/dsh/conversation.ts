import { isDeepStrictEqual } from 'node:util'
import type { Context } from '@deepseek-ai/cordis'
import pTimeout from 'p-timeout'
import type { BackgroundWork } from '../journal/turn-entries.ts'
import type { AgentInput, Conversation, Inspection, TurnHandle, TurnResult, UnaskedTurn } from './types.ts'
import type { Log } from '../store/log.ts'
import {
  activeGoal,
  backgroundWork,
  goalGoesOn,
  hasUnreadEnd,
  isGoalComplete,
  stopBackgroundWork,
  unfinishedGoal,
} from './background.ts'
import { contentOf } from './content.ts'
import { dueReminders } from './due-reminders.ts'
import { find, need, textOf, type ModelChoice, type SessionEvent } from './services.ts'
import { takesImages } from './models.ts'
import { hasReminders } from './reminders.ts'
import { isBridgeMessage } from './session-ids.ts'
import { readLog } from './session-log.ts'
import { UNLOGGED_END, type LiveTurn, type SessionWatch } from './session-watch.ts'
import { digestOf, findTurn, originOf, turnsNewestFirst, type LoggedTurn } from './turn-log.ts'
import { CommandRun, Delivery, RunningTurn, type TurnSetting } from './turns.ts'
import { lastModelOf } from './versions.ts'

/** How long a goal may take to begin its next round. */
const ROUND_GAP_MS = 1000

const NOTHING_SAID: TurnResult = { kind: 'answer', text: '', truncated: false, presented: [] }
const GOAL_UNREPORTED: TurnResult = { kind: 'error', error: { code: 'GOAL_UNREPORTED', message: '' } }

/** One live agent, as the rest of the bridge uses it. */
export class HostConversation implements Conversation {
  readonly id: string
  readonly cwd: string
  readonly watch: SessionWatch
  /** Resolves when what happened before the agent was watched is known. */
  readonly ready: Promise<void>
  /** The model that the bridge's turns use, if it has a say. */
  model: ModelChoice | undefined
  hasReminders = false

  readonly #ctx: Context
  readonly #log: Log
  readonly #setting: TurnSetting
  /** The latest model that was found to read pictures, so that not each message has to ask. */
  #seeingModel: ModelChoice | undefined

  constructor(ctx: Context, watch: SessionWatch, log: Log) {
    const { agent } = watch
    this.id = agent.id
    this.cwd = agent.session.header.cwd ?? process.cwd()
    this.watch = watch
    this.#ctx = ctx
    this.#log = log
    this.#setting = {
      ctx,
      watch,
      contentOf: (input) => contentOf(ctx, this.model ?? lastModelOf(agent.session) ?? agent.options, input),
      flush: () => this.flush(),
    }
    this.ready = this.#catchUp().catch((error: unknown) => log.error('session not read', error, { session: this.id }))
  }

  get agent(): object {
    return this.watch.agent
  }

  get permission(): string | undefined {
    return this.watch.permission
  }

  setPermission(name: string): void {
    need(this.#ctx, 'permissionPresets').set(this.watch.agent.session, name)
  }

  get lastSpeaker(): Conversation['lastSpeaker'] {
    return this.watch.lastSpeaker
  }

  get unaskedTurn(): UnaskedTurn | undefined {
    const { current } = this.watch
    return current?.origin && unasked(current, current.origin)
  }

  get goal(): string | undefined {
    return unfinishedGoal(this.#ctx, this.watch)?.objective
  }

  get isGoalSuspended(): boolean {
    const goal = activeGoal(this.#ctx, this.watch)
    return goal !== undefined && goal.activation !== 'armed'
  }

  get isIdle(): boolean {
    return !this.watch.current && !this.watch.expectation
  }

  get mayBeUnreadable(): boolean {
    return this.watch.hasImages && !isDeepStrictEqual(this.model, this.#seeingModel)
  }

  async takesImages(model = this.model): Promise<boolean | undefined> {
    if (model && isDeepStrictEqual(model, this.#seeingModel)) return true
    const canSee = await takesImages(this.#ctx, model ?? {})
    if (canSee) this.#seeingModel = model
    return canSee
  }

  /** A conversation with pictures keeps its last model rather than one that would fail each reminder and goal in it. */
  async usableModel(wanted: ModelChoice): Promise<ModelChoice> {
    const isBlind = this.watch.hasImages && (await this.takesImages(wanted)) === false
    const last = isBlind ? lastModelOf(this.watch.agent.session) : undefined
    return last ? { provider: last.provider, model: last.model } : wanted
  }

  commands(): { name: string; description: string }[] {
    return [...(find(this.#ctx, 'commands')?.list(this.watch.agent) ?? [])]
  }

  deliver(dshId: string, input: AgentInput): TurnHandle {
    return this.#flushedAtEnd(new Delivery(this.#setting, dshId, input))
  }

  runCommand(line: string): TurnHandle {
    return this.#flushedAtEnd(new CommandRun(this.#setting, line))
  }

  async inspect(dshId: string): Promise<Inspection> {
    await this.#openersLogged()
    const live = this.watch.current
    if (live?.seen.has(dshId)) return this.#attach(live, (result) => result)
    const logged = findTurn(await this.#readLog(), ({ messages }) => messages.some(({ id }) => id === dshId))
    if (!logged) return { kind: 'unseen' }
    const isSteered = !logged.openers.some(({ id }) => id === dshId)
    return { kind: 'ended', number: logged.number, result: resultOf(logged), isSteered }
  }

  async inspectTurn(number: number, time: number): Promise<Inspection> {
    const live = this.watch.current
    const log = await this.#readLog()
    const logged = findTurn(log, (turn) => turn.number <= number)
    // After a crash that lost a turn's start, the next turn gets its number.
    if (logged?.number !== number || logged.startedAt > time) return { kind: 'unseen' }
    // A round that began while its goal was being stopped: the user has been told.
    const report = (result: TurnResult, hasLaterRounds: boolean): TurnResult =>
      result.kind === 'cancelled' && this.watch.cancelledTurn === number
        ? NOTHING_SAID
        : toReport(result, hasLaterRounds)
    if (live?.number === number) {
      return this.#attach(live, async (result) => report(result, await this.#hasLaterRounds(live, result)))
    }
    const result = resultOf(logged)
    // The agent never read what began this turn, so it would carry on with the request before.
    if (result.kind === 'interrupted' && logged.openers.length === 0) return { kind: 'unseen' }
    const isRound = (turn: LoggedTurn): boolean => originOf(turn.openers) === 'goal'
    // A goal that is complete cannot be resumed, so the usual notice would give a step that fails.
    const isCutOff = result.kind === 'interrupted' && result.unknownCalls.length === 0
    if (isCutOff && isRound(logged) && isGoalComplete(this.#ctx, this.watch))
      return { kind: 'ended', number, result: GOAL_UNREPORTED }
    const next = isRound(logged) ? findTurn(log, (turn) => turn.number <= number || isRound(turn)) : undefined
    // A reload can fall between two rounds, before the log shows the second.
    const isDriven = this.watch.current?.origin === 'goal' || goalGoesOn(this.#ctx, this.watch)
    return { kind: 'ended', number, result: report(result, next !== undefined && (next.number > number || isDriven)) }
  }

  async agentTurnsAfter(number: number | undefined): Promise<UnaskedTurn[]> {
    await this.#openersLogged()
    const turns: UnaskedTurn[] = []
    for (const logged of turnsNewestFirst(await this.#readLog())) {
      if (number === undefined ? logged.startedAt < performance.timeOrigin : logged.number <= number) break
      const turn = logged.openers.length > 0 ? unasked(logged, originOf(logged.openers)) : undefined
      const isEarlyRound = turn?.origin === 'goal' && turns.at(-1)?.origin === 'goal'
      if (turn && turn.origin !== 'desktop' && !isEarlyRound) turns.push(turn)
    }
    return turns.reverse()
  }

  backgroundWork(): BackgroundWork[] {
    return backgroundWork(this.#ctx, this.watch)
  }

  hasUnreadEnd(work: BackgroundWork): boolean {
    return hasUnreadEnd(this.watch, work)
  }

  stopBackgroundWork(): void {
    stopBackgroundWork(this.#ctx, this.watch)
  }

  async flush(): Promise<void> {
    if (!this.watch.isDisposed) await find(this.#ctx, 'sessions')?.flush(this.watch.agent.session)
  }

  async countReminders(): Promise<void> {
    this.hasReminders = hasReminders(await this.#readLog())
  }

  async #catchUp(): Promise<void> {
    const log = await this.#readLog()
    this.watch.catchUp(log)
    this.hasReminders = hasReminders(log)
    // A crash keeps the inbox, and a message that was stopped since would run with the next one.
    for (const id of this.watch.pendingIds?.filter(isBridgeMessage) ?? []) this.watch.removePending(id)
  }

  /** A turn that has only just begun has claimed its first messages without having logged them yet. */
  async #openersLogged(): Promise<void> {
    const starting = this.watch.current
    if (starting?.seen.size === 0) await RunningTurn.until(this.watch, starting, () => starting.seen.size > 0)
  }

  #readLog(): Promise<readonly SessionEvent[]> {
    return readLog(this.#ctx, this.watch.agent)
  }

  #attach(live: LiveTurn, interpret: (result: TurnResult) => TurnResult | Promise<TurnResult>): Inspection {
    return { kind: 'running', turn: this.#flushedAtEnd(RunningTurn.of(this.#setting, live, interpret)) }
  }

  /** DSH does not flush at a turn's end, and a crash would make the agent forget an answer that the user has. */
  #flushedAtEnd(turn: TurnHandle): TurnHandle {
    turn.ended
      .then(() => this.flush())
      .catch((error: unknown) => this.#log.error('session not flushed', error, { session: this.id }))
    return turn
  }

  /** Waits out the gap between two rounds of a goal, since a pause in that gap makes this round the last. */
  async #hasLaterRounds(round: LiveTurn, result: TurnResult): Promise<boolean> {
    if (round.origin !== 'goal' || result.kind !== 'answer' || !goalGoesOn(this.#ctx, this.watch)) return false
    const hasNext = await pTimeout(round.succeeded.promise, { milliseconds: ROUND_GAP_MS, message: false })
    return hasNext ?? goalGoesOn(this.#ctx, this.watch)
  }
}

function unasked(turn: LoggedTurn | LiveTurn, origin: NonNullable<LiveTurn['origin']>): UnaskedTurn | undefined {
  if (origin === 'reminder') {
    const due = turn.openers.filter((opener) => originOf([opener]) === origin)
    return { number: turn.number, origin, ...dueReminders(due.map(({ content }) => textOf(content))) }
  }
  const typed = turn.openers.find(({ source }) => source.kind === 'user')
  return origin === 'wechat' ? undefined : { number: turn.number, origin, text: textOf(typed?.content ?? []) }
}

function resultOf(turn: LoggedTurn): TurnResult {
  const digest = digestOf(turn)
  return digest.result ?? digest.resultFor(UNLOGGED_END)
}

/** Of a goal only the last round is worth a message, and a turn that a plugin kept from starting is worth none. */
function toReport(result: TurnResult, hasLaterRounds: boolean): TurnResult {
  const isBlocked = result.kind === 'error' && result.error.code === 'BLOCKED'
  return isBlocked || (hasLaterRounds && result.kind === 'answer') ? NOTHING_SAID : result
}
