// A scripted chat-completions server, in place of DeepSeek's.
import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { forShellTool, SHELL_TOOL } from './shell.ts'
import { PATIENCE_MS } from './until.ts'

export interface WireMessage {
  role: 'system' | 'user' | 'assistant' | 'tool'
  content: string | { text?: string; image_url?: { url: string } }[]
  tool_calls?: { id: string; function: { name: string; arguments: string } }[]
}

export interface ModelRequest {
  /** The latest user message that is not one of DSH's context notes. */
  prompt: string
  /** All such messages: what the agent remembers being asked, `prompt` last. */
  prompts: string[]
  /** What the bridge says of when `prompt` was written, which `prompt` leaves out. */
  written?: string
  /** How many times the model has answered since `prompt`. */
  step: number
  system: string
  tools: string[]
  /** Each of `tools` as it was described to the model, in JSON. */
  toolSchemas: string[]
  /** The results of the tool calls since `prompt`. */
  toolResults: string[]
  /** The images in `prompt` and after it, as data URLs. */
  images: string[]
  model: string
  sessionId: string
  /** Whether DSH is asking for a summary, as on `/compact`. */
  compaction: boolean
  messages: WireMessage[]
  startedAt: number
  /** When the headers were sent. */
  streamingAt?: number
  endedAt?: number
  /** Whether DSH hung up before the answer was complete. */
  aborted: boolean
}

export interface Reply {
  /** The answer; beside `calls`, the narration before them. */
  text?: string
  reasoning?: string
  calls?: { name: string; args: object }[]
  finish?: 'length'
  /** The size of the request, as the provider reports it. */
  promptTokens?: number
  /** An HTTP error in place of a stream. */
  error?: { status: number; message: string }
  /** Time before the headers. */
  delayMs?: number
  /** Sends the reasoning and the text a character at a time, this far apart. */
  dripMs?: number
  /** Awaited before the headers. */
  before?: Promise<unknown>
  /** Awaited after the text, before the calls and the end of the stream. */
  midway?: Promise<unknown>
}

type Handler = (request: ModelRequest) => string | Reply | undefined | Promise<string | Reply | undefined>
export type Step = string | Reply | Handler
/** A string matches a prompt that contains it. */
export type Match = string | RegExp | ((request: ModelRequest) => unknown)

const never = new Promise<never>(() => {})
const ERRORS: Record<number, string> = { 401: 'Authentication Fails', 402: 'Insufficient Balance' }

export const call = (name: string, args: object = {}, text?: string): Reply => ({ text, calls: [{ name, args }] })
export const bash = (command: string, args: object = {}, text?: string): Reply =>
  call(SHELL_TOOL, { command: forShellTool(command), description: 'Run a command', ...args }, text)
export const hang = (): Reply => ({ before: never })
export const hangMidStream = (text = 'Let me think'): Reply => ({ text, midway: never })
export const httpError = (status: number, message = ERRORS[status] ?? 'Scripted failure'): Reply => ({
  error: { status, message },
})

/** A promise for `before` or `midway` that the test resolves with `open()`. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers<void>()
  return Object.assign(promise, { open: () => resolve() })
}

/** How the notes begin that DSH adds to a conversation in the user's role. */
const CONTEXT_NOTES = [
  'Current runtime context',
  '<system-reminder>',
  'The user switched this session',
  'The approval policy changed',
  'You are repeating the exact same tool call',
  'Repeated tool call detected',
  'Attached image(s) from tool result',
]

const TIME_NOTE = /\n\[Written (.*)\]/

const partsOf = ({ content }: WireMessage) => (typeof content === 'string' ? [{ text: content }] : content)
const textOf = (message: WireMessage) =>
  partsOf(message)
    .map((part) => part.text ?? '')
    .join('')
const isPrompt = (message: WireMessage) =>
  message.role === 'user' && !CONTEXT_NOTES.some((note) => textOf(message).startsWith(note))

function describe(incoming: IncomingMessage, body: any): ModelRequest {
  const messages: WireMessage[] = body.messages
  const asked = messages.filter(isPrompt).map(textOf)
  const prompts = asked.map((text) => text.replace(TIME_NOTE, ''))
  const turn = messages.slice(messages.findLastIndex(isPrompt))
  return {
    prompt: prompts.at(-1) ?? '',
    prompts,
    written: TIME_NOTE.exec(asked.at(-1) ?? '')?.[1],
    step: turn.filter(({ role }) => role === 'assistant').length,
    system: messages
      .filter(({ role }) => role === 'system')
      .map(textOf)
      .join('\n'),
    tools: body.tools?.map((tool: any) => tool.function.name) ?? [],
    toolSchemas: body.tools?.map((tool: unknown) => JSON.stringify(tool)) ?? [],
    toolResults: turn.filter(({ role }) => role === 'tool').map(textOf),
    images: turn.flatMap(partsOf).flatMap((part) => part.image_url?.url ?? []),
    model: body.model,
    sessionId: String(incoming.headers['x-deepseek-harness-session-id']),
    compaction: 'x-deepseek-harness-compact' in incoming.headers,
    messages,
    startedAt: Date.now(),
    aborted: false,
  }
}

const asksForTitle = ({ tools, system }: ModelRequest) => tools.length === 0 && /^Create a concise title/.test(system)

function matches(match: Match, request: ModelRequest) {
  if (typeof match === 'function') return Boolean(match(request))
  return typeof match === 'string' ? request.prompt.includes(match) : request.prompt.search(match) >= 0
}

async function stream(response: ServerResponse, reply: Reply, signal: AbortSignal, onHeaders = () => {}) {
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal })
  await reply.before
  signal.throwIfAborted()
  if (reply.error) {
    response.writeHead(reply.error.status, { 'content-type': 'application/json' })
    return response.end(JSON.stringify({ error: { message: reply.error.message, type: 'invalid_request_error' } }))
  }
  const send = (delta: object, finish_reason: string | null = null) =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`)
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  send({ role: 'assistant' })
  onHeaders()
  for (const [field, text] of Object.entries({ reasoning_content: reply.reasoning, content: reply.text })) {
    if (!text) continue
    for (const piece of reply.dripMs ? text : [text]) {
      send({ [field]: piece })
      if (reply.dripMs) await sleep(reply.dripMs, undefined, { signal })
    }
  }
  await reply.midway
  for (const [index, { name, args }] of reply.calls?.entries() ?? []) {
    const id = `call_${randomUUID()}`
    send({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: JSON.stringify(args) } }] })
  }
  send({}, reply.finish ?? (reply.calls ? 'tool_calls' : 'stop'))
  const usage = reply.promptTokens && { prompt_tokens: reply.promptTokens, completion_tokens: 5 }
  if (usage) response.write(`data: ${JSON.stringify({ choices: [], usage })}\n\n`)
  return response.end('data: [DONE]\n\n')
}

export async function startModel() {
  const requests: ModelRequest[] = []
  const rules: { match: Match; steps: Step[] }[] = []
  const changes = new EventEmitter().setMaxListeners(0)
  /** What scripts have thrown. */
  const errors: unknown[] = []

  async function replyTo(request: ModelRequest): Promise<Reply> {
    const steps = rules.findLast(({ match }) => matches(match, request))?.steps ?? []
    const last = steps.at(-1)
    const step = steps[request.step] ?? (typeof last === 'function' ? last : undefined)
    const scripted = typeof step === 'function' ? await step(request) : step
    const text = request.compaction ? 'A summary.' : `echo: ${request.prompt}`
    if (typeof scripted === 'string') return { text: scripted }
    return scripted?.calls ? scripted : { text, ...scripted }
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse, signal: AbortSignal) {
    if (!incoming.url?.endsWith('/chat/completions')) return response.writeHead(404).end()
    const request = describe(incoming, await json(incoming))
    if (asksForTitle(request)) return stream(response, { text: 'A scripted title' }, signal)
    const update = (fields: Partial<ModelRequest>) => changes.emit('change', Object.assign(request, fields))
    response.on('close', () => update({ endedAt: Date.now(), aborted: !response.writableEnded }))
    requests.push(request)
    update({})
    return stream(response, await replyTo(request), signal, () => update({ streamingAt: Date.now() }))
  }

  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    const hungUp = new AbortController()
    response.on('close', () => hungUp.abort())
    serve(incoming, response, hungUp.signal).catch((error) => {
      if (hungUp.signal.aborted || incoming.socket.destroyed) return
      errors.push(error)
      // DSH does not retry a 400, so a broken script shows at once.
      response.statusCode = 400
      response.end(JSON.stringify({ error: { message: String(error) } }))
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Every request so far, except those for a title. */
    requests,
    errors,
    /** The prompt of each turn's first request, in order. */
    get prompts() {
      return requests.filter(({ step, compaction }) => step === 0 && !compaction).map(({ prompt }) => prompt)
    },

    /**
     * Scripts the turns that match, one step for each request; the newest rule wins. A handler in last place serves all
     * further steps. Where the script gives neither text nor calls, the text is the echo. Returns the rule's remover.
     */
    on(match: Match, ...steps: Step[]) {
      const rule = { match, steps }
      rules.push(rule)
      return () => void (rules.includes(rule) && rules.splice(rules.indexOf(rule), 1))
    },

    /** The first request that matches, past or future. Checked again when a request starts to stream and when it ends. */
    async waitFor(match: Match, { timeoutMs = PATIENCE_MS } = {}) {
      const signal = AbortSignal.timeout(timeoutMs)
      for (;;) {
        const found = requests.find((request) => matches(match, request))
        if (found) return found
        await once(changes, 'change', { signal }).catch(() => {
          throw new Error(`Waited ${timeoutMs} ms for a model request matching ${match}`)
        })
      }
    },

    async close() {
      const closed = once(server.close(), 'close')
      server.closeAllConnections()
      await closed
    },
  }
}

export type Model = Awaited<ReturnType<typeof startModel>>
