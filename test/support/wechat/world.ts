import { randomBytes } from 'node:crypto'
import { EventEmitter } from 'node:events'
import { PATIENCE_MS } from '../until.ts'
import { strictDefaults, type Switches } from './switches.ts'

export type Json = Record<string, any>

export const OWNER = 'o9cq80owner@im.wechat'

const COLLIDING_IDS_FROM = 7_500_000_000_000_000_000n

export interface FakeAccount {
  botId: string
  token: string
  userId: string
}

/** What one user's messages have earned a bot. */
export interface Chat {
  lastMessageAt: number
  sends: number
  newestToken: string
  sendsByToken: Map<string, number>
}

export interface Bot {
  account: FakeAccount
  alive: boolean
  /** Every message ever addressed to it. A cursor is a position in this list. */
  inbox: Json[]
  handedOut: number
  openPolls: number
  chats: Map<string, Chat>
}

export const randomText = (bytes: number): string => randomBytes(bytes).toString('base64')

/** Real time since the epoch, finer than `Date.now()` and untouched by `advanceClock`. */
export const realTime = (): number => performance.timeOrigin + performance.now()

/** The state that the parts of the fake share. */
export class World {
  readonly switches: Switches
  readonly bots: Bot[] = []
  baseUrl = ''
  clockOffsetMs = 0
  readonly #changes = new EventEmitter().setMaxListeners(0)
  readonly #views = new Map<string, World>()
  #lastId = 0n

  constructor(switches: Partial<Switches>) {
    // A poll that is already open must notice a switch too.
    this.switches = new Proxy(Object.assign(strictDefaults(), switches), {
      set: (target, key, value) => {
        Reflect.set(target, key, value)
        this.changed()
        return true
      },
    })
    this.bind(OWNER)
  }

  now(): number {
    return Date.now() + this.clockOffsetMs
  }

  /** Like the real ones: the time in the upper bits, and too large for a float. */
  mintId(): string {
    const id = BigInt(this.now()) << 22n
    this.#lastId = (id > this.#lastId ? id : this.#lastId) + 1n
    return String(this.#lastId)
  }

  /** The world as the bots of one person meet it: switches that are set here hold for them alone. */
  viewOf(userId: string): World {
    if (this.#views.has(userId)) return this.#views.get(userId)!
    const switches = new Proxy({} as Switches, {
      get: (own, key) => Reflect.get(key in own ? own : this.switches, key),
      set: (own, key, value) => {
        Reflect.set(own, key, value)
        this.changed()
        return true
      },
    })
    let lastId = COLLIDING_IDS_FROM
    const own = { switches, mintId: () => (switches.collidingIds ? String(++lastId) : this.mintId()) }
    const view = new Proxy(this, {
      get: (world, key) => {
        const value = Reflect.get(key in own ? own : world, key)
        return typeof value === 'function' ? value.bind(world) : value
      },
    })
    this.#views.set(userId, view)
    return view
  }

  /** The bot whose token a request carries. */
  botWith(authorization: string | undefined): Bot | undefined {
    return this.bots.find(({ account }) => authorization === `Bearer ${account.token}`)
  }

  get newestBot(): Bot {
    return this.bots.at(-1)!
  }

  /** Someone who has no bot of their own writes to the newest. */
  botOf(userId: string): Bot {
    return this.bots.find((bot) => bot.alive && bot.account.userId === userId) ?? this.newestBot
  }

  /** A user has one bot at a time, so this kills their earlier token. */
  bind(userId: string): FakeAccount {
    for (const bot of this.bots) if (bot.account.userId === userId) bot.alive = false
    const botId = `${randomBytes(6).toString('hex')}@im.bot`
    const account = { botId, token: `${botId}:${randomBytes(19).toString('hex')}`, userId }
    this.bots.push({ account, alive: true, inbox: [], handedOut: 0, openPolls: 0, chats: new Map() })
    this.changed()
    return account
  }

  changed(): void {
    this.#changes.emit('change')
  }

  /** The first truthy result of `look`, which runs now and after each change; `undefined` on timeout or abort. */
  until<Found>(look: () => Found, timeoutMs: number, signal?: AbortSignal): Promise<Found | undefined> {
    return new Promise((resolve, reject) => {
      const finish = (found?: Found) => {
        clearTimeout(timer)
        this.#changes.off('change', check)
        signal?.removeEventListener('abort', giveUp)
        resolve(found)
      }
      const giveUp = () => finish()
      const check = () => {
        try {
          const found = look()
          if (found) finish(found)
        } catch (error) {
          reject(error)
          finish()
        }
      }
      const timer = setTimeout(giveUp, timeoutMs)
      this.#changes.on('change', check)
      signal?.addEventListener('abort', giveUp)
      if (signal?.aborted) giveUp()
      else check()
    })
  }

  /** For a test's own waits: fails with what `explain` says. */
  async expect<Found>(look: () => Found, explain: () => string, timeoutMs = PATIENCE_MS): Promise<NonNullable<Found>> {
    const found = await this.until(look, timeoutMs)
    if (!found) throw new Error(`After ${timeoutMs} ms, ${explain()}`)
    return found
  }
}
