import { setTimeout as sleep } from 'node:timers/promises'
import { clock } from '../store/clock.ts'
import { TransportError } from './errors.ts'

/**
 * Runs `work` with a signal that aborts along with `signal`, or with the code TIMEOUT after `ms` awake.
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
  let dueAt = clock.now() + ms
  const check = (): void => {
    const leftMs = dueAt - clock.now()
    if (leftMs > 0) timer = clock.setTimeout(check, leftMs)
    else controller.abort(new TransportError('TIMEOUT'))
  }
  let timer = clock.setTimeout(check, ms)
  signal.addEventListener('abort', forward)
  try {
    return await work(controller.signal, () => (dueAt = clock.now() + ms))
  } catch (error) {
    controller.signal.throwIfAborted()
    throw error
  } finally {
    clock.clearTimeout(timer)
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
