// Preloaded into DSH: prints a line whenever a timer that the plugin's bundle has set goes off.
import { createHook } from 'node:async_hooks'
import { writeSync } from 'node:fs'

Error.stackTraceLimit = 20
const ours = new Set()
createHook({
  init(id, type) {
    if (type === 'Timeout' && new Error().stack.includes('dsh-wechat-queue/dist/')) ours.add(id)
  },
  before(id) {
    if (ours.has(id)) writeSync(1, 'plugin timer fired\n')
  },
}).enable()
