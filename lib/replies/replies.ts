import type { Config } from '../config.ts'
import type { Reply } from '../journal/entries.ts'
import type { Outcome } from '../journal/message-entries.ts'
import { materialsOf, writtenAt, type MessageRecord } from '../journal/records.ts'
import type { BackgroundWork } from '../journal/turn-entries.ts'
import { enclose, type Outbox } from '../outbox/outbox.ts'
import type { Answer, ImageProblem } from '../dsh/types.ts'
import { DAY_MS } from '../store/clock.ts'
import { excerpt, lines, literal } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import { translate } from '../text/wording/native.ts'
import { replyFor, type AnswerSetup } from './answers.ts'
import { describeProgress, nameInNotice, nameOfWork, type TurnView } from './naming.ts'
import { lateNote, noticeFor } from './notices.ts'

export type { TurnView }

/** An answer that comes sooner than this needs no typing indicator, and is spared its calls. */
const TYPING_DELAY_MS = 200
const MOST_LISTED = 10

export interface RepliesSetup extends AnswerSetup {
  config: Config
  outbox: Outbox
  isGuest(sender: string): boolean
  /** The session that the sender's messages go to at present. */
  currentId(sender: string): string
  /** Shows "typing" until the returned function is called. */
  typing(sender: string): (() => void) | undefined
}

export interface FinishedTurn {
  records: readonly [MessageRecord, ...MessageRecord[]]
  session?: string
  cwd: string
  title?: string
  imageProblem?: ImageProblem
}

/** All that the queue has to say about a turn. A `Reply` goes on the entry that it is about, so both are one write. */
export class Replies {
  readonly #setup: RepliesSetup

  constructor(setup: RepliesSetup) {
    this.#setup = setup
  }

  async answer({ records: [lead], session, cwd, title, imageProblem }: FinishedTurn, answer: Answer): Promise<Reply> {
    const { notice, native, answer: words } = this.#setup.wording
    const { from: to, kind, origin, watched } = lead.arrival
    if (!answer.text && kind === 'turn' && origin !== 'desktop') return {}
    const heading = title && notice.fromDesktop(literal(excerpt(title, 40)))
    const said = lead.attempt?.native ? translate(answer.text, native) : answer.text
    // When the user last wrote is not known here for a turn that no message began.
    const windowEnd = kind === 'turn' ? Date.now() : writtenAt(lead) + DAY_MS
    const notes = [
      origin === 'reminder' && lateNote(lead, this.#setup.wording),
      imageProblem && notice.unseenImages[imageProblem],
      !watched && (answer.scheduledUntil ?? 0) > windowEnd && notice.beyondWindow,
      session !== undefined && session !== this.#setup.currentId(to) && notice.quoteToReply,
    ].filter(Boolean)
    const text =
      heading || notes.length > 0 ? [heading, said || words.empty, ...notes].filter(Boolean).join('\n\n') : said
    const source = { to, message: lead.id, cwd, since: Date.parse(lead.attempt?.at ?? lead.since) }
    const { out } = await replyFor(this.#setup, source, { ...answer, text })
    return { out: out?.map((outgoing) => ({ ...outgoing, session })) }
  }

  notice(records: readonly MessageRecord[], outcome: Outcome): Reply {
    const { config, wording } = this.#setup
    const [lead] = records
    if (!lead || outcome.state === 'replied') return {}
    const text = noticeFor(records, outcome, config, wording, this.#setup.isGuest(lead.arrival.from))
    const session = lead.arrival.kind === 'turn' ? lead.attempt?.session : undefined
    const isElsewhere = session !== undefined && session !== this.#setup.currentId(lead.arrival.from)
    const hint = isElsewhere && outcome.state !== 'stopped' && wording.notice.quoteToReply
    return enclose({
      to: lead.arrival.from,
      kind: 'answer',
      message: lead.id,
      session,
      text: lines(text, lateNote(lead, wording), hint),
    })
  }

  /** One notice for all the requests that have waited too long. */
  staleNotice(requests: (readonly MessageRecord[])[]): Reply {
    const { wording } = this.#setup
    const leads = requests.flatMap((records) => records.slice(0, 1))
    const items = requests
      .slice(0, MOST_LISTED)
      .map((records) => wording.notice.aged(nameInNotice(records, wording), ageOf(records)))
    const retriable = leads.filter(({ arrival }) => !['turn', 'command', 'control'].includes(arrival.kind)).length
    const hasTurn = leads.some(({ arrival }) => arrival.kind === 'turn')
    const text = wording.notice.stale(items, requests.length - items.length, retriable, hasTurn)
    return enclose({ to: leads[0]?.arrival.from ?? '', kind: 'answer', message: leads[0]?.id, text })
  }

  lostWorkNotice(to: string, session: string, lost: BackgroundWork[]): Reply {
    const { wording } = this.#setup
    const items = lost.slice(0, MOST_LISTED).map((work) => nameOfWork(work, wording))
    const hasGoal = lost.some(({ kind }) => kind === 'goal')
    const text = wording.notice.lostWork(items, hasGoal, session !== this.#setup.currentId(to))
    return enclose({ to, kind: 'answer', session, text })
  }

  unreportedWorkNotice(to: string, session: string, ended: BackgroundWork[]): Reply {
    const { wording } = this.#setup
    const items = ended.slice(0, MOST_LISTED).map((work) => nameOfWork(work, wording))
    const text = wording.notice.unreportedWork(items, session !== this.#setup.currentId(to))
    return enclose({ to, kind: 'answer', session, text })
  }

  tell(to: string, textOf: (wording: Wording) => string): void {
    this.#setup.outbox.post({ to, kind: 'answer', text: textOf(this.#setup.wording) })
  }

  /** Gives the function that ends it. */
  showTyping(sender: string): () => void {
    let stop: (() => void) | undefined
    const timer = setTimeout(() => (stop = this.#setup.typing(sender)), TYPING_DELAY_MS)
    return () => {
      clearTimeout(timer)
      stop?.()
    }
  }

  showProgress(turn: TurnView): void {
    const { notice, step } = this.#setup.wording
    this.#showWhile(turn, notice.progress(Date.now() - turn.startedAt, describeProgress(turn, step)))
  }

  showDesktopBusy(turn: TurnView): void {
    this.#showWhile(turn, this.#setup.wording.notice.desktopBusy)
  }

  #showWhile({ sender, signal }: TurnView, text: string): void {
    this.#setup.outbox.postPassing({ to: sender, kind: 'progress', text }, signal)
  }
}

/** How long ago a request was first written. */
export function ageOf(records: readonly MessageRecord[]): number {
  const [first] = records
  return first ? Date.now() - (Date.parse(materialsOf(first)[0]?.writtenAt ?? '') || writtenAt(first)) : 0
}
