// The little of DSH that this plugin uses.

export interface SessionHeader {
  id: string
  parentSession?: string
  origin?: string
}

export interface ToolDefinition {
  name: string
  description: string
  parameters: object
  output: { schema: object; render: (args: unknown, value: unknown) => { type: 'text'; text: string }[] }
  execute: (args: unknown, exec: { signal: AbortSignal }) => Promise<object>
}

export interface Agent {
  session: { header: SessionHeader }
  ctx: {
    tools: { register: (tool: ToolDefinition) => () => unknown }
    systemPrompt: { section: (section: { name: string; order: number; text: string }) => () => unknown }
  }
}

interface Services {
  sessionQuery: { listSessions: () => Promise<{ header: SessionHeader }[]> }
}

export interface Host {
  agents: { list: () => Agent[]; get: (id: string) => Agent | undefined }
  /** `get` sees only the tools that are registered for everyone. Newer hosts can throw here. */
  tools: { get: (name: string) => unknown }
  logger: { warn: (format: string, detail: unknown) => void }
  get: <Name extends keyof Services>(name: Name) => Services[Name] | undefined
  on: ((event: 'agent/created' | 'agent/disposed', listener: (payload: { agent: Agent }) => void) => void) &
    ((event: 'tools/change', listener: () => void) => void)
  effect: (start: () => () => void) => void
  inject: (services: string[], start: (host: Host) => void) => void
}
