// Stands for WeLink's own plugin: it registers one of the same names for everyone, and would throw if that were taken.
export const inject = ['tools']

export function apply(ctx) {
  ctx.tools.register({
    name: 'welink_conversations',
    description: 'List conversations',
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: async () => 'from the other plugin',
  })
}
