// Another plugin in the same DSH: it asks the bridge whose each turn is, and brings a tool and a command that misbehave.
import { appendFileSync } from 'node:fs'

export const inject = ['tools', 'commands']

export function apply(ctx) {
  ctx.on('session/event', (session, { type }) => {
    if (type !== 'turn/start') return
    const owned = ctx.get('wechatQueue')?.owns(session.id)
    appendFileSync(ctx.get('dshHomePath')('owns.txt'), `${session.id} ${owned}\n`)
  })
  ctx.tools.register({
    name: 'stubborn',
    description: 'Never ends, and ignores its signal',
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: () => new Promise(() => {}),
  })
  ctx.commands.register({
    name: 'explode',
    description: 'Throws what it was given',
    input: { hint: 'text' },
    handler({ rawInput }) {
      throw new Error(`cannot handle${rawInput}`)
    },
  })
}
