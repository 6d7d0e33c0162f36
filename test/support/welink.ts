// A WeLink server with invented chats, as strict about a query as the real one is documented to be.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'

export const FRIEND = 'wxid_friend'
export const GROUP = '1001@chatroom'
export const PRIVATE = 'wxid_private'

const message = (date: string, time: string, content: string, rest = {}) => ({
  date,
  time,
  speaker: '',
  is_mine: false,
  type: 1,
  content,
  ...rest,
})

export const CHATS: Record<string, ReturnType<typeof message>[]> = {
  [FRIEND]: [
    message('2026-03-01', '09:00', '五一的 Trip 去哪？'),
    message('2026-03-02', '10:00', 'trip 去杭州吧', { is_mine: true }),
    message('2026-03-02', '10:01', '[图片]', { type: 3 }),
    message('2026-03-02', '10:02', `TRIP 行程：${'🚄'.repeat(600)}`),
    message('2026-03-05', '21:30', '票买好了'),
  ],
  [GROUP]: [message('2026-04-01', '08:00', '周五聚餐', { speaker: '群友甲' })],
  [PRIVATE]: [message('2026-01-01', '00:00', '不该被读到')],
}

const within = (value: unknown, min: number, max: number) =>
  Number.isInteger(value) && Number(value) >= min && Number(value) <= max

function isValid({ action, username, max_items, max_chars, offset = 0, date, query }: any) {
  if (typeof username !== 'string' || username !== username.trim()) return false
  if (!within(Buffer.byteLength(username), 1, 128) || !within(offset, 0, 100_000)) return false
  if (!within(max_items, 1, 100) || !within(max_chars, 20, 2000)) return false
  if (action === 'day') return /^\d{4}-\d\d-\d\d$/.test(date) && new Date(date).getUTCDate() === Number(date.slice(8))
  if (action === 'search') return typeof query === 'string' && within([...query.trim()].length, 2, 100)
  return action === 'dates'
}

function pageFor({ action, username, max_items, max_chars, offset = 0, date, query }: any) {
  const chat = CHATS[username]
  const end = offset + max_items
  const paging = ({ length }: unknown[]) => (end < length ? { has_more: true, next_offset: end } : { has_more: false })
  if (action === 'dates') {
    const days = [...new Set(chat.map((each) => each.date))].reverse()
    return { dates: days.slice(offset, end).reverse(), ...paging(days) }
  }
  const found =
    action === 'day'
      ? chat.filter((each) => each.date === date)
      : chat
          .filter((each) => each.type === 1 && each.content.toLowerCase().includes(query.trim().toLowerCase()))
          .reverse()
  const items = found.slice(offset, end).map((each) => {
    const characters = [...each.content]
    return {
      ...each,
      content: characters.slice(0, max_chars).join(''),
      content_truncated: characters.length > max_chars,
    }
  })
  return { items, returned: items.length, ...paging(found) }
}

function parse(body: Buffer) {
  try {
    return JSON.parse(String(body))
  } catch {
    // Answered with 400.
    return undefined
  }
}

export async function startWeLink() {
  const dir = mkdtempSync(join(tmpdir(), 'welink-'))

  function answer({ method, url, headers }: IncomingMessage, body: Buffer): [number, object] {
    if (method !== 'POST' || url !== '/api/agent/query') return [404, { error: '不存在' }]
    if (headers.authorization !== `Bearer ${welink.token}`) return [401, { error: '未授权' }]
    const query = parse(body)
    const isJson = headers['content-type'] === 'application/json'
    if (!isJson || body.length > 8192 || !query || !isValid(query)) return [400, { error: '参数有误' }]
    const { conversations, actions } = welink.grant
    if (!conversations.includes(query.username) || !actions.includes(query.action)) return [403, { error: '超出范围' }]
    return welink.loaded ? [200, pageFor(query)] : [503, { error: '数据未就绪' }]
  }

  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => Buffer.alloc(0))
    welink.requests.push(parse(body))
    if (welink.misbehave) return welink.misbehave(response)
    const [status, json] = answer(request, body)
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const welink = {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    token: randomBytes(32).toString('hex'),
    tokenFile: join(dir, 'token.txt'),
    grant: { conversations: Object.keys(CHATS), actions: ['dates', 'day', 'search'] },
    loaded: true,
    /** The body of every request, whether or not it was accepted. */
    requests: [] as any[],
    /** Answers in the server's place. */
    misbehave: undefined as ((response: ServerResponse) => unknown) | undefined,
    /** Stops listening, and leaves the token file. */
    async quit() {
      const closed = once(server.close(), 'close')
      server.closeAllConnections()
      await closed
    },
    async close() {
      if (server.listening) await welink.quit()
      rmSync(dir, { recursive: true })
    },
  }
  writeFileSync(welink.tokenFile, `${welink.token}\n`)
  return welink
}
