import pLimit from 'p-limit'
import type { Credentials } from '../dsh/credentials.ts'
import { accountFromEnvironment, type Account } from '../protocol/account.ts'
import { faultOf } from '../store/errors.ts'
import { HandOver } from '../store/hand-over.ts'
import type { Log } from '../store/log.ts'
import { GuestLogins } from './guest-logins.ts'
import { markOf, parseOwner, parseScanned, type GuestLogin, type OwnerLogin, type ScannedLogin } from './logins.ts'

/** Where the owner's login came from. An `unsaved` one could not be put into the credential store. */
export type LoginState = 'none' | 'damaged' | 'stored' | 'environment' | 'unsaved'

/** What a new login became. A guest's that does not say who scanned is of no use. */
export type Taken = 'owner' | 'guest' | 'undecided' | 'anonymous'

export interface AccountsSetup {
  folder: string
  credentials: Credentials
  guestCredentials: Credentials
  log: Log
  /** The `owner` setting. */
  configuredOwner(): string | undefined
  /** Whose data the folder holds, even after they have logged out. */
  latestOwner(): Promise<string | undefined>
  /** Tells a running bridge that the logins have changed. */
  use(): Promise<void> | undefined
}

/** The WeChat logins, which are kept in DSH's credential store. A person has one, and their new scan replaces it. */
export class Accounts {
  /** The owner's. */
  current: OwnerLogin | undefined
  state: LoginState = 'none'
  /** Someone else has scanned the owner's code. Their login is neither stored nor used until that is decided on. */
  undecided: Account | undefined

  readonly #setup: AccountsSetup
  readonly #guests: GuestLogins
  /** The environment's login stands until the owner logs in or out. */
  #fromEnvironment = process.env.DSH_WECHAT_QUEUE_TOKEN?.trim()
  readonly #oneAtATime = pLimit(1)

  constructor(setup: AccountsSetup) {
    this.#setup = setup
    this.#guests = new GuestLogins(setup.guestCredentials, setup.log)
  }

  get guests(): readonly GuestLogin[] {
    return this.#guests.all
  }

  get isAnyUnsaved(): boolean {
    return this.state === 'unsaved' || this.#guests.isUnsaved
  }

  /** Finds the logins to start with. Rejects if the environment's is malformed. */
  load(): Promise<void> {
    return this.#oneAtATime(async () => {
      await this.#guests.load()
      if (this.#fromEnvironment) return this.#set(accountFromEnvironment(this.#fromEnvironment), 'environment')
      if (this.state === 'unsaved') return
      const stored = await this.#setup.credentials.read().catch(() => '')
      const login = stored === undefined ? undefined : parseOwner(stored)
      this.#set(login, login ? 'stored' : stored === undefined ? 'none' : 'damaged')
      // The bridge starts without a login, and a new scan repairs it.
      if (this.state === 'damaged') this.#setup.log.warn('stored login unusable', { advice: 'scan again' })
    })
  }

  /** Takes in the logins that other processes have left. Only the holder of the lock may. Never rejects. */
  collect(moment: 'starting' | 'running'): Promise<void> {
    const { folder, log } = this.#setup
    return this.#oneAtATime(async () => {
      for (const handOver of await HandOver.waiting(folder)) {
        const json = await handOver.read()
        if (json === undefined) continue
        const login = parseScanned(json)
        if (!login) log.warn('handed-over login unusable', { advice: 'log in again' })
        const taken = login && (await this.#take(login))
        const isOnlyCopy = taken === 'guest' ? this.#guests.isUnsaved : taken === 'owner' && this.state === 'unsaved'
        if (!isOnlyCopy) await handOver.remove()
        if (taken && moment === 'running') await this.#activate(taken)
      }
    }).catch((error: unknown) => log.error('handed-over login not taken in', error))
  }

  /** Puts a new login into force, unless it would change the owner unasked. */
  take(login: ScannedLogin): Promise<Taken> {
    return this.#oneAtATime(async () => {
      const taken = await this.#take(login)
      // What still waits there is older.
      if (taken === 'owner') await HandOver.of(this.#setup.folder).remove()
      await HandOver.of(this.#setup.folder, login.userId ?? '').remove()
      await this.#activate(taken)
      return taken
    })
  }

  renameGuest(user: string, name: string): Promise<void> {
    return this.#oneAtATime(async () => {
      const login = this.#guests.of(user)
      if (login) await this.#guests.put({ ...login, name })
    })
  }

  removeGuest(user: string): Promise<void> {
    return this.#oneAtATime(async () => {
      await HandOver.of(this.#setup.folder, user).remove()
      if (this.undecided?.userId === user) this.undecided = undefined
      await this.#guests.remove([user]).finally(() => this.#setup.use())
    })
  }

  /** Unless their logins go too, the guests wait for the owner to come back. */
  logOut({ withGuests = false } = {}): Promise<void> {
    return this.#oneAtATime(async () => {
      const { credentials, folder, log } = this.#setup
      for (const handOver of withGuests ? await HandOver.waiting(folder) : [HandOver.of(folder)])
        await handOver.remove()
      await credentials.remove()
      log.info('logged out')
      this.#set(undefined, 'none')
      this.undecided = undefined
      await this.#guests.remove(withGuests ? this.#guestIds() : []).finally(() => this.#activate('owner'))
    })
  }

  async #take({ guest, handOver, ...account }: ScannedLogin): Promise<Taken> {
    const { userId } = account
    if (userId === this.undecided?.userId) this.undecided = undefined
    if (!userId && guest !== undefined) return 'anonymous'
    // Another DSH on the same home may have changed them.
    await this.#guests.load()
    const [configured, latest] = [this.#setup.configuredOwner(), await this.#setup.latestOwner()]
    const owner = configured ?? this.current?.userId ?? latest
    if (!userId || userId === owner || (!owner && guest === undefined)) {
      return this.#storeOwner({ ...account, takesOverFrom: this.current?.takesOverFrom })
    }
    if (handOver && !configured) {
      await this.#guests.remove(this.#guestIds())
      return this.#storeOwner({ ...account, takesOverFrom: markOf(latest) })
    }
    // Whichever code a guest has scanned, their old login is dead.
    const name = this.#guests.of(userId)?.name ?? guest
    if (name !== undefined) {
      await this.#guests.put({ ...account, userId, name })
      this.#setup.log.info('guest logged in', { bot: account.botId, user: userId })
    }
    if (guest !== undefined) return 'guest'
    this.#setup.log.warn('login of someone other than the owner', { user: userId, advice: 'decide in the panel' })
    this.undecided = account
    return 'undecided'
  }

  /** The scan has already ended this user's old login, so one that cannot be stored is used anyway. */
  async #storeOwner(login: OwnerLogin): Promise<'owner'> {
    const { credentials, log } = this.#setup
    try {
      await credentials.write(JSON.stringify(login))
      await this.#guests.remove([login.userId])
      log.info('logged in', { bot: login.botId, user: login.userId })
      this.#set(login, 'stored')
    } catch (error) {
      log.warn('login not stored', { code: faultOf(error).code })
      this.#set(login, 'unsaved')
    }
    return 'owner'
  }

  #guestIds(): string[] {
    return this.guests.map(({ userId }) => userId)
  }

  async #activate(changed: Taken): Promise<void> {
    if (changed === 'owner') this.#fromEnvironment = undefined
    await this.#setup.use()
  }

  #set(login: OwnerLogin | undefined, state: LoginState): void {
    this.current = login
    this.state = state
  }
}
