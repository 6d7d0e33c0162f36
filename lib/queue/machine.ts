import { setup, transition } from 'xstate'

export type State = 'received' | 'queued' | 'delivered' | 'running' | TerminalState
export type TerminalState = 'replied' | 'failed' | 'timeout' | 'stopped'

/** The event that leads to each state. */
const EVENTS = {
  queued: 'prepare',
  delivered: 'deliver',
  running: 'claim',
  replied: 'reply',
  failed: 'fail',
  timeout: 'expire',
  stopped: 'stop',
} as const

const cutShort = { fail: 'failed', expire: 'timeout', stop: 'stopped' }

/** The life of a message. Nothing else decides which state may follow which. */
export const messageMachine = setup({
  types: { events: {} as { type: (typeof EVENTS)[keyof typeof EVENTS] } },
}).createMachine({
  id: 'message',
  initial: 'received',
  states: {
    received: { on: { prepare: 'queued', reply: 'replied', ...cutShort } },
    queued: { on: { deliver: 'delivered', reply: 'replied', ...cutShort } },
    delivered: { on: { claim: 'running', deliver: 'delivered', ...cutShort } },
    running: { on: { reply: 'replied', deliver: 'delivered', ...cutShort } },
    replied: { type: 'final' },
    failed: { type: 'final' },
    timeout: { type: 'final' },
    stopped: { type: 'final' },
  },
})

export class IllegalTransitionError extends Error {
  readonly code = 'ILLEGAL_TRANSITION'
}

const STATES = new Set(Object.keys(messageMachine.states))

/** The machine's answers so far, which spare a replay of the journal a transition for each line. */
const known: Partial<Record<State, Partial<Record<State, State>>>> = {}

/** The state that a message in `from` is in after the journal says `to`. Throws if the machine has no such step. */
export function advance(from: State, to: State): State {
  const steps = (known[from] ??= {})
  return (steps[to] ??= step(from, to))
}

function step(from: State, to: State): State {
  const snapshot = messageMachine.resolveState({ value: from })
  const event = to === 'received' ? undefined : { type: EVENTS[to] }
  // xstate ignores an event that it has no step for, which would hide the mistake.
  if (!event || !snapshot.can(event)) throw new IllegalTransitionError(`a message cannot go ${from} → ${to}`)
  return transition(messageMachine, snapshot, event)[0].value
}

export function isState(name: string): boolean {
  return STATES.has(name)
}

export function isTerminal(state: State): state is TerminalState {
  return messageMachine.states[state]?.type === 'final'
}
