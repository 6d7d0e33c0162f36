import type { BridgeControl } from '../app/control.ts'
import type { GuestView } from '../app/view.ts'
import { startLogin, type Login, type LoginView } from '../protocol/login.ts'
import { HandOver } from '../store/hand-over.ts'
import { knock } from '../store/lock.ts'
import type { Log } from '../store/log.ts'
import type { Taken } from '../wechat/accounts.ts'
import type { ScannedLogin } from '../wechat/logins.ts'

export interface ScanView extends LoginView {
  /** The name of the guest whom the code is for. */
  guest?: string
  /** What came of a guest's code. */
  taken?: Taken
  /** The guest who has scanned it, who need not be the one it was for. */
  scanner?: { name: string; isNew: boolean }
}

interface Attempt extends Pick<ScanView, 'taken' | 'scanner'> {
  login: Login
  guest: string | undefined
  /** The id of the guest who had that name when the code was asked for. */
  renews: string | undefined
  /** The owner's token and whether it was dead, when the code was asked for. */
  before: { token: string | undefined; wasDead: boolean }
  isOver?: true
}

/** A QR login that the panel shows. It lives here, so that it goes on when the settings are closed after the scan. */
export class Scan {
  readonly #control: BridgeControl
  readonly #log: Log
  #attempt: Attempt | undefined

  constructor(control: BridgeControl, log: Log) {
    this.#control = control
    this.#log = log
  }

  /** What to show. While someone looks, a code that could not be fetched is asked for again. */
  currentView(): ScanView | undefined {
    if (this.#attempt && (this.#isNeedless(this.#attempt) || this.#isWithdrawn(this.#attempt))) this.dismiss()
    const { reason, trouble } = this.#attempt?.login.view ?? {}
    if (reason === 'network' && trouble !== 'UNSAFE_BASE_URL') this.begin(this.#attempt?.guest)
    const attempt = this.#attempt
    return attempt && { ...attempt.login.view, guest: attempt.guest, taken: attempt.taken, scanner: attempt.scanner }
  }

  /** Two open panels share one code. */
  begin(guest?: string): void {
    const open = this.#attempt
    if (open && !open.isOver && open.guest === guest && !this.#isWithdrawn(open)) return
    this.dismiss()
    const { accounts, config } = this.#control
    // "Already bound" keeps the stored login, which is only right for one that is known to work.
    const isWorking = accounts.state === 'stored' && this.#ownersState === 'connected'
    const token = accounts.current?.token
    const login = startLogin({ baseUrl: config.baseUrl, knownTokens: isWorking && token ? [token] : [] })
    const renews = this.#guests.find(({ name }) => name === guest)?.id
    this.#attempt = { login, guest, renews, before: { token, wasDead: this.#ownersState === 'logged-out' } }
    void this.#finish(this.#attempt)
  }

  submitDigits(digits: string): void {
    this.#attempt?.login.submitDigits(digits)
  }

  dismiss(): void {
    this.#attempt?.login.cancel()
    this.#attempt = undefined
  }

  get #ownersState(): string | undefined {
    return this.#control.bridge?.view.vitals().connection?.state
  }

  get #guests(): GuestView[] {
    return this.#control.bridge?.view.guests().trusted ?? []
  }

  #hasLogin(user: string | undefined): boolean {
    return this.#control.accounts.guests.some(({ userId }) => userId === user)
  }

  /** The guest whom the code is for has been removed since, and must not come back through it. */
  #isWithdrawn({ renews }: Attempt): boolean {
    return renews !== undefined && !this.#hasLogin(renews) && !this.#guests.some(({ id }) => id === renews)
  }

  /** Nobody has scanned the owner's code, and a login has come from elsewhere or the dead one works again. */
  #isNeedless({ login, guest, before, isOver }: Attempt): boolean {
    if (guest !== undefined || !(isOver ?? ['requesting', 'scan'].includes(login.view.step))) return false
    return (
      this.#control.accounts.current?.token !== before.token || (before.wasDead && this.#ownersState === 'connected')
    )
  }

  async #finish(attempt: Attempt): Promise<void> {
    const { guest, login } = attempt
    const result = await login.result
    if (result.outcome === 'failed') this.#log.warn('login failed', { reason: result.reason, code: result.code })
    if (result.outcome === 'confirmed' && !this.#isWithdrawn(attempt)) {
      const { userId } = result.account
      const isNew = !this.#hasLogin(userId)
      try {
        attempt.taken = await adopt(this.#control, { ...result.account, guest })
        const name = this.#guests.find(({ id }) => id === userId)?.name ?? guest
        if (attempt.taken === 'guest' && name !== undefined) attempt.scanner = { name, isNew }
      } catch (error) {
        this.#log.error('login not put into force', error)
      }
      if (guest === undefined && this.#attempt === attempt) this.#attempt = undefined
    }
    attempt.isOver = true
  }
}

/** Puts a new login into force, in whichever DSH runs the bridge. */
export async function adopt(control: BridgeControl, login: ScannedLogin): Promise<Taken> {
  const taken = await control.accounts.take(login)
  if (control.phase === 'locked' && (taken === 'owner' || taken === 'guest')) {
    // The other DSH takes it in as it would from the command line.
    await HandOver.of(control.folder, taken === 'guest' ? login.userId : undefined).leave(login)
    await knock(control.folder)
  } else if (control.phase === 'failed') {
    // A malformed login in the environment may have been all that was wrong.
    await control.start()
  }
  return taken
}
