import type { Context } from '@deepseek-ai/cordis'
import { find, need, type Agent, type PromptContext } from './services.ts'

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

/** These tell an agent that its user sits at the web GUI, and to link to files by their local paths. */
const GUI_SECTIONS = ['app:web-surface', 'ui:deliverable-file-references']

/** Blanks the sections that are wrong for a phone. Gives what undoes that. */
export function hideGuiSections(agent: Agent): (() => void)[] {
  return GUI_SECTIONS.flatMap((name) => find(agent.ctx, 'systemPrompt')?.section({ name, order: 0, text: '' }) ?? [])
}
