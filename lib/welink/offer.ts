import { WeLinkError } from './client.ts'
import { isOwners, ownerByLiveAgents } from './guests.ts'
import type { Agent, Host, ToolDefinition } from './host.ts'
import { GUIDANCE, renderResult, TOOL_NAMES, type Tool } from './tools.ts'

const SECTION = { name: 'wechat-queue:welink', order: 190, text: GUIDANCE }

function definitionOf({ run, ...tool }: Tool, host: Host, agent: Agent): ToolDefinition {
  return {
    ...tool,
    output: { schema: { type: 'object' }, render: (_, value) => [{ type: 'text', text: renderResult(value) }] },
    async execute(args, { signal }) {
      if (await isOwners(host, agent.session.header)) return run(args, signal)
      throw new WeLinkError('WeChat history is open only to the owner of this computer.')
    },
  }
}

/**
 * Gives the tools to each of the owner's agents for as long as no other plugin has registered their names.
 * Registering them once for everyone would make WeLink's own plugin throw if it loaded later, and that ends DSH.
 */
export function offerTools(host: Host, tools: Tool[]): void {
  const offers = new Map<Agent, (() => unknown)[]>()
  let standsAside = false

  function areNamesTaken(): boolean {
    try {
      return TOOL_NAMES.some((name) => host.tools.get(name) !== undefined)
    } catch {
      // Newer hosts throw while they have no registry of tools for everyone. Then no name is taken.
      return false
    }
  }

  /** A listener that throws would fail an agent's creation, or undo another plugin's registration of a tool. */
  function guarded(action: () => unknown): void {
    try {
      action()
    } catch (error) {
      host.logger.warn('The WeLink tools could not be updated: %s', error)
    }
  }

  function withdraw(agent: Agent): void {
    const disposers = offers.get(agent) ?? []
    offers.delete(agent)
    disposers.forEach(guarded)
  }

  function offer(agent: Agent): void {
    if (standsAside || offers.has(agent)) return
    const disposers: (() => unknown)[] = []
    offers.set(agent, disposers)
    try {
      if (ownerByLiveAgents(host, agent.session.header) === 'guest') return
      for (const tool of tools) disposers.push(agent.ctx.tools.register(definitionOf(tool, host, agent)))
      disposers.push(agent.ctx.systemPrompt.section(SECTION))
    } catch (error) {
      // The agent is closing, or has tools of these names of its own. Throwing would fail its creation.
      withdraw(agent)
      host.logger.warn('The WeLink tools were not added to an agent: %s', error)
    }
  }

  function followOtherPlugins(): void {
    if (standsAside === areNamesTaken()) return
    standsAside = !standsAside
    guarded(() => host.agents.list().forEach(standsAside ? withdraw : offer))
  }

  host.on('agent/created', ({ agent }) => {
    // The host may have gained its registry without a `tools/change`.
    followOtherPlugins()
    offer(agent)
  })
  host.on('agent/disposed', ({ agent }) => withdraw(agent))
  host.on('tools/change', followOtherPlugins)
  host.effect(() => () => [...offers.keys()].forEach(withdraw))
  followOtherPlugins()
  host.agents.list().forEach(offer)
}
