import type { Host } from '../dsh/host.ts'
import { sendersIn } from '../journal/erase.ts'
import type { Journal } from '../journal/journal.ts'
import { userIdIn, type Access } from '../people/access.ts'
import type { Conversations } from '../people/conversations.ts'
import { nameIn } from '../people/names.ts'
import type { Queue } from '../queue/queue.ts'
import type { Log } from '../store/log.ts'
import type { Accounts } from '../wechat/accounts.ts'
import { Refused } from './refused.ts'

export interface PeopleActionsSetup {
  access: Access
  accounts: Pick<Accounts, 'removeGuest' | 'renameGuest'>
  conversations: Conversations
  host: Pick<Host, 'guests' | 'retitleGroup'>
  journal: Journal
  log: Log
  queue: Queue
  /** More people may be admitted than before. */
  onChange(): void
}

/** Admitting, naming and removing people. */
export class PeopleActions {
  readonly #setup: PeopleActionsSetup

  constructor(setup: PeopleActionsSetup) {
    this.#setup = setup
  }

  /** Admits a guest or removes one with their login, at once. Gives whether that changed anything. */
  async setGuest(id: string, isTrusted: boolean): Promise<boolean> {
    if (!(await this.#setup.access.setTrust(id, isTrusted))) return false
    this.#setup.log.info(isTrusted ? 'guest trusted' : 'guest revoked', { guest: id })
    if (!isTrusted) await this.#setup.accounts.removeGuest(id)
    this.applyAccess()
    return true
  }

  /** The same for an id as it was typed into the panel. */
  async setTypedGuest(typed: string, isTrusted: boolean): Promise<void> {
    const { access } = this.#setup
    const cleaned = userIdIn(typed)
    if (!cleaned) throw new Refused('bad-user')
    const id = access.spellingOf(cleaned)
    this.#requireNotOwner(id)
    await this.setGuest(id, isTrusted)
  }

  async rename(id: string, typed: string): Promise<void> {
    const name = checkedName(typed)
    const { access, accounts, conversations, host } = this.#setup
    await accounts.renameGuest(this.#guest(id), name)
    await access.setName(id, name)
    await host.retitleGroup(conversations.optionsOf(id))
  }

  async setFullTools(id: string, isGiven: boolean): Promise<void> {
    await this.#setup.access.setFullTools(this.#guest(id), isGiven)
    this.#setup.log.info(isGiven ? 'full tools given' : 'full tools taken back', { guest: id })
  }

  /** Removes a guest, present or former. What is theirs is erased by the bridge's next start. */
  async eraseGuest(id: string): Promise<void> {
    const { access, journal } = this.#setup
    this.#requireNotOwner(id)
    const isKnown = access.roleOf(id) ?? [...access.known(), ...(await sendersIn(journal.folder))].includes(id)
    if (!isKnown) throw new Refused('not-guest')
    await this.setGuest(id, false)
    await this.#stopBarred()
    await access.markForErasure([id])
  }

  /** The same for the owner and everyone else, once they are logged out. */
  async eraseEveryone(): Promise<void> {
    const { access, journal } = this.#setup
    await this.dismissAll()
    await access.markForErasure([...access.known(), ...(await sendersIn(journal.folder))])
  }

  /** Ends everyone's messages, turns, subagents and jobs. */
  dismissAll(): Promise<void> {
    return this.#admitOnly(undefined, [])
  }

  /** Brings the agents, the queue and the outbox into line with who is admitted now. */
  applyAccess(): void {
    const { access } = this.#setup
    // With no owner, as after a logout, messages only wait: the same person may come back.
    if (access.owner) void this.#admitOnly(access.owner, access.guests())
    this.#setup.onChange()
  }

  #requireNotOwner(id: string): void {
    const { owner } = this.#setup.access
    if (!owner) throw new Refused('no-owner')
    if (id === owner) throw new Refused('is-owner')
  }

  #guest(id: string): string {
    if (this.#setup.access.roleOf(id) !== 'guest') throw new Refused('not-guest')
    return id
  }

  #admitOnly(owner: string | undefined, guests: string[]): Promise<void> {
    const { host, queue } = this.#setup
    for (const sender of queue.senders()) if (sender !== owner && !guests.includes(sender)) queue.dismiss(sender)
    host.guests.admitOnly(owner, guests)
    return this.#stopBarred()
  }

  /** The queue stops the turns that it follows, but not subagents, jobs, or a turn that ran on through a reload. */
  #stopBarred(): Promise<void> {
    const { host, journal, log } = this.#setup
    return journal
      .trySync()
      .then(() => host.guests.stopBarred())
      .catch((error: unknown) => log.error('agents of a removed person not stopped', error))
  }
}

export function checkedName(typed: string): string {
  const name = nameIn(typed)
  if (!name) throw new Refused('bad-name')
  return name
}
