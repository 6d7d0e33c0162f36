import type { Cdn } from './cdn.ts'
import { INVALID } from './gate.ts'
import type { Phone, Shown } from './phone.ts'
import type { Call, Reply } from './server.ts'
import { HOUR_MS } from './switches.ts'
import { type Bot, type Json, randomText, realTime, type World } from './world.ts'

const REFUSED: Reply = { json: { ret: -2, errmsg: 'prepare failed' } }
const NO_USER: Reply = { json: { ret: -2, errmsg: 'ilink_user_id required' } }

/** What a bot sends to a phone: bubbles and the typing indicator. */
export class Sends {
  readonly #world: World
  readonly #cdn: Cdn
  readonly #phoneOf: (userId: string) => Phone
  readonly #idsByClientId = new Map<string, string>()
  readonly #refusedClientIds = new Set<string>()
  readonly #tickets = new Map<string, { userId: string; issuedAt: number }>()
  readonly #attemptTimes: number[] = []
  #penaltyEnd = 0

  constructor(world: World, cdn: Cdn, phoneOf: (userId: string) => Phone) {
    this.#world = world
    this.#cdn = cdn
    this.#phoneOf = phoneOf
  }

  sendMessage(bot: Bot, { body: { msg } }: Call): Reply {
    const { switches } = this.#world
    const addressed = msg?.to_user_id && msg.client_id && msg.message_type === 2 && msg.message_state === 2
    if (!addressed || msg.item_list?.length !== 1) return INVALID
    const [item] = msg.item_list
    if (item.type === 1 && !item.text_item?.text) return INVALID

    const earlierId = switches.dedupeClientIds && this.#idsByClientId.get(msg.client_id)
    if (earlierId) return this.#accept(earlierId)
    if (this.#isForbidden(msg) || !this.#spendQuota(bot, msg)) {
      this.#refusedClientIds.add(msg.client_id)
      return REFUSED
    }
    if (switches.silentBlock) return { json: { ret: 0 } }

    const messageId = this.#world.mintId()
    this.#idsByClientId.set(msg.client_id, messageId)
    const shown = this.#render(item)
    if (shown) this.#phoneOf(msg.to_user_id).show({ ...shown, messageId, clientId: msg.client_id, at: realTime() })
    return this.#accept(messageId)
  }

  getConfig({ body }: Call): Reply {
    if (!body.ilink_user_id) return NO_USER
    const ticket = randomText(24)
    this.#tickets.set(ticket, { userId: body.ilink_user_id, issuedAt: this.#world.now() })
    return { json: { ret: 0, typing_ticket: ticket } }
  }

  sendTyping({ body }: Call): Reply {
    if (!body.ilink_user_id) return NO_USER
    const ticket = this.#tickets.get(body.typing_ticket)
    if (!ticket || ticket.userId !== body.ilink_user_id || ![1, 2].includes(body.status)) return INVALID
    if (this.#world.now() - ticket.issuedAt > this.#world.switches.ticketLifeMs) return REFUSED
    this.#phoneOf(ticket.userId).typing = body.status === 1
    return { json: { ret: 0 } }
  }

  #isForbidden(msg: Json): boolean {
    const { refuseSends, maxChars, refusedIdStaysRefused, burstPenalty } = this.#world.switches
    return (
      (burstPenalty && this.#isPenalised()) ||
      refuseSends ||
      msg.item_list[0].text_item?.text.length > maxChars ||
      (refusedIdStaysRefused && this.#refusedClientIds.has(msg.client_id))
    )
  }

  #isPenalised(): boolean {
    const now = this.#world.now()
    const isBurst = now - (this.#attemptTimes.at(-2) ?? 0) < 1000
    this.#attemptTimes.push(now)
    if (isBurst || now < this.#penaltyEnd) this.#penaltyEnd = Math.max(now, this.#penaltyEnd) + HOUR_MS
    return now < this.#penaltyEnd
  }

  #spendQuota(bot: Bot, msg: Json): boolean {
    const { windowMs, tokenRequired, quota, quotaPer } = this.#world.switches
    const chat = bot.chats.get(msg.to_user_id)
    if (!chat || this.#world.now() - chat.lastMessageAt > windowMs) return false
    const isKnown = chat.sendsByToken.has(msg.context_token)
    if (tokenRequired && !isKnown) return false
    const token = isKnown ? msg.context_token : chat.newestToken
    const sendsWithToken = chat.sendsByToken.get(token) ?? 0
    if ((quotaPer === 'token' ? sendsWithToken : chat.sends) >= quota) return false
    chat.sends++
    chat.sendsByToken.set(token, sendsWithToken + 1)
    return true
  }

  /** Voice and tool progress are accepted and never shown. */
  #render(item: Json): Shown | undefined {
    if (item.type === 1) return { kind: 'text', text: item.text_item.text.slice(0, this.#world.switches.cutAt) }
    if (item.type === 2) return this.#cdn.open('image', item.image_item?.media, item.image_item?.mid_size)
    if (item.type === 5) return this.#cdn.open('video', item.video_item?.media, item.video_item?.video_size)
    const file = item.type === 4 ? this.#cdn.open('file', item.file_item?.media, item.file_item?.len) : undefined
    return file && { ...file, name: item.file_item.file_name }
  }

  #accept(messageId: string): Reply {
    return {
      id: { json: { message_id: messageId } },
      'id-and-ret': { json: { ret: 0, message_id: messageId } },
      'empty-object': { json: {} },
      'ret-only': { json: { ret: 0 } },
      'empty-body': { body: '' },
      drop: { drop: true },
    }[this.#world.switches.sendAnswer]
  }
}
