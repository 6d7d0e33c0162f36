import type { Host } from '../dsh/host.ts'
import { isBridgeSession } from '../dsh/session-ids.ts'
import type { Journal } from '../journal/journal.ts'
import { newRecordId, type MessageRecord } from '../journal/records.ts'
import type { Access } from '../people/access.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Log } from '../store/log.ts'
import { excerpt } from '../text/format.ts'
import type { Conversation, UnaskedTurn } from '../dsh/types.ts'
import type { Background } from './background.ts'
import type { Ledger } from './ledger.ts'
import type { Queue } from './queue.ts'
import type { Recorder } from './recorder.ts'
import type { SessionStates } from './sessions.ts'

const EXCERPT_CHARACTERS = 60
/** If its turn fails, this is all of a reminder that reaches the phone. */
const REMINDER_CHARACTERS = 500

export interface FollowingSetup {
  journal: Journal
  ledger: Ledger
  sessions: SessionStates
  log: Log
  recorder: Recorder
  queue: Queue
  background: Background
  host: Pick<Host, 'live' | 'allLive'>
  access: Access
  conversations: Conversations
}

/** Decides which of the turns that no message began go to a phone, and gives each of those a record. */
export class Following {
  readonly #setup: FollowingSetup
  /** Desktop sessions in which the phone follows a task. That takes in later rounds and jobs, until someone types. */
  readonly #followed = new Set<string>()
  readonly #caughtUp = new Set<string>()
  /** Someone has typed at the desktop, which ends /away sooner than that can be stored. */
  #isBack = false

  constructor(setup: FollowingSetup) {
    this.#setup = setup
  }

  /** A turn has begun, or is under way, in this conversation. */
  consider(conversation: Conversation): void {
    const { access, conversations } = this.#setup
    const { owner } = access
    const turn = conversation.unaskedTurn
    if (!turn) return
    const isDesktopTurn = turn.origin === 'desktop'
    const sender = conversations.senderOf(conversation.id)
    const awaitedBy =
      sender ??
      (conversation.lastSpeaker === 'wechat' && conversations.isOwners(conversation.id) && conversations.lastOwner)
    if (!isDesktopTurn && awaitedBy) {
      // With nobody logged in the answer is held, as the same person may come back.
      if (access.roleOf(awaitedBy) ?? !owner) this.#record(awaitedBy, conversation, turn)
    } else if (owner && conversations.isOwners(conversation.id)) {
      const isAway = conversations.stateOf(owner).away === true && !this.#isBack
      if (isAway || this.#followed.has(conversation.id)) this.#record(owner, conversation, turn, true)
    }
  }

  /** The owner has written or bound a session: they follow what runs at the desktop in their conversation. */
  followCurrent(sender: string): void {
    const { conversations, host } = this.#setup
    const conversation = conversations.isOwner(sender) ? host.live(conversations.currentId(sender)) : undefined
    if (!conversation) return
    // What jobs and goals bring in the owner's own conversation goes to the phone anyway.
    if (!conversation.unaskedTurn && (isBridgeSession(conversation.id) || !conversation.backgroundWork()[0])) return
    this.#followed.add(conversation.id)
    this.consider(conversation)
  }

  /** Follows all of the owner's sessions, or again only their own conversation. */
  async setAway(owner: string, away: boolean): Promise<void> {
    const { conversations, host } = this.#setup
    this.#isBack = !away
    await conversations.update(owner, { away: away || undefined })
    if (away) for (const conversation of host.allLive()) this.consider(conversation)
    else this.unfollow(owner)
  }

  /** Stops following the desktop's turns, except those in one session, unless the owner is away. */
  unfollow(owner: string, except?: string): void {
    const { conversations, ledger, queue } = this.#setup
    for (const session of this.#followed) if (session !== except) this.#followed.delete(session)
    if (conversations.stateOf(owner).away) return
    const isFollowed = ({ arrival, attempt }: MessageRecord): unknown => arrival.watched && attempt?.session !== except
    for (const record of [...ledger.open.values()].filter(isFollowed)) queue.unfollow(record)
  }

  /** Someone has typed at the desktop, so the owner is there. */
  onTyped({ id }: Conversation): void {
    const { access, conversations, log } = this.#setup
    const { owner } = access
    this.#followed.delete(id)
    if (!owner || !conversations.stateOf(owner).away) return
    this.setAway(owner, false).catch((error: unknown) => log.error('away not ended', error))
  }

  /** Finds what the admitted people's agents did while no bridge was listening, and what a restart has ended. */
  catchUp(): void {
    const { access, background, conversations, host, log, sessions } = this.#setup
    if (access.owner) background.keepOnly(access.admitted())
    const awaited = new Map<string, string>()
    for (const { id, lastSpeaker } of host.allLive()) {
      const isDriven = lastSpeaker === 'wechat' && conversations.isOwners(id)
      awaited.set(id, conversations.senderOf(id) ?? (isDriven ? (access.owner ?? '') : ''))
    }
    for (const [session, { from }] of sessions.background) awaited.set(session, from)
    // On older hosts a reminder falls due only while its session is live.
    for (const sender of access.admitted())
      for (const id of conversations.stateOf(sender).reminding ?? []) awaited.set(id, sender)

    for (const [session, sender] of awaited) {
      if (!access.roleOf(sender) || this.#caughtUp.has(session)) continue
      this.#caughtUp.add(session)
      const lastTurn = sessions.lastTurn(session)
      background
        .review(sender, session, async (conversation) => {
          const missed = await conversation.agentTurnsAfter(lastTurn)
          const awaitedHere = conversations.senderOf(session) ?? conversation.lastSpeaker === 'wechat'
          for (const turn of awaitedHere ? missed : []) this.#record(sender, conversation, turn)
          return missed.length
        })
        .catch((error: unknown) => log.error('catching up failed', error, { session }))
    }
    for (const conversation of host.allLive())
      if (conversation.unaskedTurn?.origin === 'desktop') this.consider(conversation)
  }

  #record(from: string, conversation: Conversation, turn: UnaskedTurn, isWatched = false): void {
    const { number, origin, dueAt } = turn
    const { background, journal, ledger, queue, recorder } = this.#setup
    const { id: session, cwd } = conversation
    const isSame = ({ attempt }: MessageRecord): boolean => attempt?.session === session && attempt.turn === number
    const isReported = (record: MessageRecord): boolean =>
      isSame(record) && Date.parse(record.arrival.at) > performance.timeOrigin && !wasUnfollowed(record)
    if ([...ledger.open.values()].some(isSame) || ledger.recent.some(isReported)) return
    const id = newRecordId('turn')
    queue.noteDowntime()
    journal.atomically(() => {
      const arrival = { from, kind: 'turn', origin, dueAt, watched: isWatched || undefined, raw: null } as const
      const text = excerpt(turn.text, origin === 'reminder' ? REMINDER_CHARACTERS : EXCERPT_CHARACTERS)
      journal.append({ id, state: 'received', ...arrival, text })
      journal.append({ id, state: 'queued' })
      const records = [ledger.open.get(id)].filter((record) => record !== undefined)
      recorder.deliver(records, { session, cwd, attempt: 1, turn: number })
      recorder.run(records, number)
      if (!isWatched) background.note(from, conversation)
      queue.lane(from).supervise(records)
    })
  }
}

function wasUnfollowed({ outcome }: MessageRecord): boolean {
  return outcome?.state === 'stopped' && outcome.reason === 'unfollowed'
}
