import type { Timings } from './timings.ts'

export interface SleepWatch {
  /** Aborts just after the computer wakes, which leaves time to read an answer that is already here. */
  signal: AbortSignal
  /** Whether the process has stood still, as opposed to the wall clock having been set. */
  wasSuspended(): boolean
  stop(): void
}

/** The open polls of all logins share one timer, so that a further login wakes the computer no more often. */
const checks = new Set<() => void>()
let ticker: NodeJS.Timeout | undefined

/** A connection rarely survives sleep, and nothing else would tell before the poll's deadline. */
export function watchForSleep({ sleepCheck, sleepGap }: Timings): SleepWatch {
  const controller = new AbortController()
  let [wall, monotonic] = [Date.now(), performance.now()]
  let suspended = false
  let hangUp: NodeJS.Timeout | undefined
  const wasSuspended = (): boolean => (suspended ||= performance.now() - monotonic > sleepGap)
  const check = (): void => {
    // On Linux only the wall clock runs on through sleep.
    if (wasSuspended() || Date.now() - wall > sleepGap) hangUp ??= setTimeout(() => controller.abort(), sleepCheck / 2)
    wall = Date.now()
    monotonic = performance.now()
  }
  const stop = (): void => {
    clearTimeout(hangUp)
    checks.delete(check)
    if (checks.size === 0) clearInterval(ticker)
  }
  if (checks.size === 0) ticker = setInterval(() => checks.forEach((each) => each()), sleepCheck)
  checks.add(check)
  return { signal: controller.signal, wasSuspended, stop }
}
