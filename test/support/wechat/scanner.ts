import { randomBytes } from 'node:crypto'
import { hasClientHeaders, INVALID } from './gate.ts'
import type { Call, Reply } from './server.ts'
import type { FakeAccount, Json, World } from './world.ts'

interface Code {
  key: string
  link: string
  /** Statuses that the client has yet to fetch. Each is made at that moment. */
  pending: (() => Json)[]
  /** Shown on the phone and not yet entered. */
  digits?: string
  wrongTries: number
  spent: boolean
}

const WRONG_TRIES_ALLOWED = 2
const LAST_STATUSES = ['expired', 'verify_code_blocked', 'binded_redirect', 'confirmed']

/**
 * The person at the QR code, and the server's side of the login. Each action waits for a live code, and resolves once
 * the client has fetched its status.
 */
export class Scanner {
  readonly #world: World
  readonly #codes: Code[] = []

  constructor(world: World) {
    this.#world = world
  }

  /** What the client should have drawn. */
  async link(): Promise<string> {
    return (await this.#liveCode()).link
  }

  /** With `digits`, the phone shows these, and `confirm` waits until they are entered. The third wrong try blocks. */
  async scan({ digits }: { digits?: string } = {}): Promise<void> {
    await this.#tell((code) => {
      code.digits = digits
      return { status: digits ? 'need_verifycode' : 'scaned' }
    })
  }

  /** Makes a new bot, which becomes `wechat.account`. The same user's earlier token dies. */
  async confirm({ as = this.#world.newestBot.account.userId }: { as?: string } = {}): Promise<FakeAccount> {
    await this.#tell(() => {
      const { botId, token } = this.#world.bind(as)
      const baseurl = this.#world.baseUrl
      return { status: 'confirmed', bot_token: token, ilink_bot_id: botId, ilink_user_id: as, baseurl }
    })
    return this.#world.botOf(as).account
  }

  expire(): Promise<void> {
    return this.answer({ status: 'expired' })
  }

  block(): Promise<void> {
    return this.answer({ status: 'verify_code_blocked' })
  }

  alreadyBound(): Promise<void> {
    return this.answer({ status: 'binded_redirect' })
  }

  /** To the fake itself, unless a host is given. */
  redirect(host = new URL(this.#world.baseUrl).host): Promise<void> {
    return this.answer({ status: 'scaned_but_redirect', redirect_host: host })
  }

  /** Any status, word for word. */
  answer(status: Json): Promise<void> {
    return this.#tell(() => status)
  }

  /** The route that hands out a code. */
  issueCode(call: Call): Reply {
    const tokens = call.body.local_token_list
    const wellFormed = call.query.bot_type === '3' && Array.isArray(tokens) && tokens.length <= 10
    if (!wellFormed || !hasClientHeaders(call)) return INVALID
    const key = randomBytes(16).toString('hex')
    const link = `https://liteapp.weixin.qq.com/q/fake?qrcode=${randomBytes(16).toString('hex')}&bot_type=3`
    this.#codes.push({ key, link, pending: [], wrongTries: 0, spent: false })
    return { json: { qrcode: key, qrcode_img_content: link, ret: 0 } }
  }

  /** The route that a client long-polls. */
  async reportStatus(call: Call): Promise<Reply> {
    if (!hasClientHeaders(call)) return INVALID
    const code = this.#codes.find(({ key }) => key === call.query.qrcode)
    if (!code || code.spent) return { json: { ret: 0, status: 'expired' } }
    if (!code.digits) await this.#world.until(() => code.pending.length, this.#world.switches.longPollMs, call.signal)
    if (call.signal.aborted) return { drop: true }
    const status = code.digits ? checkDigits(code, call.query.verify_code) : code.pending.shift()?.()
    code.spent = LAST_STATUSES.includes(status?.status)
    return { json: { ret: 0, status: 'wait', ...status } }
  }

  #liveCode(): Promise<Code> {
    const live = () => (this.#codes.at(-1)?.spent ? undefined : this.#codes.at(-1))
    return this.#world.expect(live, () => 'the client has no live QR code')
  }

  async #tell(makeStatus: (code: Code) => Json): Promise<void> {
    const code = await this.#liveCode()
    const entry = () => makeStatus(code)
    code.pending.push(entry)
    this.#world.changed()
    const explain = () => (code.digits ? 'the digits have not been entered' : 'the client has not polled its QR code')
    await this.#world.expect(() => !code.pending.includes(entry), explain)
  }
}

function checkDigits(code: Code, entered: string | undefined): Json {
  if (entered === code.digits) {
    code.digits = undefined
    return { status: 'scaned' }
  }
  if (entered) code.wrongTries++
  return { status: code.wrongTries > WRONG_TRIES_ALLOWED ? 'verify_code_blocked' : 'need_verifycode' }
}
