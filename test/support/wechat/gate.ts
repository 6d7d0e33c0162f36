import type { Call, Reply } from './server.ts'
import type { Bot, World } from './world.ts'

export const SESSION_TIMEOUT: Reply = { json: { errcode: -14, errmsg: 'session timeout' } }
export const INVALID: Reply = { json: { ret: -2, errmsg: 'invalid arguments' } }

/** Whether a call carries the headers that Tencent's client sends, the token aside. */
export function hasClientHeaders({ method, headers }: Call): boolean {
  const app = headers['ilink-app-id'] === 'bot' && /^\d+$/.test(String(headers['ilink-app-clientversion']))
  if (method === 'GET') return app
  const uin = Buffer.from(String(headers['x-wechat-uin']), 'base64').toString()
  const typed = headers['content-type'] === 'application/json' && headers.authorizationtype === 'ilink_bot_token'
  return app && typed && /^\d{1,10}$/.test(uin)
}

export const isLoggedIn = (world: World, bot: Bot): boolean =>
  bot.alive && !world.viewOf(bot.account.userId).switches.loggedOut

/** Lets a call through to `route` only with every header, a live token and `base_info`. */
export function authenticated(world: World, route: (bot: Bot, call: Call) => Reply | Promise<Reply>) {
  return (call: Call): Reply | Promise<Reply> => {
    const bot = world.botWith(call.headers.authorization)
    if (!bot || !isLoggedIn(world, bot) || !hasClientHeaders(call)) return SESSION_TIMEOUT
    return /^\d+\.\d+\.\d+/.test(call.body.base_info?.channel_version) ? route(bot, call) : INVALID
  }
}
