import pLimit from 'p-limit'
import type { Credentials } from '../dsh/credentials.ts'
import { accountFromEnvironment, parseAccount, type Account } from '../protocol/account.ts'
import { faultOf } from '../store/errors.ts'
import type { HandOver } from '../store/hand-over.ts'
import type { Log } from '../store/log.ts'

/** Where the login in force came from. An `unsaved` one could not be put into the credential store. */
export type LoginState = 'none' | 'damaged' | 'stored' | 'environment' | 'unsaved'

export interface AccountsSetup {
  credentials: Credentials
  handOver: HandOver
  log: Log
  /** The `owner` setting. */
  configuredOwner?(): string | undefined
  /** Tells a running bridge that `current` has changed. */
  use(): Promise<void> | undefined
}

/** The current WeChat login, which is kept in DSH's credential store. */
export class Accounts {
  current: Account | undefined
  state: LoginState = 'none'

  readonly #setup: AccountsSetup
  /** The environment's login stands until someone logs in or out. */
  #fromEnvironment = process.env.DSH_WECHAT_QUEUE_TOKEN?.trim()
  readonly #oneAtATime = pLimit(1)

  constructor(setup: AccountsSetup) {
    this.#setup = setup
  }

  /** Finds the login to start with. Rejects if the environment's is malformed. */
  load(): Promise<void> {
    return this.#oneAtATime(async () => {
      if (this.#fromEnvironment) return this.#set(accountFromEnvironment(this.#fromEnvironment), 'environment')
      if (this.state === 'unsaved') return
      try {
        const stored = await this.#setup.credentials.read()
        if (stored === undefined) this.#set(undefined, 'none')
        else this.#set(parseAccount(stored), 'stored')
      } catch (error) {
        // The bridge starts without a login, and a new scan repairs it. The message might quote the store.
        this.#setup.log.warn('stored login unusable', { code: faultOf(error).code, advice: 'scan again' })
        this.#set(undefined, 'damaged')
      }
    })
  }

  /** Takes in a login that another process has left, if there is one. Only the holder of the lock may. Never rejects. */
  collect(moment: 'starting' | 'running'): Promise<void> {
    const { handOver, log } = this.#setup
    return this.#oneAtATime(async () => {
      const json = await handOver.read()
      if (json === undefined) return
      const account = await Promise.resolve(json)
        .then(parseAccount)
        .catch(() => log.warn('handed-over login unusable', { advice: 'log in again' }))
      if (!account) return handOver.remove()
      await this.#store(account)
      if (moment === 'running') await this.#activate()
    }).catch((error: unknown) => log.error('handed-over login not taken in', error))
  }

  replace(account: Account): Promise<void> {
    return this.#oneAtATime(async () => {
      await this.#setup.handOver.remove()
      await this.#store(account)
      await this.#activate()
    })
  }

  logOut(): Promise<void> {
    return this.#oneAtATime(async () => {
      await this.#setup.handOver.remove()
      await this.#setup.credentials.remove()
      this.#setup.log.info('logged out')
      this.#set(undefined, 'none')
      await this.#activate()
    })
  }

  /** The scan has already ended this user's old login, so one that cannot be stored is used anyway. */
  async #store(account: Account): Promise<void> {
    const { credentials, handOver, log } = this.#setup
    try {
      await credentials.write(JSON.stringify(account))
      await handOver.remove()
      log.info('logged in', { bot: account.botId, user: account.userId })
      this.#set(account, 'stored')
    } catch (error) {
      log.warn('login not stored', { code: faultOf(error).code })
      this.#set(account, 'unsaved')
    }
  }

  async #activate(): Promise<void> {
    this.#fromEnvironment = undefined
    await this.#setup.use()
  }

  #set(account: Account | undefined, state: LoginState): void {
    this.current = account
    this.state = state
  }
}
