// Preloaded into DSH, so that hours of sleep take no time. The file that CLOCK_AHEAD_FILE names says how far ahead the
// clocks are. As on Windows and macOS, the monotonic clock runs on through sleep too.
import { readFileSync } from 'node:fs'

/** After a gap as long as this, the process may have been suspended. */
const GAP_MS = 100

const RealDate = Date
const realNow = performance.now.bind(performance)
let lookedAt = -Infinity
let aheadMs = 0

function ahead() {
  const now = realNow()
  if (now - lookedAt > GAP_MS) aheadMs = Number(readFileSync(process.env.CLOCK_AHEAD_FILE, 'utf8'))
  lookedAt = now
  return aheadMs
}

const atBoot = ahead()
const now = () => RealDate.now() + ahead()

Object.defineProperty(performance, 'timeOrigin', { value: performance.timeOrigin + atBoot })
performance.now = () => realNow() + ahead() - atBoot
globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
  get: (target, key) => (key === 'now' ? now : target[key]),
})
