import type { Account } from '../protocol/account.ts'
import { startLogin, type Login, type LoginView } from '../protocol/login.ts'
import { HandOver } from '../store/hand-over.ts'
import { knock } from '../store/lock.ts'
import type { Log } from '../store/log.ts'
import type { BridgeControl } from '../app/control.ts'

/** The QR login that the panel shows. It lives here, so that it goes on when the settings are closed after the scan. */
export class Scan {
  readonly #control: BridgeControl
  readonly #log: Log
  #login: Login | undefined
  #isOver = true
  #tokenBefore: string | undefined

  constructor(control: BridgeControl, log: Log) {
    this.#control = control
    this.#log = log
  }

  /** What to show. A code that nobody has scanned is put away once a login has come from elsewhere. */
  currentView(): LoginView | undefined {
    const isUnused = this.#login?.view.step === 'scan' || this.#isOver
    if (isUnused && this.#control.accounts.current?.token !== this.#tokenBefore) this.dismiss()
    return this.#login?.view
  }

  /** Two open panels share one code. */
  begin(): void {
    if (!this.#isOver) return
    const { accounts, bridge, config } = this.#control
    // "Already bound" keeps the stored login, which is only right for one that is known to work.
    const isWorking = accounts.state === 'stored' && bridge?.view.vitals().connection?.state === 'connected'
    const token = accounts.current?.token
    const login = startLogin({ baseUrl: config.baseUrl, knownTokens: isWorking && token ? [token] : [] })
    this.#login = login
    this.#isOver = false
    this.#tokenBefore = token
    void this.#finish(login)
  }

  submitDigits(digits: string): void {
    this.#login?.submitDigits(digits)
  }

  dismiss(): void {
    this.#login?.cancel()
    this.#login = undefined
    this.#isOver = true
  }

  async #finish(login: Login): Promise<void> {
    const result = await login.result
    if (result.outcome === 'failed') this.#log.warn('login failed', { reason: result.reason, code: result.code })
    if (result.outcome === 'confirmed') {
      await this.#adopt(result.account).catch((error: unknown) => this.#log.error('login not put into force', error))
    }
    if (this.#login !== login) return
    this.#isOver = true
    if (result.outcome === 'confirmed') this.#login = undefined
  }

  async #adopt(account: Account): Promise<void> {
    const control = this.#control
    await control.accounts.replace(account)
    if (control.phase === 'locked') {
      // The DSH that runs the bridge takes it in as it would from the command line.
      await new HandOver(control.folder).leave(account)
      await knock(control.folder)
    } else if (control.phase === 'failed') {
      // A malformed login in the environment may have been all that was wrong.
      await control.start()
    }
  }
}
