// A WeChat on loopback: the bot API, the QR login and the CDN, with phones to write from and to look at.
// It shares no code with lib/protocol, and needs nothing but Node.
import { Cdn } from './cdn.ts'
import { authenticated } from './gate.ts'
import { Phone } from './phone.ts'
import { Scanner } from './scanner.ts'
import { Sends } from './sends.ts'
import { type Endpoint, type Interceptor, type RecordedRequest, Server } from './server.ts'
import type { BotSwitches, Switches } from './switches.ts'
import { getUpdates, repeat, type RepeatOptions } from './updates.ts'
import { type Bot, World } from './world.ts'

export { type Content, measure } from './content.ts'
export type { AttachmentOptions, Bubble, BubbleMatcher, MessageOptions, Phone, QuoteOptions } from './phone.ts'
export type { Call, Endpoint, Interceptor, RecordedRequest, Reply } from './server.ts'
export type { Switches } from './switches.ts'
export { type FakeAccount, OWNER } from './world.ts'

export type WeChat = Awaited<ReturnType<typeof startWeChat>>

export async function startWeChat(switches: Partial<Switches> = {}) {
  const world = new World(switches)
  const cdn = new Cdn(world)
  const scanner = new Scanner(world)
  const phones = new Map<string, Phone>()
  const phoneOf = (userId: string): Phone => {
    if (!phones.has(userId)) phones.set(userId, new Phone(world, cdn, userId))
    return phones.get(userId)!
  }
  const sendsByUser = new Map<string, Sends>()
  const sendsOf = ({ account: { userId } }: Bot): Sends => {
    if (!sendsByUser.has(userId)) sendsByUser.set(userId, new Sends(world.viewOf(userId), cdn, phoneOf))
    return sendsByUser.get(userId)!
  }
  const acknowledge = authenticated(world, () => ({ json: { ret: 0 } }))
  const server = new Server(world, {
    get_bot_qrcode: (call) => scanner.issueCode(call),
    get_qrcode_status: (call) => scanner.reportStatus(call),
    getupdates: authenticated(world, (bot, call) => getUpdates(world, bot, call)),
    sendmessage: authenticated(world, (bot, call) => sendsOf(bot).sendMessage(bot, call)),
    getconfig: authenticated(world, (bot, call) => sendsOf(bot).getConfig(call)),
    sendtyping: authenticated(world, (bot, call) => sendsOf(bot).sendTyping(call)),
    getuploadurl: authenticated(world, (_, call) => cdn.getUploadUrl(call)),
    notifystart: acknowledge,
    notifystop: acknowledge,
    download: (call) => cdn.download(call),
    upload: (call) => cdn.upload(call),
  })
  await server.listen()
  const requestsTo = (endpoint: Endpoint) => server.requests.filter((request) => request.endpoint === endpoint)

  return {
    baseUrl: world.baseUrl,
    cdnBaseUrl: cdn.baseUrl,
    switches: world.switches,
    scanner,

    /** The newest login. */
    get account() {
      return world.newestBot.account
    },
    /** The phone of whoever made the newest login. */
    get phone() {
      return phoneOf(world.newestBot.account.userId)
    },
    phoneOf,
    /** The live login of one person. Each person who has scanned, or was given a bot by `rebind`, has their own. */
    accountOf: (userId: string) => world.botOf(userId).account,
    /** Switches for one person's bot alone, which outlast a new scan. What is not set here follows `switches`. */
    switchesOf: (userId: string): BotSwitches => world.viewOf(userId).switches,
    repeat: (id: string, options?: RepeatOptions) => repeat(world, id, options),
    /** As if the user had scanned a code somewhere else: a new `account`, and -14 for their old token. */
    rebind: (userId = world.newestBot.account.userId) => world.bind(userId),

    requests: server.requests,
    requestsTo,
    /** The first call to `endpoint`, past or future, that matches. */
    waitForRequest: (endpoint: Endpoint, matches: (request: RecordedRequest, index: number) => unknown = () => true) =>
      world.expect(
        () => requestsTo(endpoint).find(matches),
        () => `none of the ${requestsTo(endpoint).length} calls to ${endpoint} matches ${matches}`,
      ),
    /** Returns the way to remove the interceptor. */
    intercept: (endpoint: Endpoint, handler: Interceptor) => server.intercept(endpoint, handler),

    now: () => world.now(),
    /** Moves the server's clock alone: the window, tickets, the Date header and `create_time_ms` follow it. */
    advanceClock: (ms: number) => void (world.clockOffsetMs += ms),

    /** Cuts every connection and refuses new ones. Phones can still write. */
    close: () => server.close(),
    /** Comes back after `close`, at the same address and with all its state. */
    reopen: () => server.listen(),
  }
}
