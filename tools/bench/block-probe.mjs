// A plugin for DSH: prints each stretch of 20 ms or more in which the event loop did not turn, and when it ended.
import { writeSync } from 'node:fs'

const TICK_MS = 2

export function apply(ctx) {
  let last = performance.now()
  const timer = setInterval(() => {
    const blockedMs = performance.now() - last - TICK_MS
    last = performance.now()
    if (blockedMs >= 20) writeSync(1, `event loop blocked ${blockedMs.toFixed(1)} ms until ${Date.now()}\n`)
  }, TICK_MS)
  ctx.effect(() => () => clearInterval(timer))
}
