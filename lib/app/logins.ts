import type { Config } from '../config.ts'
import { sendersIn } from '../journal/erase.ts'
import { newClientId } from '../outbox/client-id.ts'
import type { Outbox } from '../outbox/outbox.ts'
import { Access } from '../people/access.ts'
import { decideFullToolsBy } from '../people/full-tools.ts'
import { Cursors } from '../store/cursors.ts'
import type { Log } from '../store/log.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Accounts } from '../wechat/accounts.ts'
import type { LinkEvents } from '../wechat/link.ts'
import { Links } from '../wechat/links.ts'
import { markOf } from '../wechat/logins.ts'

const FAREWELL_MS = 5000

interface InForce {
  current: Accounts['current']
  guests: Accounts['guests']
}

export interface LoginsSetup {
  folder: string
  config: Config
  log: Log
  accounts: InForce
}

/** The logins that one run of the bridge has put into force, and who is admitted through them. */
export class Logins {
  readonly access: Access
  readonly links: Links

  readonly #setup: LoginsSetup
  readonly #inForce: InForce

  /** Nobody is admitted until `follow`. A hand-over that has been agreed to is completed, up to the erasing. */
  static async open(setup: LoginsSetup): Promise<Logins> {
    const { folder, config, log } = setup
    const inForce: InForce = { current: undefined, guests: [] }
    const access = await Access.open(
      folder,
      config.allowFrom,
      () => inForce.current && (config.owner ?? inForce.current.userId),
      () => inForce.guests.map(({ userId }) => userId),
    )
    const logins = new Logins(setup, inForce, access, new Links(config, await Cursors.open(folder), log))
    if (logins.isHandOverDue) {
      const { current, guests } = setup.accounts
      const staying = [current?.userId, ...guests.map(({ userId }) => userId), ...config.allowFrom]
      const everyone = [...access.known(), ...(await sendersIn(folder))]
      await access.markForErasure(everyone.filter((id) => id === access.latestOwner || !staying.includes(id)))
      log.info('handed over', { user: current?.userId })
    }
    decideFullToolsBy(folder, access)
    return logins
  }

  private constructor(setup: LoginsSetup, inForce: InForce, access: Access, links: Links) {
    this.#setup = setup
    this.#inForce = inForce
    this.access = access
    this.links = links
  }

  /** The owner's login is that of a new owner, and the folder still holds what is the former one's. */
  get isHandOverDue(): boolean {
    const { accounts, config } = this.#setup
    const { takesOverFrom: former, userId } = accounts.current ?? {}
    const { latestOwner } = this.access
    return !config.owner && former !== undefined && former === markOf(latestOwner) && latestOwner !== userId
  }

  /** Takes effect at once. Without an owner the guests' bots are not polled, so their messages wait at WeChat. */
  async follow(events: LinkEvents): Promise<void> {
    const { accounts, config, log } = this.#setup
    const { access } = this
    this.#inForce.current = accounts.current
    const { owner } = access
    const guests = accounts.guests.filter(({ userId }) => owner && userId !== owner)
    this.#inForce.guests = guests
    const notes = Promise.all([
      owner && access.noteOwner(owner, config.owner !== undefined),
      access.dropFormerGrants(),
      ...guests.map(({ userId, name }) => access.noteName(userId, name)),
    ]).catch((error: unknown) => log.error('people not noted', error))
    await Promise.all([this.links.connect(accounts.current, guests, events), notes])
  }

  /** One last notice to each of these people, past the outbox: their logins end next. */
  async bidFarewell(people: string[], outbox: Outbox, { guest: words }: Wording): Promise<void> {
    const signal = AbortSignal.timeout(FAREWELL_MS)
    const sends = people.map(async (to) => {
      const text = to === this.access.owner ? words.handedOver : words.ownerChanged
      const envelope = { to, text, clientId: newClientId(), contextToken: outbox.contextToken(to) }
      const result = await this.links.of(to).carrier?.send(envelope, signal)
      this.#setup.log.info('last notice', { outcome: result?.outcome ?? 'logged-out' })
    })
    await Promise.all(sends)
  }
}
