import { expect, it } from 'vitest'
import { apply } from '../../lib/welink/index.ts'

const config = { baseUrl: 'http://127.0.0.1:1', tokenFile: '/token' }

/** What an agent with the first header gets, when the others are stored sessions whose agents are not running. */
async function outcome(headers) {
  const tools = []
  const ctx = { tools: { register: (tool) => tools.push(tool) }, systemPrompt: { section() {} } }
  const sessionQuery = { listSessions: async () => headers.map((header) => ({ header })) }
  const host = {
    agents: { list: () => [{ ctx, session: { header: headers[0] } }], get() {} },
    tools: { get() {} },
    get: (name) => ({ sessionQuery })[name],
    inject: (_, start) => start(host),
    on() {},
    effect() {},
  }
  apply(host, config)
  if (tools.length === 0) return 'hidden'
  return tools[0].execute({}, {}).then(
    () => 'allowed',
    (error) => error.message,
  )
}
const subagent = (id, parentSession) => ({ id, parentSession, origin: 'subagent' })
const REFUSED = 'WeChat history is open only to the owner of this computer.'

it.each([
  ['the owner', [{ id: 'a' }], 'allowed'],
  ["the owner's subagent", [subagent('c', 'b'), subagent('b', 'a'), { id: 'a' }], 'allowed'],
  ['a fork of a deleted session', [{ id: 'b', parentSession: 'a' }], 'allowed'],
  ['a guest', [{ id: 'wechat-guest-1' }], 'hidden'],
  ["a guest's subagent", [subagent('b', 'wechat-guest-1')], 'hidden'],
  ["a guest's subagent, resumed without its parent", [subagent('c', 'b'), subagent('b', 'wechat-guest-1')], REFUSED],
  ['a subagent of unknown descent', [subagent('c', 'b')], REFUSED],
])('decides for %s', async (_, headers, expected) => {
  expect(await outcome(headers)).toBe(expected)
})
