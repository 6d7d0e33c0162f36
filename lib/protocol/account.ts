import * as v from 'valibot'

/** One login. `userId` is the person who scanned the code; the environment login does not know it. */
export interface Account {
  botId: string
  token: string
  baseUrl?: string
  userId?: string
}

/** The token travels in a header, and `fetch` quotes a header value that it refuses. */
const word = v.pipe(v.string(), v.trim(), v.regex(/^[!-~]+$/))

export const AccountSchema = v.object({
  botId: word,
  token: word,
  baseUrl: v.optional(v.string()),
  userId: v.optional(v.string()),
})

/** Reads `<accountId>:<token>`. Tokens hold colons too, so only the first one separates. */
export function accountFromEnvironment(value: string): Account {
  const [botId, ...rest] = value.normalize('NFKC').split(':')
  const result = v.safeParse(AccountSchema, { botId, token: rest.join(':') })
  if (result.success) return result.output
  const part = v.getDotPath(result.issues[0]) === 'botId' ? 'account id' : 'token'
  const fault = rest.length ? `its ${part} is empty, or holds a space or a non-ASCII character` : 'it has no colon'
  throw new Error(`DSH_WECHAT_QUEUE_TOKEN must be "<accountId>:<token>", but ${fault}.`)
}
