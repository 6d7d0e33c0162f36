import { setTimeout as sleep } from 'node:timers/promises'

/** Only a failing test waits this long, so it can be generous to a loaded machine. */
export const PATIENCE_MS = 40_000

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>

/** Resolves with the first truthy value of `check`. */
export async function until<T>(
  check: () => T | Promise<T>,
  { timeoutMs = PATIENCE_MS, what = String(check) } = {},
): Promise<Truthy<T>> {
  // Made here, so that its stack shows the caller.
  const timedOut = new Error(`Waited ${timeoutMs} ms for ${what}`)
  const deadline = performance.now() + timeoutMs
  for (;;) {
    const value = await check()
    if (value) return value as Truthy<T>
    if (performance.now() > deadline) throw timedOut
    await sleep(15)
  }
}
