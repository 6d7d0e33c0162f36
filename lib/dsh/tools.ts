import type { Context } from '@deepseek-ai/cordis'
import type { Log } from '../store/log.ts'
import { need, type ToolCall } from './services.ts'
import { rootOf } from './session-ids.ts'

export interface Caller {
  /** The conversation that the calling agent works for. */
  session?: string
  cwd?: string
  /** Aborted when the turn is stopped. */
  signal: AbortSignal
}

export interface Tool {
  name: string
  description: string
  /** A JSON Schema. DSH does not check the arguments against it. */
  parameters: object
  run(args: unknown, caller: Caller): Promise<string>
}

/** How a tool tells DSH that its result is plain text. */
export const TEXT_OUTPUT = {
  schema: { type: 'string' },
  render: (_args: unknown, text: string) => [{ type: 'text', text }],
}

/** Offers tools to every agent of the owner's. */
export function registerTools(ctx: Context, log: Log, tools: Tool[]): void {
  ctx.inject(['tools'], (scope) => {
    for (const tool of tools) {
      try {
        need(scope, 'tools').register(definitionOf(ctx, tool))
      } catch (error) {
        // Another plugin may have the name. A throw would take the other tools away too, and unseen.
        log.error('tool not added', error, { tool: tool.name })
      }
    }
  })
}

function definitionOf(ctx: Context, tool: Tool): object {
  return {
    name: tool.name,
    description: tool.description,
    parameters: tool.parameters,
    output: TEXT_OUTPUT,
    execute: (args: unknown, { agent, signal }: ToolCall) =>
      tool.run(args, { session: agent && rootOf(ctx, agent.session), cwd: agent?.session.header.cwd, signal }),
  }
}
