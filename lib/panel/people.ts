/** The panel's requests about logins and people, and their part of the overview. */
import * as v from 'valibot'
import type { BridgeControl } from '../app/control.ts'
import { Refused } from '../app/refused.ts'
import type { LoginView } from '../protocol/login.ts'
import type { Log } from '../store/log.ts'
import type { LoginState } from '../wechat/accounts.ts'
import { Scan } from './scan.ts'

const text = v.pipe(v.string(), v.maxLength(400))

export const PeopleRequestSchema = v.variant('action', [
  v.object({ action: v.picklist(['login', 'cancel-login', 'logout']) }),
  v.object({ action: v.literal('digits'), digits: text }),
  v.object({ action: v.picklist(['trust', 'distrust']), user: text }),
])

export interface PeopleOverview {
  login: { state: LoginState; bot?: string; owner?: string; scan?: LoginView }
  /** Only while the bridge runs. */
  guests?: { trusted: string[]; refused: { id: string; at: string }[] }
}

export class PeoplePanel {
  readonly #control: BridgeControl
  readonly #scan: Scan

  constructor(control: BridgeControl, log: Log) {
    this.#control = control
    this.#scan = new Scan(control, log)
  }

  overview(): PeopleOverview {
    const { accounts, bridge, config } = this.#control
    const account = accounts.current
    return {
      login: {
        state: accounts.state,
        bot: account?.botId,
        owner: account && (config.owner ?? account.userId),
        scan: this.#scan.currentView(),
      },
      guests: bridge?.view.guests(),
    }
  }

  async perform(request: v.InferOutput<typeof PeopleRequestSchema>): Promise<unknown> {
    const control = this.#control
    switch (request.action) {
      case 'login':
        return this.#scan.begin()
      case 'digits':
        return this.#scan.submitDigits(request.digits)
      case 'cancel-login':
        return this.#scan.dismiss()
      case 'logout':
        if (control.phase === 'locked') throw new Refused('locked')
        this.#scan.dismiss()
        return control.accounts.logOut()
      case 'trust':
      case 'distrust':
        if (!control.bridge) throw new Refused('not-running')
        return control.bridge.people.setTypedGuest(request.user, request.action === 'trust')
    }
  }

  close(): void {
    this.#scan.dismiss()
  }
}
