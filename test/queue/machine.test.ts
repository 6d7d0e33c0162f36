import { describe, expect, it } from 'vitest'
import { advance, IllegalTransitionError, isTerminal, messageMachine, type State } from '../../lib/queue/machine.ts'

const CUT_SHORT = ['failed', 'timeout', 'stopped']
const STEPS: Record<State, string[]> = {
  received: ['queued', 'replied', ...CUT_SHORT],
  queued: ['delivered', 'replied', ...CUT_SHORT],
  delivered: ['running', 'delivered', ...CUT_SHORT],
  running: ['replied', 'delivered', ...CUT_SHORT],
  replied: [],
  failed: [],
  timeout: [],
  stopped: [],
}
const STATES = Object.keys(STEPS) as State[]

describe('the message machine', () => {
  it('has these states, four of them final', () => {
    expect(Object.keys(messageMachine.states)).toEqual(STATES)
    expect(STATES.filter(isTerminal)).toEqual(['replied', ...CUT_SHORT])
  })

  it.each(STATES)('allows the documented steps from %s and throws on any other, also when asked again', (from) => {
    for (const to of [...STATES, ...STATES]) {
      if (STEPS[from].includes(to)) expect(advance(from, to)).toBe(to)
      else expect(() => advance(from, to)).toThrow(IllegalTransitionError)
    }
  })

  it('throws on a state that it does not know', () => {
    expect(() => advance('queued', 'paused' as State)).toThrow('cannot go queued → paused')
  })
})
