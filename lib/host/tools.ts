import type { Context } from '@deepseek-ai/cordis'
import { find, listen, need, type Agent, type ToolCall } from './dsh.ts'
import { isGuestSession, rootOf } from './session-ids.ts'

/** The last four are global only where WeLink's own plugin is installed; ours never gives them to a guest. */
const OWNER_TOOLS = [
  'wechat_notify',
  'wechat_bridge',
  'welink_conversations',
  'welink_active_dates',
  'welink_day_messages',
  'welink_search_messages',
]

export interface Caller {
  /** The conversation that the calling agent works for. */
  session?: string
  cwd?: string
}

export interface Tool {
  name: string
  description: string
  /** A JSON Schema. DSH does not check the arguments against it. */
  parameters: object
  run(args: unknown, caller: Caller): Promise<string>
}

/** Offers tools to every agent of the owner's. */
export function registerTools(ctx: Context, tools: Tool[]): void {
  ctx.inject(['tools'], (scope) => {
    for (const tool of tools) {
      need(scope, 'tools').register({
        name: tool.name,
        description: tool.description,
        parameters: tool.parameters,
        output: { schema: { type: 'string' }, render: (_args: unknown, text: string) => [{ type: 'text', text }] },
        execute: (args: unknown, { agent }: ToolCall) =>
          tool.run(args, { session: agent && rootOf(ctx, agent.session), cwd: agent?.session.header.cwd }),
      })
    }
  })
}

/** Keeps the owner's tools from guests' agents and their subagents: out of sight, and refused if called anyway. */
export function shieldOwnerTools(ctx: Context): void {
  ctx.inject(['tools'], (scope) => {
    need(scope, 'tools').guard(({ name, agent }) => {
      const isBarred = /^(wechat|welink)_/.test(name) && agent && isGuestSession(ctx, agent.session)
      return isBarred ? 'Only the owner of this computer may use this tool.' : undefined
    })
  })
  listen(ctx, 'agent/created', ({ agent }: { agent: Agent }) => {
    if (!isGuestSession(ctx, agent.session)) return
    for (const name of OWNER_TOOLS) {
      try {
        find(agent.ctx, 'tools')?.restrict({ deny: [name] })
      } catch {
        // DSH refuses to hide a tool that is not registered.
      }
    }
  })
}
