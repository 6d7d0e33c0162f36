/**
 * What a confined guest's model is told. DSH and its plugins add the owner's instructions, skills, memories and
 * sessions to a request, so only what is listed here gets through.
 */
import type { Context } from '@deepseek-ai/cordis'
import { listen, type Agent, type Message, type PromptContext } from './services.ts'
import { GUEST_RULES, isAllowed, type GuestLevel } from './guest-tools.ts'
import { authorOf } from './versions.ts'

interface Named {
  name: string
  order?: number
  text?: string
}

interface Assembly {
  sections: Named[]
  contexts: Named[]
  /** Only on older hosts. */
  tools?: Named[]
}

interface Step {
  agent: Agent
  messages: Message[]
}

interface StepDecision {
  messages?: Message[]
}

/** Newer hosts log a section's `order`, and cannot do without it. */
const RULES: Named = { name: 'wechat-queue:guest', order: 20_000, text: GUEST_RULES }

/** Sections of the system prompt, and parts of the runtime-context note. */
const PROMPT_PARTS = [
  'harness:identity',
  'plan:policy',
  'plan:status',
  'sandbox:policy',
  'working-directory:current',
  'wechat-queue',
  ...['read', 'write', 'edit', 'glob', 'grep', 'web_search'].map((tool) => `tool:${tool}`),
]

/** Who may add a message. */
const MESSAGE_SOURCES = [
  '@deepseek-ai/dsh-system-prompt',
  'runtime-context',
  'time-context',
  'goal',
  'tool-goal',
  'plan-mode',
  'repeat-tool-reminder',
  'user-question-reply',
]

/**
 * The first listener of a waterfall has the last word, and a plugin that loads later can get ahead. So this gives a
 * function, to be called before each step, that makes the filters first again.
 */
export function filterContext(ctx: Context, levelOf: (agent: Agent) => GuestLevel | undefined): () => void {
  async function onAssemble(_: Assembly, { agent }: PromptContext, next: () => Promise<Assembly>): Promise<Assembly> {
    const assembly = await next()
    const level = agent && levelOf(agent)
    if (level === 'confined') return filterAssembly(assembly)
    return level ? { ...assembly, sections: [...assembly.sections, withdrawn(RULES)] } : assembly
  }

  async function onStep({ agent, messages }: Step, next: () => Promise<StepDecision>): Promise<StepDecision> {
    const claimed = new Set(messages.map(({ id }) => id))
    const decision = await next()
    if (!decision.messages || levelOf(agent) !== 'confined') return decision
    return { ...decision, messages: decision.messages.filter((message) => isForGuest(message, claimed)) }
  }

  const register = (): (() => void)[] => [
    listen(ctx, 'system-prompt/assemble', onAssemble, true),
    listen(ctx, 'agent/pre-step', onStep, true),
  ]
  let listeners = register()
  return () => {
    for (const stop of listeners) stop()
    listeners = register()
  }
}

function filterAssembly(assembly: Assembly): Assembly {
  const isListed = ({ name }: Named): boolean => PROMPT_PARTS.includes(name)
  return {
    ...assembly,
    sections: [...assembly.sections.map((section) => (isListed(section) ? section : withdrawn(section))), RULES],
    contexts: assembly.contexts.filter(isListed),
    ...(assembly.tools && { tools: assembly.tools.filter(({ name }) => isAllowed(name, 'confined')) }),
  }
}

/** On newer hosts a section that is merely left out stays in force, as it was before the guest's level changed. */
function withdrawn({ name, order }: Named): Named {
  return { name, order, text: '' }
}

/** A message in the user's name counts only if it came through the inbox. */
function isForGuest({ id, source }: Message, claimed: Set<string>): boolean {
  return source.kind === 'user' ? claimed.has(id) : MESSAGE_SOURCES.includes(authorOf(source))
}

/** DSH reads any session that a message links to, whoever wrote it. It looks after this listener has run. */
export function breakSessionLinks(ctx: Context, isGuest: (agent: Agent) => boolean): void {
  listen(ctx, 'agent/pre-step', async ({ agent }: Step, next: () => Promise<StepDecision>) => {
    const decision = await next()
    const { messages } = decision
    return messages && isGuest(agent) ? { ...decision, messages: messages.map(withoutSessionLinks) } : decision
  })
}

function withoutSessionLinks(message: Message): Message {
  const content = message.content.map((block) =>
    block.text ? { ...block, text: block.text.replaceAll('dsh-session:', 'dsh-session ') } : block,
  )
  return { ...message, content }
}
