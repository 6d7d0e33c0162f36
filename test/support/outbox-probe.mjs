// A plugin that notes, in the file it is given, how many of the bridge's messages lie in an agent's inbox, and which
// lines each fsync of the journal makes durable.
import { appendFileSync } from 'node:fs'
import { open } from 'node:fs/promises'

export async function apply(ctx, { path }) {
  const note = (event) => appendFileSync(path, `${JSON.stringify(event)}\n`)

  ctx.on('agent/inbox/inserted', ({ agent }) => {
    const ours = [...agent.inbox.nextTurn, ...agent.inbox.nextStep].filter(({ id }) => id.startsWith('wechat-queue-'))
    note({ inInbox: ours.length })
  })

  const handle = await open(path, 'a')
  const prototype = Object.getPrototypeOf(handle)
  await handle.close()
  const { appendFile, datasync } = prototype
  const unsynced = new WeakMap()
  prototype.appendFile = function (data, ...rest) {
    if (/^\{"v":\d+,"n":/.test(String(data))) unsynced.set(this, (unsynced.get(this) ?? '') + data)
    return appendFile.call(this, data, ...rest)
  }
  prototype.datasync = async function () {
    await datasync.call(this)
    const lines = unsynced.get(this)?.trim().split('\n')
    unsynced.delete(this)
    if (lines) note({ synced: lines.map((line) => JSON.parse(line)).map(({ state, type }) => state ?? type) })
  }
}
