import type { Config } from '../config.ts'
import type { Account } from '../protocol/account.ts'
import type { Cursors } from '../store/cursors.ts'
import type { Log, LogFields } from '../store/log.ts'
import { Link, type LinkEvents } from './link.ts'
import type { GuestLogin } from './logins.ts'

/** A link for the owner and one for each guest who has a login. Each has its own connection, and fails alone. */
export class Links {
  readonly owners: Link

  readonly #byGuest = new Map<string, { link: Link; login: GuestLogin }>()
  readonly #linkFor: (guest: GuestLogin) => Link
  #ownersToken: string | undefined

  constructor(config: Config, cursors: Cursors, log: Log) {
    this.owners = new Link(config, cursors, log)
    this.#linkFor = ({ userId: user }) => {
      const logger = (level: 'info' | 'warn') => (event: string, fields?: LogFields) =>
        log[level](event, { ...fields, user })
      return new Link(config, cursors, { info: logger('info'), warn: logger('warn') })
    }
  }

  /** The link that reaches someone. A guest without a login can only have written to the owner's bot. */
  of(user: string): Link {
    return this.#byGuest.get(user)?.link ?? this.owners
  }

  /** Whether a bot may bring this sender's messages. A guest's speaks for that guest alone. */
  carries(bot: string, sender: string): boolean {
    return [...this.#byGuest.values()].every(({ login }) => login.botId !== bot || login.userId === sender)
  }

  /** Takes effect at once, and leaves alone the logins that stay. Resolves when the others' connections have closed. */
  async connect(owner: Account | undefined, guests: readonly GuestLogin[], events: LinkEvents): Promise<void> {
    const closing = this.#keepOnly(guests)
    if (owner?.token !== this.#ownersToken) {
      this.#ownersToken = owner?.token
      closing.push(owner ? this.owners.connect(owner, events) : this.owners.disconnect())
    }
    for (const login of guests.filter(({ userId }) => !this.#byGuest.has(userId))) {
      const link = this.#linkFor(login)
      this.#byGuest.set(login.userId, { link, login })
      closing.push(link.connect(login, events))
    }
    await Promise.all(closing)
  }

  async disconnect(): Promise<void> {
    this.#ownersToken = undefined
    await Promise.all([this.owners.disconnect(), ...this.#keepOnly([])])
  }

  #keepOnly(guests: readonly GuestLogin[]): Promise<void>[] {
    const ended = [...this.#byGuest.values()].filter(({ login }) => !guests.some(({ token }) => token === login.token))
    for (const { login } of ended) this.#byGuest.delete(login.userId)
    return ended.map(({ link }) => link.disconnect())
  }
}
