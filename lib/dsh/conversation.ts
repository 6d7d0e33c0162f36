import { readFile, stat } from 'node:fs/promises'
import pTimeout from 'p-timeout'
import type { AgentInput, Conversation, Finding, Turn, TurnResult } from '../queue/agent.ts'
import type { Log } from '../store/log.ts'
import { find, need, type Block } from './dsh.ts'
import { takesImages } from './models.ts'
import { isBridgeMessage } from './session-ids.ts'
import { readLog } from './session-log.ts'
import type { LiveTurn } from './session-watch.ts'
import { turnOf } from './turn-digest.ts'
import { CommandRun, Delivery, TurnHandle, type TurnSetting } from './turns.ts'

const MOST_IMAGES = 20
/** Above what any host takes; a larger file is not even read. */
const LARGEST_IMAGE_BYTES = 20 * 1024 * 1024

/** How long a goal may take to begin its next round. */
const ROUND_GAP_MS = 1000

/** One live agent, as the queue uses it. */
export class HostConversation implements Conversation {
  readonly id: string
  readonly cwd: string
  readonly #setting: TurnSetting
  readonly #log: Log

  constructor(setting: TurnSetting, log: Log) {
    const { agent } = setting.watch
    this.id = agent.id
    this.cwd = agent.session.header.cwd ?? process.cwd()
    this.#setting = setting
    this.#log = log
    // A crash keeps the inbox, and a message that was stopped since would run with the next one.
    for (const id of setting.watch.pendingIds ?? []) {
      if (isBridgeMessage(id)) agent.inbox.remove(id)
    }
  }

  commands(): { name: string; description: string }[] {
    const { ctx, watch } = this.#setting
    return [...(find(ctx, 'commands')?.list(watch.agent) ?? [])]
  }

  deliver(dshId: string, input: AgentInput): Turn {
    return this.#flushedAtEnd(new Delivery(this.#setting, dshId, this.#content(input)))
  }

  runCommand(line: string): Turn {
    return this.#flushedAtEnd(new CommandRun(this.#setting, line))
  }

  /** The handle on a turn that the agent began by itself. */
  adopt(live: LiveTurn): Turn {
    const turn = TurnHandle.running(this.#setting, live, undefined, async (result) => {
      const isBlocked = result.kind === 'error' && result.error.code === 'BLOCKED'
      const isEarlyRound = result.kind === 'answer' && live.isGoalRound && (await this.#hasLaterRounds(live))
      return isBlocked || isEarlyRound ? { kind: 'answer', text: '', truncated: false, presented: [] } : result
    })
    return this.#flushedAtEnd(turn)
  }

  async inspect(dshId: string): Promise<Finding> {
    const { ctx, watch } = this.#setting
    const live = watch.current
    const events = await readLog(ctx, watch.agent)
    const found = turnOf(events, dshId)
    if (found?.result) return { kind: 'ended', number: found.number, result: found.result }
    if (found && live) {
      live.origin = 'wechat'
      live.digest.step = found.step
      watch.isDrivenFromWeChat = true
      const result = async (seen: TurnResult): Promise<TurnResult> =>
        turnOf(await readLog(ctx, watch.agent), dshId)?.result ?? seen
      return {
        kind: 'running',
        turn: this.#flushedAtEnd(TurnHandle.running(this.#setting, live, found.number, result)),
      }
    }
    if (found) throw new Error('the session has no end for this turn, and is not running it')
    // A turn that has only just begun may have claimed our message without having logged it yet.
    const isUndecided =
      events.findLast(({ type }) => type === 'turn/start' || type === 'user/message')?.type === 'turn/start'
    if (!live || !isUndecided) return { kind: 'unseen' }
    await live.entered.promise
    return this.inspect(dshId)
  }

  /** DSH does not flush at a turn's end, and a crash would make the agent forget an answer that the user has. */
  #flushedAtEnd(turn: Turn): Turn {
    const { ctx, watch } = this.#setting
    turn.ended
      .then(() => (watch.isDisposed ? undefined : find(ctx, 'sessions')?.flush(watch.agent.session)))
      .catch((error: unknown) => this.#log.error('session not flushed', error, { session: this.id }))
    return turn
  }

  /** Waits out the gap between two rounds, so that a stop finds the goal there, and a pause makes this round the last. */
  async #hasLaterRounds(round: LiveTurn): Promise<boolean> {
    if (!this.#goalGoesOn()) return false
    const hasNext = await pTimeout(round.succeeded.promise, { milliseconds: ROUND_GAP_MS, message: false })
    return hasNext ?? this.#goalGoesOn()
  }

  #goalGoesOn(): boolean {
    if (this.#setting.watch.isDisposed) return false
    const goal = find(this.#setting.ctx, 'goals')?.get(this.#setting.watch.agent)
    return (
      goal?.phase === 'active' && goal.activation === 'armed' && goal.roundsStarted < (goal.maxGoalRounds ?? Infinity)
    )
  }

  async #content({ text, images }: AgentInput): Promise<Block[]> {
    const { ctx, watch } = this.#setting
    const content: Block[] = [{ type: 'text', text }]
    const model = watch.model ?? watch.agent.session.requestHeader?.()?.config ?? watch.agent.options
    // One image block ruins a session for a model that takes none. The text names each file anyway.
    if (images.length === 0 || !(await takesImages(ctx, model))) return content
    for (const { path, mediaType, name } of images.slice(0, MOST_IMAGES)) {
      try {
        if ((await stat(path)).size > LARGEST_IMAGE_BYTES) continue
        const attachment = await need(ctx, 'attachments').saveImage({ data: await readFile(path), mediaType, name })
        content.push({ type: 'image', attachment })
      } catch (error) {
        this.#log.info('image passed as a file only', { code: (error as { code?: string }).code })
      }
    }
    return content
  }
}
