import { expect, onTestFinished, test, vi } from 'vitest'
import { watchForSleep } from '../../lib/protocol/sleep-watch.ts'
import { TIMINGS } from '../../lib/protocol/timings.ts'

test('the polls of ten logins share one timer, all notice a sleep, and leave none behind', () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const [ended, ...open] = Array.from({ length: 10 }, () => watchForSleep(TIMINGS))
  ended.stop()
  vi.advanceTimersByTime(30_000)
  expect([vi.getTimerCount(), open.some(({ signal }) => signal.aborted)]).toEqual([1, false])
  vi.setSystemTime(Date.now() + 3_600_000)
  vi.advanceTimersByTime(2 * TIMINGS.sleepCheck)
  expect([ended.signal.aborted, open.every(({ signal }) => signal.aborted)]).toEqual([false, true])
  for (const watch of open) watch.stop()
  expect(vi.getTimerCount()).toBe(0)
})
