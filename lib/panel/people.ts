/** The panel's requests about logins and people, and their part of the overview. */
import * as v from 'valibot'
import { runningBridge, type BridgeControl } from '../app/control.ts'
import { checkedName, type PeopleActions } from '../app/people-actions.ts'
import { Refused } from '../app/refused.ts'
import type { GuestsView } from '../app/view.ts'
import type { Log } from '../store/log.ts'
import type { LoginState } from '../wechat/accounts.ts'
import { adopt, Scan, type ScanView } from './scan.ts'

const text = v.pipe(v.string(), v.maxLength(400))
const flag = v.optional(v.boolean())

export const PeopleRequestSchema = v.variant('action', [
  v.object({ action: v.literal('login'), guest: v.optional(text) }),
  v.object({ action: v.literal('cancel-login'), ofGuest: flag }),
  v.object({ action: v.literal('digits'), digits: text, ofGuest: flag }),
  v.object({ action: v.literal('logout'), erase: flag }),
  v.object({ action: v.picklist(['hand-over', 'discard-login', 'trust', 'distrust', 'erase']), user: text }),
  v.object({ action: v.picklist(['keep-as-guest', 'rename']), user: text, name: text }),
  v.object({ action: v.literal('full-tools'), user: text, isGiven: v.boolean() }),
])

/** Someone other than the owner, who has scanned the owner's code. */
export interface Undecided {
  user: string
  /** Their name, if they are a guest already. */
  guest?: string
  /** Not while the `owner` setting names the owner. */
  canTakeOver: boolean
}

export interface PeopleOverview {
  login: { state: LoginState; bot?: string; owner?: string; scan?: ScanView; undecided?: Undecided }
  /** Only while the bridge runs. */
  guests?: GuestsView & { scan?: ScanView }
}

export class PeoplePanel {
  readonly #control: BridgeControl
  readonly #ownersScan: Scan
  readonly #guestsScan: Scan

  constructor(control: BridgeControl, log: Log) {
    this.#control = control
    this.#ownersScan = new Scan(control, log)
    this.#guestsScan = new Scan(control, log)
  }

  overview(): PeopleOverview {
    const { accounts, bridge, config } = this.#control
    const account = accounts.current
    const guests = bridge?.view.guests()
    const user = accounts.undecided?.userId
    const guest = guests?.trusted.find(({ id, connection }) => id === user && connection)?.name
    return {
      login: {
        state: accounts.state,
        bot: account?.botId,
        owner: account && (config.owner ?? account.userId),
        scan: this.#ownersScan.currentView(),
        undecided: user ? { user, guest, canTakeOver: !config.owner } : undefined,
      },
      guests: guests && { ...guests, scan: this.#guestsScan.currentView() },
    }
  }

  async perform(request: v.InferOutput<typeof PeopleRequestSchema>): Promise<unknown> {
    const control = this.#control
    const scan = 'ofGuest' in request && request.ofGuest ? this.#guestsScan : this.#ownersScan
    switch (request.action) {
      case 'login':
        if (request.guest === undefined) return scan.begin()
        if (!runningBridge(control).view.owner) throw new Refused('no-owner')
        return this.#guestsScan.begin(checkedName(request.guest))
      case 'digits':
        return scan.submitDigits(request.digits)
      case 'cancel-login':
        return scan.dismiss()
      case 'logout':
        return this.#logOut(request.erase)
      case 'keep-as-guest':
        return this.#decide(request.user, { guest: checkedName(request.name) })
      case 'hand-over':
        if (control.config.owner) throw new Refused('owner-is-set')
        this.#guestsScan.dismiss()
        return this.#decide(request.user, { handOver: true })
      case 'discard-login':
        return this.#decide(request.user)
      case 'trust':
      case 'distrust':
        return this.#people.setTypedGuest(request.user, request.action === 'trust')
      case 'erase':
        await this.#people.eraseGuest(request.user)
        return control.restart()
      case 'rename':
        return this.#people.rename(request.user, request.name)
      case 'full-tools':
        return this.#people.setFullTools(request.user, request.isGiven)
    }
  }

  close(): void {
    this.#ownersScan.dismiss()
    this.#guestsScan.dismiss()
  }

  get #people(): PeopleActions {
    return runningBridge(this.#control).people
  }

  /** The request names the person, so that it cannot hit someone who has scanned since the question was shown. */
  async #decide(user: string, choice?: { guest: string } | { handOver: true }): Promise<void> {
    const { accounts } = this.#control
    const account = accounts.undecided
    if (account?.userId !== user) throw new Refused('decided')
    accounts.undecided = undefined
    if (choice) await adopt(this.#control, { ...account, ...choice })
  }

  async #logOut(erase = false): Promise<void> {
    const control = this.#control
    if (control.phase === 'locked') throw new Refused('locked')
    const people = erase ? this.#people : undefined
    this.close()
    await control.accounts.logOut({ withGuests: erase })
    if (!people) return
    await people.eraseEveryone()
    await control.restart()
  }
}
