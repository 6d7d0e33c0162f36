// On DSH 0.2.3, `tools.get` throws until a root registry is selected, and a `tools/change` listener that throws undoes
// the registration that caused it.
import { EventEmitter } from 'node:events'
import { expect, it, vi } from 'vitest'
import { apply } from '../../lib/welink/index.ts'
import { TOOL_NAMES } from '../../lib/welink/tools.ts'

function newerHost() {
  const events = new EventEmitter()
  const agents = []
  const host = {
    registry: undefined,
    tools: {
      get(name) {
        if (!host.registry) throw new Error('no root registry is selected')
        return host.registry[name]
      },
    },
    agents: { list: () => agents, get() {} },
    logger: { warn: vi.fn() },
    inject: (_, start) => start(host),
    on: (event, listener) => events.on(event, listener),
    effect() {},
    changeTools(registry) {
      host.registry = registry
      events.emit('tools/change')
    },
    /** Gives the names of the new agent's tools, which follow each change. */
    createAgent(disposeSection = () => {}) {
      const names = new Set()
      const register = ({ name }) => names.add(name) && (() => names.delete(name))
      const ctx = { tools: { register }, systemPrompt: { section: () => disposeSection } }
      agents.push({ ctx, session: { header: { id: `session-${agents.length}` } } })
      events.emit('agent/created', { agent: agents.at(-1) })
      return names
    },
  }
  apply(host, { baseUrl: 'http://127.0.0.1:1', tokenFile: '/token' })
  return host
}

it('offers its tools while there is no registry, and stands aside once one holds their names', () => {
  const host = newerHost()
  const tools = host.createAgent()
  host.changeTools(undefined)
  expect([...tools]).toEqual(TOOL_NAMES)
  host.changeTools({ welink_conversations: {} })
  expect([...tools]).toEqual([])
  host.changeTools(undefined)
  expect([...tools]).toEqual(TOOL_NAMES)
  expect(host.logger.warn).not.toHaveBeenCalled()
})

it('notices a registry that was selected without an event', () => {
  const host = newerHost()
  const first = host.createAgent()
  host.registry = { welink_conversations: {} }
  expect([...host.createAgent(), ...first]).toEqual([])
})

it('lets another plugin register, and clears the other agents, when one agent’s clean-up throws', () => {
  const host = newerHost()
  host.createAgent(() => {
    throw new Error('the agent is closing')
  })
  const other = host.createAgent()
  host.changeTools({ welink_conversations: {} })
  expect([...other]).toEqual([])
  expect(host.logger.warn).toHaveBeenCalledOnce()
})
