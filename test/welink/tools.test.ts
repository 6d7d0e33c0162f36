import { rmSync, writeFileSync } from 'node:fs'
import { inspect } from 'node:util'
import { afterEach, beforeEach, describe, expect, it } from 'vitest'
import { readSetup } from '../../lib/welink/settings.ts'
import { toolsFor } from '../../lib/welink/tools.ts'
import { CHATS, FRIEND, PRIVATE, startWeLink } from '../support/welink.ts'

let welink
beforeEach(async () => void (welink = await startWeLink()))
afterEach(() => welink.close())

async function run(name, args, config = {}, signal = new AbortController().signal) {
  const { baseUrl, tokenFile } = welink
  const setup = readSetup({ baseUrl, tokenFile, allowedConversations: [FRIEND], allowMessages: true, ...config }, {})
  return toolsFor(setup)
    .find((tool) => tool.name === `welink_${name}`)
    .run(args, signal)
}
const search = (config?, signal?) => run('search_messages', { username: FRIEND, query: 'trip' }, config, signal)
const answerWith = (page) => (welink.misbehave = (response) => response.end(JSON.stringify(page)))
const item = { ...CHATS[FRIEND][0], content_truncated: false }

it.each([
  ['active_dates', { username: PRIVATE }, {}, 'allowedConversations'],
  ['active_dates', { username: FRIEND }, { allowedConversations: [] }, 'allowedConversations'],
  ['day_messages', { username: FRIEND, date: '2026-03-02' }, { allowMessages: false }, 'allowMessages'],
  ['search_messages', { username: FRIEND, query: 'trip' }, { allowMessages: false }, 'allowMessages'],
  ['active_dates', {}, {}, 'username must be'],
  ['active_dates', { username: FRIEND, offset: -1 }, {}, 'offset must be'],
  ['active_dates', { username: FRIEND, offset: 100_001 }, {}, 'offset must be'],
  ['active_dates', { username: FRIEND, action: 'day' }, {}, 'takes only username, offset'],
  ['day_messages', { username: FRIEND, date: '2026-02-30' }, {}, 'date must be'],
  ['day_messages', { username: FRIEND, date: 'today' }, {}, 'date must be'],
  ['search_messages', { username: FRIEND, query: ' 🚄 ' }, {}, 'query must be'],
  ['search_messages', { username: FRIEND, query: 'a'.repeat(101) }, {}, 'query must be'],
  ['conversations', { all: true }, {}, 'takes no arguments'],
])('%s refuses %j with %j before any request', async (name, args, config, hint) => {
  await expect(run(name, args, config)).rejects.toThrow(hint)
  expect(welink.requests).toEqual([])
})

it('lists days without the switch for messages', async () => {
  const page = await run('active_dates', { username: ` ${FRIEND} `, offset: null }, { allowMessages: false })
  expect(page).toEqual({ username: FRIEND, dates: ['2026-03-01', '2026-03-02', '2026-03-05'], has_more: false })
})

it('counts a query in code points', async () => {
  expect(await run('search_messages', { username: FRIEND, query: '🚄'.repeat(100) })).toMatchObject({ returned: 1 })
})

it('reads the token anew for each request', async () => {
  await search()
  welink.token = 'ab'.repeat(32)
  await expect(search()).rejects.toThrow(/401.*new grant/)
  writeFileSync(welink.tokenFile, `\ufeff${welink.token}\r\n`)
  expect(await search()).toMatchObject({ returned: 3 })
})

it('cuts and marks a message that the server left too long, and drops unknown fields', async () => {
  answerWith({ items: [{ ...item, content: '🚄'.repeat(21), extra: 1 }], returned: 1, has_more: false })
  const { items } = await search({ maxContentChars: 20 })
  expect(items).toEqual([{ ...item, content: '🚄'.repeat(20), content_truncated: true }])
})

describe('a failure says what to do, without the token', () => {
  const misbehave = (handler) => () => (welink.misbehave = handler)
  const status = (code) => misbehave((response) => response.writeHead(code, { location: '/moved' }).end(welink.token))
  const page = (fields) => () => answerWith({ items: [item], returned: 1, has_more: false, ...fields })
  const MALFORMED = /not a valid WeLink page. Update WeLink/

  it.each([
    ['403', () => (welink.grant.actions = ['dates']), /403.*does not cover/],
    ['503', () => (welink.loaded = false), /503.*let it finish/],
    ['404', status(404), /404.*Update WeLink/],
    ['500', status(500), /500.*own log/],
    ['a redirect', status(307), /307.*final address/],
    ['not running', () => welink.quit(), /ECONNREFUSED.*Start WeLink/],
    ['no token file', () => rmSync(welink.tokenFile), /ENOENT.*tokenFile/],
    ['more than a token', () => writeFileSync(welink.tokenFile, `${welink.token}\nnote`), /64 hex digits/],
    ['not JSON', status(200), MALFORMED],
    ['a missing field', page({ items: [{ content: 'x' }] }), MALFORMED],
    ['a wrong count', page({ returned: 2 }), MALFORMED],
    ['too many items', page({ items: Array(31).fill(item), returned: 31 }), MALFORMED],
    ['an empty page with more', page({ items: [], returned: 0, has_more: true, next_offset: 0 }), MALFORMED],
    ['an offset that stands still', page({ has_more: true, next_offset: 0 }), MALFORMED],
    ['a body without end', misbehave((response) => response.write(' '.repeat(3e6))), /raise maxResponseBytes/],
  ])('%s', async (_, arrange, advice) => {
    await arrange()
    const error = await search().catch((thrown) => thrown)
    expect(error.message).toMatch(advice)
    expect(inspect(error)).not.toContain(welink.token.slice(0, 10))
    expect(welink.requests.length).toBeLessThan(2)
  })

  it('a body that stalls', async () => {
    welink.misbehave = (response) => response.write('{')
    await expect(search({ timeoutMs: 1000 })).rejects.toThrow('raise timeoutMs')
  })
})

it('hangs up when the turn is cancelled', async () => {
  const turn = new AbortController()
  welink.misbehave = () => turn.abort()
  await expect(search({}, turn.signal)).rejects.toThrow('cancelled')
})
