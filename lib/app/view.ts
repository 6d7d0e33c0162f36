import type { Journal } from '../journal/journal.ts'
import type { Mailboxes } from '../outbox/mailboxes.ts'
import type { Outbox } from '../outbox/outbox.ts'
import type { Access } from '../people/access.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Health } from '../protocol/health.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { Queue } from '../queue/queue.ts'
import type { TurnView } from '../replies/naming.ts'
import { boardOf, type Board } from '../report/board.ts'
import type { Vitals } from '../report/health.ts'
import type { Links } from '../wechat/links.ts'

export interface ViewSetup {
  access: Access
  conversations: Conversations
  journal: Journal
  ledger: Ledger
  links: Links
  mailboxes: Mailboxes
  outbox: Outbox
  queue: Queue
}

export interface GuestView {
  id: string
  name: string
  /** That of their own login. A guest who was admitted by their id has none. */
  connection?: Health['state']
  hasFullTools: boolean
}

export interface GuestsView {
  trusted: GuestView[]
  /** Removed, but not erased. */
  former: Pick<GuestView, 'id' | 'name'>[]
  refused: Access['refused']
}

/** What can be known of a running bridge. Nothing here changes anything. */
export class View {
  /** Why the computer is not being kept awake, though `preventSleep` asks for it. */
  keepAwakeFault: string | undefined
  readonly startedAt = Date.now()
  readonly #setup: ViewSetup

  constructor(setup: ViewSetup) {
    this.#setup = setup
  }

  get owner(): string | undefined {
    return this.#setup.access.owner
  }

  vitals(): Omit<Vitals, 'login'> {
    const { access, journal, links, outbox } = this.#setup
    return {
      hasOwner: access.owner !== undefined,
      connection: links.owners.health,
      guestsCutOff: this.cutOff().length,
      diskFault: journal.fault?.code,
      keepAwakeFault: this.keepAwakeFault,
      journalGaps: journal.gaps.length,
      mailboxes: access.admitted().map((user) => outbox.status(user)),
    }
  }

  board(): Board {
    const { queue } = this.#setup
    return boardOf(
      this.#setup,
      queue.senders().flatMap((sender) => queue.lane(sender).waiting),
    )
  }

  /** Everyone's turns that are under way. */
  turns(): TurnView[] {
    const { queue } = this.#setup
    return queue.senders().flatMap((sender) => queue.lane(sender).turns)
  }

  /** The turn that runs in a session and is answered in WeChat, if there is one. */
  turnIn(session: string): TurnView | undefined {
    return this.turns().find(
      ({ records: [lead] }) => lead?.state === 'running' && lead.attempt?.session === session && !lead.arrival.watched,
    )
  }

  senders(): { id: string; name?: string; isOwner: boolean }[] {
    const { access } = this.#setup
    return access
      .admitted()
      .map((id) => ({ id, name: id === access.owner ? undefined : access.nameOf(id), isOwner: id === access.owner }))
  }

  /** The ids of the messages that can be run again. */
  retriable(): string[] {
    const { access, ledger } = this.#setup
    return access.admitted().flatMap((sender) => ledger.of(sender).unanswered.map(({ id }) => id))
  }

  guests(): GuestsView {
    const { access, links, mailboxes } = this.#setup
    const named = (id: string): Pick<GuestView, 'id' | 'name'> => ({ id, name: access.nameOf(id) })
    const trusted = access.guests().map((id) => ({
      ...named(id),
      connection: links.of(id) === links.owners ? undefined : links.of(id).health?.state,
      hasFullTools: access.withFullTools().includes(id),
    }))
    return {
      trusted,
      former: access.former(mailboxes.all().map(({ to }) => to)).map(named),
      refused: access.refused.toReversed(),
    }
  }

  /** The guests who need a new scan. */
  cutOff(): GuestView[] {
    return this.guests().trusted.filter(({ connection }) => connection === 'logged-out' || connection === 'conflict')
  }

  /** Whether the owner continues this desktop session from WeChat. */
  isBound(session: string): boolean {
    return this.#setup.conversations.isBound(session)
  }
}
