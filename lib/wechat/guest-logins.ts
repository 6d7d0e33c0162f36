import type { Credentials } from '../dsh/credentials.ts'
import { faultOf } from '../store/errors.ts'
import type { Log } from '../store/log.ts'
import { parseGuests, type GuestLogin } from './logins.ts'

/** The guests' logins, which share one entry of DSH's credential store. Callers take turns. */
export class GuestLogins {
  all: GuestLogin[] = []
  /** The store has refused the latest change. */
  isUnsaved = false

  readonly #credentials: Credentials
  readonly #log: Log

  constructor(credentials: Credentials, log: Log) {
    this.#credentials = credentials
    this.#log = log
  }

  of(user: string | undefined): GuestLogin | undefined {
    return this.all.find(({ userId }) => userId === user)
  }

  /** Never rejects: the owner must not be locked out by a fault in the guests' entry. */
  async load(): Promise<void> {
    if (this.isUnsaved) return
    const stored = await this.#credentials.read().catch(() => '')
    const parsed = stored === undefined ? { guests: [] } : parseGuests(stored)
    if (parsed) this.all = parsed.guests
    else this.#log.warn('stored logins of guests unusable', { advice: 'add them again' })
  }

  /** The scan has already ended this user's old login, so one that cannot be stored is used anyway. */
  async put(login: GuestLogin): Promise<void> {
    const earlier = this.of(login.userId)
    const next = earlier ? this.all.map((each) => (each === earlier ? login : each)) : [...this.all, login]
    await this.#save(next).catch((error: unknown) => this.#log.warn('login not stored', { code: faultOf(error).code }))
  }

  /** Takes effect even if it rejects, but then lasts only as long as this process. */
  async remove(users: (string | undefined)[]): Promise<void> {
    const kept = this.all.filter(({ userId }) => !users.includes(userId))
    if (kept.length < this.all.length) await this.#save(kept)
  }

  async #save(guests: GuestLogin[]): Promise<void> {
    try {
      await (guests.length > 0 ? this.#credentials.write(JSON.stringify({ guests })) : this.#credentials.remove())
      this.isUnsaved = false
    } catch (error) {
      this.isUnsaved = true
      throw error
    } finally {
      this.all = guests
    }
  }
}
