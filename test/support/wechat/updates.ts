import { isLoggedIn, SESSION_TIMEOUT } from './gate.ts'
import type { Call, Reply } from './server.ts'
import { type Bot, type Json, randomText, type World } from './world.ts'

export interface RepeatOptions {
  /** The `message_id` of the copy. */
  id?: 'same' | 'new' | 'none'
  /** Gives the copy a context token of its own. */
  newToken?: boolean
  /** Stamps the copy with the present time, and gives its items new ids. */
  newStamp?: boolean
  /** Whose message it is, where ids collide. */
  from?: string
}

const cursorAt = (bot: Bot, position: number) => btoa(`${bot.account.botId} ${position}`)

export async function getUpdates(world: World, bot: Bot, call: Call): Promise<Reply> {
  const { switches } = world.viewOf(bot.account.userId)
  const cursor: string = call.body.get_updates_buf ?? ''
  const [botId, position = 0] = Buffer.from(cursor, 'base64').toString().split(' ')
  if (cursor && botId !== bot.account.botId) return { json: { ret: -1, errmsg: 'cursor of another bot' } }
  if (switches.secondPoller === 'forbid' && bot.openPolls > 0) return { status: 403 }

  const answer = (msgs: Json[], next: number): Reply => ({
    json: { msgs, sync_buf: 'CAAY', get_updates_buf: cursorAt(bot, next), longpolling_timeout_ms: switches.longPollMs },
  })
  if (!cursor && switches.emptyCursor === 'skip') return answer([], bot.inbox.length)

  const start = () => {
    const onlyOnce = switches.consumeOnDelivery || switches.secondPoller === 'steal'
    return Math.max(Number(position), onlyOnce ? bot.handedOut : 0)
  }
  const deadline = performance.now() + Math.min(switches.longPollMs, switches.gatewayTimeoutMs)
  const hasNews = () => !isLoggedIn(world, bot) || bot.inbox.length > start()
  bot.openPolls++
  // Looks again after waking, as another poller may have taken the messages.
  while (!hasNews() && (await world.until(hasNews, deadline - performance.now(), call.signal)));
  bot.openPolls--

  if (call.signal.aborted) return { drop: true }
  if (!isLoggedIn(world, bot)) return SESSION_TIMEOUT
  const msgs = bot.inbox.slice(start())
  if (msgs.length === 0 && switches.gatewayTimeoutMs < switches.longPollMs) return { status: 524 }
  bot.handedOut = bot.inbox.length
  return answer(msgs, bot.inbox.length)
}

/** Takes a message from a phone. It opens the window and resets the quota. */
export function post(world: World, userId: string, fields: Json): string {
  const bot = world.botOf(userId)
  const view = world.viewOf(bot.account.userId)
  const id = view.mintId()
  const message: Json = {
    seq: bot.inbox.length + 1,
    message_id: id,
    from_user_id: userId,
    to_user_id: bot.account.botId,
    client_id: `mmassistant_${id}`,
    create_time_ms: world.now(),
    update_time_ms: world.now(),
    delete_time_ms: 0,
    session_id: '',
    group_id: '',
    message_type: 1,
    message_state: 2,
    item_list: [],
    context_token: randomText(102),
    ...fields,
  }
  if (message.message_type === 1) {
    const sendsByToken = (bot.chats.get(userId)?.sendsByToken ?? new Map()).set(message.context_token, 0)
    bot.chats.set(userId, { lastMessageAt: world.now(), sends: 0, newestToken: message.context_token, sendsByToken })
  }
  bot.inbox.push(message)
  if (view.switches.repeat) appendCopy(world, bot, message, { id: view.switches.repeat })
  world.changed()
  return String(message.message_id ?? '')
}

/** Delivers an earlier message again, and returns the copy's id. It earns the bot no further sends. */
export function repeat(world: World, id: string, options: RepeatOptions = {}): string {
  for (const bot of world.bots) {
    const message = bot.inbox.find(
      ({ message_id, from_user_id }) => String(message_id) === id && from_user_id === (options.from ?? from_user_id),
    )
    if (message) return appendCopy(world, bot, message, options)
  }
  throw new Error(`No message has the id ${id}`)
}

function appendCopy(world: World, bot: Bot, message: Json, { id = 'same', newToken, newStamp }: RepeatOptions): string {
  const copy = { ...message }
  if (id !== 'same') copy.message_id = id === 'new' ? world.mintId() : undefined
  if (newStamp) {
    const create_time_ms = Math.max(world.now(), message.create_time_ms + 1)
    const item_list = message.item_list.map((item: Json) => ({
      ...item,
      create_time_ms,
      msg_id: `v1:${world.mintId()}`,
    }))
    Object.assign(copy, { create_time_ms, item_list, seq: bot.inbox.length + 1 })
  }
  if (newToken) {
    copy.context_token = randomText(102)
    bot.chats.get(message.from_user_id)?.sendsByToken.set(copy.context_token, 0)
  }
  bot.inbox.push(copy)
  world.changed()
  return copy.message_id ?? ''
}
