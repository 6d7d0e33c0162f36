import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import type { Step, Turn } from '../../lib/dsh/types.ts'
import { Watchdog, type Limits } from '../../lib/queue/watchdog.ts'

const SECOND = 1000
const LIMITS = {
  deliverTimeoutMs: 60 * SECOND,
  turnTimeoutMs: 100 * SECOND,
  turnMaxMs: 1000 * SECOND,
  progressNoticeMs: 0,
  busyNoticeMs: 0,
}

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

function watch(step: Step, limits: Partial<Limits> = {}) {
  const over = new AbortController()
  const turn = { step, pulse: 0, waitsForPerson: false }
  const alarms: string[] = []
  const watchdog = new Watchdog(
    { ...LIMITS, ...limits },
    {
      timeout(stage) {
        alarms.push(stage)
        over.abort()
      },
      progress: (elapsedMs, { kind }) => alarms.push(`${kind} at ${elapsedMs / SECOND}`),
      desktopBusy: () => alarms.push('busy'),
      fault: (error) => alarms.push(String(error)),
    },
    over.signal,
  )
  watchdog.turn = turn as Turn
  if (step.kind !== 'waiting') watchdog.startTurn()
  const pass = (seconds: number, isAlive = false) => {
    for (let second = 0; second < seconds; second++) {
      if (isAlive) turn.pulse++
      vi.advanceTimersByTime(SECOND)
    }
    return alarms
  }
  return { watchdog, turn, pass }
}

describe('while a message waits for the agent', () => {
  it('times out in silence, also while the conversation is being opened, and leaves no timer', () => {
    const { watchdog, pass } = watch({ kind: 'waiting' })
    watchdog.turn = undefined
    expect(pass(59)).toEqual([])
    expect(pass(1)).toEqual(['deliver'])
    expect(vi.getTimerCount()).toBe(0)
  })

  it('waits behind a living turn, up to the cap', () => {
    const { pass } = watch({ kind: 'waiting', behind: 'agent' }, { busyNoticeMs: 90 * SECOND })
    expect(pass(999, true)).toEqual([])
    expect(pass(1, true)).toEqual(['deliver'])
  })

  it('says once that the desktop is busy, unless that is off', () => {
    const { pass } = watch({ kind: 'waiting', behind: 'desktop' }, { busyNoticeMs: 90 * SECOND })
    expect(pass(89, true)).toEqual([])
    expect(pass(500, true)).toEqual(['busy'])
    expect(watch({ kind: 'waiting', behind: 'desktop' }).pass(500, true)).toEqual([])
  })

  it('does not charge that wait to the turn', () => {
    const { watchdog, pass } = watch({ kind: 'waiting', behind: 'desktop' })
    pass(900, true)
    watchdog.startTurn()
    expect(pass(995, true)).toEqual([])
  })
})

describe('during a turn', () => {
  it('times out after the longest silence, never before, and any sign of life starts that anew', () => {
    const { pass } = watch({ kind: 'thinking' })
    pass(95)
    pass(1, true)
    expect(pass(99)).toEqual([])
    expect(pass(10)).toEqual(['turn'])
  })

  it('ends a living turn at the cap', () => {
    const { pass } = watch({ kind: 'writing' })
    expect(pass(999, true)).toEqual([])
    expect(pass(1, true)).toEqual(['turn-max'])
  })

  it('counts no silence and reports no progress while a person is asked', () => {
    const { turn, pass } = watch({ kind: 'thinking' }, { progressNoticeMs: 300 * SECOND })
    turn.waitsForPerson = true
    expect(pass(900)).toEqual([])
  })

  it('reports progress at doubling intervals', () => {
    const { pass } = watch({ kind: 'tool', name: 'bash' }, { progressNoticeMs: 100 * SECOND })
    expect(pass(900, true)).toEqual(['tool at 100', 'tool at 300', 'tool at 700'])
  })

  it('does not take the computer’s sleep for silence', () => {
    const { pass } = watch({ kind: 'thinking' })
    pass(10)
    const awake = performance.now.bind(performance)
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => awake() + 8 * 3600 * SECOND)
    expect(pass(60)).toEqual([])
    expect(pass(40)).toEqual(['turn'])
    clock.mockRestore()
  })
})
