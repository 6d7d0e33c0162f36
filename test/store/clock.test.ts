import { expect, it, vi } from 'vitest'
import { AwakeClock } from '../../lib/store/clock.ts'
import { fakeClock, HOUR, MINUTE } from '../support/in-process.ts'

/** As on Windows and macOS, where the system's clocks run on through sleep. */
function sleep(ms: number) {
  const now = performance.now.bind(performance)
  vi.stubGlobal('performance', { now: () => now() + ms })
}

it('calls back in the order of the deadlines, and leaves no timer behind', () => {
  fakeClock()
  const clock = new AwakeClock()
  const calls: [string, number][] = []
  const set = (name: string, ms: number) => clock.setTimeout(() => calls.push([name, performance.now()]), ms)
  set('late', HOUR)
  set('soon', 250)
  const cleared = set('cleared', MINUTE)
  clock.setTimeout(() => clock.clearTimeout(cleared), MINUTE - 1)
  vi.advanceTimersByTime(2 * HOUR)
  expect(calls).toEqual([
    ['soon', 250],
    ['late', HOUR],
  ])
  expect(vi.getTimerCount()).toBe(0)
})

it('does not count sleep', ({ onTestFinished }) => {
  fakeClock()
  onTestFinished(() => void vi.unstubAllGlobals())
  const clock = new AwakeClock()
  const due = vi.fn()
  clock.setTimeout(due, 10 * MINUTE)
  vi.advanceTimersByTime(MINUTE)
  sleep(8 * HOUR)
  vi.advanceTimersByTime(8 * MINUTE)
  expect(due).not.toHaveBeenCalled()
  vi.advanceTimersByTime(MINUTE)
  expect(due).toHaveBeenCalledOnce()
})
