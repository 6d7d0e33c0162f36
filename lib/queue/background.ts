import { isDeepStrictEqual } from 'node:util'
import type { Host } from '../dsh/host.ts'
import { isBridgeSession } from '../dsh/session-ids.ts'
import type { Journal } from '../journal/journal.ts'
import type { BackgroundWork } from '../journal/turn-entries.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Replies } from '../replies/replies.ts'
import { clock } from '../store/clock.ts'
import type { Log } from '../store/log.ts'
import type { Conversation } from '../dsh/types.ts'
import type { Ledger } from './ledger.ts'
import type { SessionStates } from './sessions.ts'

/** Long enough for the turn that a finished job wakes to get its record, and for a quitting DSH to unload the bridge. */
const SETTLE_MS = 1000

/** The agents that the journaled work belongs to. One for the process, as they and their work outlast a reload. */
const accounted = new WeakSet<object>()

export interface BackgroundSetup {
  journal: Journal
  ledger: Pick<Ledger, 'lane'>
  sessions: SessionStates
  log: Log
  host: Pick<Host, 'live' | 'allLive'>
  conversations: Conversations
  replies: Replies
}

/** Keeps account of the jobs, subagents and goals that people await, so that the end of one never goes unsaid. */
export class Background {
  readonly #setup: BackgroundSetup
  readonly #timers = new Map<string, object>()
  #isClosed = false

  constructor(setup: BackgroundSetup) {
    this.#setup = setup
  }

  /** What goes on for a sender right now. */
  of(sender: string): BackgroundWork[] {
    return this.#conversationsOf(sender).flatMap((conversation) => conversation.backgroundWork())
  }

  /** The sessions that may hold a goal of the sender's: where one runs, where one ran last, and the other live ones. */
  goalSessions(sender: string): string[] {
    const holders = this.goalHolders(sender)
    const running = holders.filter((each) => each.backgroundWork().some(({ kind }) => kind === 'goal'))
    const last = this.#setup.sessions.lastGoal(sender)
    return [...new Set([...running.map(({ id }) => id), ...(last ? [last] : []), ...holders.map(({ id }) => id)])]
  }

  /** The sender's live conversations that hold an unfinished goal. */
  goalHolders(sender: string): Conversation[] {
    return this.#conversationsOf(sender).filter(({ goal }) => goal)
  }

  /** Stops all of it, and gives what that was. */
  stop(sender: string): BackgroundWork[] {
    const work = this.of(sender)
    for (const conversation of this.#conversationsOf(sender)) {
      conversation.stopBackgroundWork()
      this.note(sender, conversation)
    }
    return work
  }

  /** Ends the work of everyone else than these people, and tells nobody. */
  keepOnly(admitted: string[]): void {
    const { host, sessions } = this.#setup
    for (const [session, { from }] of [...sessions.background]) {
      if (admitted.includes(from)) continue
      if (isBridgeSession(session)) host.live(session)?.stopBackgroundWork()
      this.#write(from, session, [])
    }
  }

  /** Journals what goes on in a conversation, if that has changed. Work stays open until the agent has read of its end. */
  note(from: string, conversation: Conversation): void {
    const { conversations } = this.#setup
    const { id } = conversation
    if (!this.#account(conversation)) return
    const isAwaited = conversations.senderOf(id) ?? conversation.lastSpeaker === 'wechat'
    const [going, unread] = [conversation.backgroundWork(), this.#unreadIn(conversation)]
    this.#write(from, id, isAwaited ? [...going, ...without(unread, going)] : [])
    if (unread.length > 0) this.#lookLater(id)
  }

  /** A session's work or reminders may have changed, or its agent may be gone. */
  changed(session: string): void {
    const { conversations, host, log } = this.#setup
    const conversation = host.live(session)
    if (conversation) {
      conversations.noteReminders(conversation).catch((error: unknown) => log.error('reminders not noted', error))
      this.#noteNewWork(conversation)
    }
    this.#lookLater(session)
  }

  /**
   * At a start: wakes a session, lets `catchUp` forward and count the turns that the bridge missed there, and tells
   * the sender of the work that ended without such a turn.
   */
  async review(
    sender: string,
    session: string,
    catchUp: (conversation: Conversation) => Promise<number>,
  ): Promise<void> {
    const { conversations, log } = this.#setup
    const before = this.#knownIn(session)
    const conversation = await conversations.reach(sender, { session }).catch((error: unknown) => {
      log.error('conversation not woken', error, { session })
    })
    const missedTurns = conversation && !this.#isClosed ? await catchUp(conversation) : 0
    if (this.#isClosed) return
    const now = conversation?.backgroundWork() ?? []
    const gone = without(before, now)
    const [goals, others] = [gone.filter(({ kind }) => kind === 'goal'), gone.filter(({ kind }) => kind !== 'goal')]
    const hasSurvived = conversation !== undefined && accounted.has(conversation.agent)
    const lost = [
      ...(!hasSurvived && others.length > missedTurns ? others : []),
      ...((conversation?.isGoalSuspended ?? true) ? goals : []),
    ]
    if (conversation) accounted.add(conversation.agent)
    if (before.length > 0) this.#report(sender, session, lost, now)
    if (conversation) await conversations.noteReminders(conversation)
  }

  close(): void {
    this.#isClosed = true
    for (const timer of this.#timers.values()) clock.clearTimeout(timer)
  }

  /** Takes the journaled work of a session to be this agent's, unless it is an earlier one's and awaits its review. */
  #account(conversation: Conversation): boolean {
    const { host, sessions } = this.#setup
    const { id, agent } = conversation
    if (host.live(id) !== conversation || (sessions.background.has(id) && !accounted.has(agent))) return false
    accounted.add(agent)
    return true
  }

  #knownIn(session: string): BackgroundWork[] {
    return this.#setup.sessions.background.get(session)?.work ?? []
  }

  #unreadIn(conversation: Conversation): BackgroundWork[] {
    return this.#knownIn(conversation.id).filter((work) => conversation.hasUnreadEnd(work))
  }

  /** A crash before the end of the turn is journaled would leave no trace of it, and an answer that promises a result. */
  #noteNewWork(conversation: Conversation): void {
    const { conversations } = this.#setup
    const { id, lastSpeaker } = conversation
    const from = conversations.senderOf(id) ?? (conversations.isOwners(id) ? conversations.lastOwner : undefined)
    if (this.#isClosed || !from || lastSpeaker !== 'wechat') return
    const known = this.#knownIn(id)
    const begun = without(conversation.backgroundWork(), known).filter(({ kind }) => kind !== 'goal')
    if (begun.length > 0 && this.#account(conversation)) this.#write(from, id, [...known, ...begun])
  }

  #lookLater(session: string): void {
    if (this.#isClosed || this.#timers.has(session) || !this.#setup.sessions.background.has(session)) return
    this.#timers.set(
      session,
      clock.setTimeout(() => this.#look(session), SETTLE_MS),
    )
  }

  #look(session: string): void {
    const { conversations, host, journal, ledger, replies, sessions } = this.#setup
    const [known, live] = [sessions.background.get(session), host.live(session)]
    this.#timers.delete(session)
    if (!known) return
    const { from, work } = known
    if (!live) return this.#report(from, session, work, [])
    // A waiting message is about to begin a turn here, in which the agent reads the news.
    const isNextInLine = ledger.lane(from).size > 0 && conversations.currentId(from) === session
    // DSH wakes no agent for news that came during a turn that was stopped or failed, nor after several wakings in a row.
    const unread = live.isIdle && !isNextInLine && accounted.has(live.agent) ? this.#unreadIn(live) : []
    if (unread.length > 0) {
      const notice = replies.unreportedWorkNotice(from, session, unread)
      journal.append({ type: 'background', from, session, work: without(work, unread), ...notice })
    }
    this.note(from, live)
  }

  #report(from: string, session: string, lost: BackgroundWork[], work: BackgroundWork[]): void {
    const { journal, replies } = this.#setup
    if (lost.length === 0) return this.#write(from, session, work)
    journal.append({ type: 'background', from, session, work, ...replies.lostWorkNotice(from, session, lost) })
  }

  #write(from: string, session: string, work: BackgroundWork[]): void {
    if (isDeepStrictEqual(this.#knownIn(session), work)) return
    this.#setup.journal.append({ type: 'background', from, session, work })
  }

  #conversationsOf(sender: string): Conversation[] {
    const { conversations, host, sessions } = this.#setup
    const current = conversations.currentId(sender)
    return host
      .allLive()
      .filter(
        ({ id }) =>
          id === current || conversations.senderOf(id) === sender || sessions.background.get(id)?.from === sender,
      )
  }
}

function without(all: BackgroundWork[], others: BackgroundWork[]): BackgroundWork[] {
  return all.filter(({ kind, id }) => !others.some((other) => other.kind === kind && other.id === id))
}
