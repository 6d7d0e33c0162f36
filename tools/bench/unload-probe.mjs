// A plugin row that unloads the bridge on request, and tells how long that took.
export const inject = ['connection']

export function apply(ctx) {
  async function unload() {
    const [fiber] = [...ctx.registry.values()].find(({ name }) => name === 'wechat-queue').fibers
    const began = performance.now()
    await fiber.dispose()
    return { ok: true, value: performance.now() - began }
  }
  ctx.connection.rpc.handle('/unload', unload, { authority: 'loopback' })
}
