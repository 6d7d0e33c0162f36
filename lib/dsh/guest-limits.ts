import type { Context } from '@deepseek-ai/cordis'
import { find, listen, need, type Agent, type Message } from './dsh.ts'
import { isGuestSession } from './session-ids.ts'

/** The last four are global only where WeLink's own plugin is installed; ours never gives them to a guest. */
const OWNER_TOOLS = [
  'wechat_notify',
  'wechat_bridge',
  'welink_conversations',
  'welink_active_dates',
  'welink_day_messages',
  'welink_search_messages',
]

interface StepDecision {
  messages?: Message[]
}

/** Keeps what is the owner's from guests' agents and their subagents, whether the bridge runs or not. */
export function confineGuests(ctx: Context): void {
  barOwnerTools(ctx)
  breakSessionLinks(ctx)
}

/** They are out of sight, and refused if called anyway. */
function barOwnerTools(ctx: Context): void {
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

/** DSH hands the model any session that a message links to, whoever wrote it. It looks after this listener has run. */
function breakSessionLinks(ctx: Context): void {
  listen(ctx, 'agent/pre-step', async ({ agent }: { agent: Agent }, next: () => Promise<StepDecision>) => {
    const decision = await next()
    const { messages } = decision
    return messages && isGuestSession(ctx, agent.session)
      ? { ...decision, messages: messages.map(withoutSessionLinks) }
      : decision
  })
}

function withoutSessionLinks(message: Message): Message {
  const content = message.content.map((block) =>
    block.text ? { ...block, text: block.text.replaceAll('dsh-session:', 'dsh-session ') } : block,
  )
  return { ...message, content }
}
