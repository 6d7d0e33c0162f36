import { setTimeout as sleep } from 'node:timers/promises'
import { TransportError } from './errors.ts'

const LONGEST_TIMER_MS = 2 ** 31 - 1

/**
 * Runs `work` with a signal that aborts along with `signal`, or with the code TIMEOUT after `ms`.
 * `renew` starts the time afresh. An aborted work rejects with the reason, however it wrapped that.
 */
export async function withDeadline<Result>(
  ms: number,
  signal: AbortSignal,
  work: (signal: AbortSignal, renew: () => void) => Promise<Result>,
): Promise<Result> {
  signal.throwIfAborted()
  const controller = new AbortController()
  const forward = (): void => controller.abort(signal.reason)
  const timer = setTimeout(() => controller.abort(new TransportError('TIMEOUT')), Math.min(ms, LONGEST_TIMER_MS))
  signal.addEventListener('abort', forward)
  try {
    return await work(controller.signal, () => timer.refresh())
  } catch (error) {
    controller.signal.throwIfAborted()
    throw error
  } finally {
    clearTimeout(timer)
    signal.removeEventListener('abort', forward)
  }
}

/** Waits for `ms`, or until `signal` aborts. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  if (ms <= 0) return
  await sleep(ms, undefined, { signal }).catch(() => {
    // Swallows the abort: the caller's loop looks at the signal.
  })
}
