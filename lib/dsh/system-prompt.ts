import type { Context } from '@deepseek-ai/cordis'
import { find, need, type Agent, type PromptContext } from './dsh.ts'

/** Adds a section to the system prompt of each agent for which `textFor` gives one. */
export function addPromptSection(ctx: Context, textFor: (agent: Agent) => string): void {
  ctx.inject(['systemPrompt'], (scope) => {
    const systemPrompt = need(scope, 'systemPrompt')
    const text = ({ agent }: PromptContext): string => (agent ? textFor(agent) : '')
    // Through a variable, because the text holds the user's own words and braces in a section would fail the turn.
    systemPrompt.variable('wechat_queue_briefing', text)
    systemPrompt.section({
      name: 'wechat-queue',
      order: 900,
      text: (context) => text(context) && '{{wechat_queue_briefing}}',
    })
  })
}

/** Blanks the section that tells an agent that its user sits at the web GUI. Gives what undoes that. */
export function hideWebSurface(agent: Agent): (() => void)[] {
  const undo = find(agent.ctx, 'systemPrompt')?.section({ name: 'app:web-surface', order: 0, text: '' })
  return undo ? [undo] : []
}
