import type { Host } from '../dsh/host.ts'
import type { Journal } from '../journal/journal.ts'
import { userIdIn, type Access } from '../people/access.ts'
import type { Conversations } from '../people/conversations.ts'
import type { Following } from '../queue/following.ts'
import type { Queue } from '../queue/queue.ts'
import type { Log } from '../store/log.ts'
import { Refused } from './refused.ts'

export interface PeopleActionsSetup {
  access: Access
  conversations: Conversations
  following: Following
  host: Pick<Host, 'guests'>
  journal: Journal
  log: Log
  queue: Queue
  /** More people may be admitted than before. */
  onChange(): void
}

/** Admitting and revoking people. */
export class PeopleActions {
  readonly #setup: PeopleActionsSetup

  constructor(setup: PeopleActionsSetup) {
    this.#setup = setup
  }

  /** Admits a guest or revokes one, at once. Gives whether that changed anything. */
  async setGuest(id: string, isTrusted: boolean): Promise<boolean> {
    if (!(await this.#setup.access.setTrust(id, isTrusted))) return false
    this.#setup.log.info(isTrusted ? 'guest trusted' : 'guest revoked', { guest: id })
    this.applyAccess()
    return true
  }

  /** The same for an id as it was typed into the panel. */
  async setTypedGuest(typed: string, isTrusted: boolean): Promise<void> {
    const { access } = this.#setup
    const cleaned = userIdIn(typed)
    if (!cleaned) throw new Refused('bad-user')
    const id = access.spellingOf(cleaned)
    if (!access.owner) throw new Refused('no-owner')
    if (id === access.owner) throw new Refused('is-owner')
    await this.setGuest(id, isTrusted)
  }

  /** Brings the agents, the queue and the outbox into line with who is admitted now. */
  applyAccess(): void {
    const admitted = this.#setup.access.admitted()
    // With no owner, as after a logout, messages only wait: the same person may come back.
    if (admitted.length > 0) this.#dismissOthers(admitted)
    this.#setup.onChange()
  }

  #dismissOthers(admitted: string[]): void {
    const { host, journal, log, queue } = this.#setup
    for (const sender of queue.senders()) if (!admitted.includes(sender)) queue.dismiss(sender)
    host.guests.admitOnly(admitted)
    // The queue stops the turns that it follows, but not subagents, jobs, or a turn that ran on through a reload.
    journal
      .trySync()
      .then(() => host.guests.stopBarred())
      .catch((error: unknown) => log.error('agents of a former guest not stopped', error))
  }
}
