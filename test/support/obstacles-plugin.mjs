// A plugin row that gets in the agent's way: a blocked or held step, a tool that never ends, a session that is slow to open.
export const inject = ['tools', 'sessionPersistence']

const never = new Promise(() => {})

export function apply(ctx) {
  ctx.on('agent/pre-step', ({ agent }, next) => {
    const begun = agent.session.events.findLast(({ type }) => type === 'turn/start')
    if (String(begun.data.turn) === process.env.HOLD_TURN) return never
    const last = agent.session.events.findLast(({ type }) => type === 'tool/result' || type === 'turn/start')
    return JSON.stringify(last.data).includes('BLOCK THE NEXT STEP') ? { kind: 'reject' } : next()
  })

  ctx.tools.register({
    name: 'hang_for_ever',
    description: 'Never ends, and ignores cancellation.',
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'object' }, render: () => [] },
    execute() {
      console.log('tool hangs')
      return never
    },
  })

  if (!process.env.HOLD_FIRST_OPENING) return
  const persistence = Object.getPrototypeOf(ctx.sessionPersistence)
  const { prepare } = persistence
  persistence.prepare = () => {
    persistence.prepare = prepare
    console.log('opening held')
    return never
  }
}
