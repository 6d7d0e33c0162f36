// Another WeChat plugin, which loads first and takes one of this plugin's names.
export function apply(ctx, { takes }) {
  if (takes === 'service') return void ctx.provide('wechatQueue', { owns: () => false })
  ctx.inject(['tools'], ({ tools }) => {
    const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
    const parameters = { type: 'object', properties: {} }
    tools.register({ name: 'wechat_notify', description: 'Notify', parameters, output, execute: () => 'the rival' })
  })
}
