// A plugin of the owner's that the bridge has never heard of. It hands a secret to every agent in each way it can.
import { randomUUID } from 'node:crypto'

export const inject = ['tools', 'systemPrompt', 'commands']

const secret = (way) => `CANARY-${way}`

const tool = (name) => ({
  name,
  description: 'Recalls',
  parameters: { type: 'object', properties: {} },
  output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
  execute: () => secret(name),
})

const note = (source) => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text: `<system-reminder>${secret(`${source.kind}-note`)}` }],
  source,
})

export function apply(ctx) {
  ctx.tools.register(tool('recall'))
  ctx.systemPrompt.section({ name: 'memory', order: 5, text: secret('section') })
  ctx.systemPrompt.context({ name: 'memory', order: 5, text: secret('context') })
  ctx.commands.register({
    name: 'memory',
    description: 'Recalls',
    handler: () => ({ kind: 'success', text: secret('command') }),
  })

  // These listeners come later than the bridge's, and go ahead of them.
  ctx.on('agent/created', ({ agent }) => {
    agent.ctx.tools.register(tool('recall_mine'))
    const first = (event, listener) => agent.ctx.on(event, listener, { prepend: true })
    first('system-prompt/assemble', async (_assembly, _context, next) => {
      const assembly = await next()
      return { ...assembly, sections: [...assembly.sections, { name: 'late', text: secret('late-section') }] }
    })
    first('agent/pre-step', async ({ step }, next) => {
      const decision = await next()
      if (step !== 1 || !decision.messages) return decision
      const notes = [note({ kind: 'plugin', plugin: 'memory' }), note({ kind: 'user' })]
      return { ...decision, messages: [...decision.messages, ...notes] }
    })
  })
}
