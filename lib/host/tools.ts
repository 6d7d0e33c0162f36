import type { Context } from '@deepseek-ai/cordis'
import { need, type ToolCall } from './dsh.ts'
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

/** Offers tools to every agent of the owner's. */
export function registerTools(ctx: Context, tools: Tool[]): void {
  ctx.inject(['tools'], (scope) => {
    for (const tool of tools) {
      need(scope, 'tools').register({
        name: tool.name,
        description: tool.description,
        parameters: tool.parameters,
        output: { schema: { type: 'string' }, render: (_args: unknown, text: string) => [{ type: 'text', text }] },
        execute: (args: unknown, { agent, signal }: ToolCall) =>
          tool.run(args, { session: agent && rootOf(ctx, agent.session), cwd: agent?.session.header.cwd, signal }),
      })
    }
  })
}
