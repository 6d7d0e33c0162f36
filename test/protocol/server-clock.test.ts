import * as fc from 'fast-check'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { ServerClock } from '../../lib/protocol/server-clock.ts'

const [SECOND, MINUTE, HOUR, YEAR] = [1000, 60_000, 3_600_000, 365 * 86_400_000]
const ONE_WAY = 10

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance'], now: 1_800_000_000_000 }))
afterEach(() => void vi.useRealTimers())

/** A client that has sent its start notice, with a clock that is `fastBy` ahead of the server's. */
function client(fastBy: number, hasDate: boolean) {
  const clock = new ServerClock()
  let offset = -fastBy
  const serverNow = () => Date.now() + offset
  const call = (heldMs: number, ages: number[] = []) => {
    vi.advanceTimersByTime(ONE_WAY + heldMs)
    const at = serverNow()
    vi.advanceTimersByTime(ONE_WAY)
    const tookMs = heldMs + 2 * ONE_WAY
    clock.observe(hasDate ? at - (at % SECOND) : undefined, tookMs)
    const stamps = ages.map((age) => at - age)
    return clock.timesOf(stamps, tookMs).map((time) => Date.now() - time)
  }
  call(0)
  return {
    call,
    held: (age = 0) => call(7321, [age])[0],
    waiting: (age: number) => call(0, [age])[0],
    setOurClock(by: number) {
      vi.setSystemTime(Date.now() + by)
      offset -= by
    },
    setTheirClock: (by: number) => (offset += by),
  }
}

const near = (ms: number, within = 50) => expect.toSatisfy((lag) => Math.abs(lag - ms) <= within, `near ${ms}`)

describe.for([true, false])('with a Date header: %s', (hasDate) => {
  test.for([0, 400, 2 * MINUTE, -2 * MINUTE, 8 * HOUR, -YEAR])('and a clock %i ms fast', (fastBy) => {
    const { held, waiting } = client(fastBy, hasDate)
    expect(held()).toBe(0)
    expect(held(15 * SECOND)).toEqual(near(15 * SECOND))
    expect(waiting(300)).toEqual(near(300))
    vi.advanceTimersByTime(9 * HOUR)
    expect(waiting(8 * HOUR)).toEqual(near(8 * HOUR))
    expect(held()).toBe(0)
  })

  test('what waited through a restart has its age, to the millisecond if our clock is right', () => {
    expect(client(0, hasDate).waiting(9 * HOUR + 700)).toBe(9 * HOUR + 700 + ONE_WAY)
    expect(client(0, hasDate).call(900, [9 * HOUR])).toEqual([near(9 * HOUR, SECOND)])
  })

  test.for([2 * MINUTE, -2 * MINUTE, YEAR, -YEAR])('our clock jumps by %i ms and back', (by) => {
    const { held, setOurClock } = client(0, hasDate)
    held()
    for (const jump of [by, -by]) {
      setOurClock(jump)
      expect([held(), held(15 * SECOND)]).toEqual([0, near(15 * SECOND)])
    }
  })

  test('sleep that stops the monotonic clock does not hide an age', () => {
    const { held, waiting } = client(2 * MINUTE, hasDate)
    held()
    vi.setSystemTime(Date.now() + 9 * HOUR)
    expect(waiting(8 * HOUR)).toEqual(near(8 * HOUR))
  })

  test("a stamp from the future, or the server's clock being set back, does not mislead for good", () => {
    const { held, setTheirClock } = client(0, hasDate)
    expect(held(-HOUR)).toBe(0)
    expect([held(), held(), held()].at(-1)).toBe(0)
    setTheirClock(-HOUR)
    expect([held(), held(), held()].at(-1)).toBe(0)
  })

  test('a message that ends a held poll is never placed before it was written', async () => {
    const polls = fc.array(fc.tuple(fc.integer({ min: 100, max: 35_000 }), fc.nat(18_000)), { minLength: 1 })
    const property = fc.property(fc.integer({ min: -9 * MINUTE, max: 9 * MINUTE }), polls, (fastBy, steps) => {
      const { call } = client(fastBy, hasDate)
      for (const [heldMs, age] of steps) expect(call(heldMs, [age])[0]).toBeLessThanOrEqual(age + ONE_WAY)
    })
    await fc.assert(property, { seed: 20_270_102 })
  })
})

test('headers alone narrow the offset to far less than their second', () => {
  const { call, held } = client(2 * MINUTE + 456, true)
  for (let polls = 0; polls < 30; polls++) call(117)
  expect(held(15 * SECOND)).toEqual(near(15 * SECOND, 100))
})
