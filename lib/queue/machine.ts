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

const known = new Map<string, State>()

/** The state that a message in `from` is in after the journal says `to`. Throws if the machine has no such step. */
export function advance(from: State, to: State): State {
  const step = `${from} → ${to}`
  let next = known.get(step)
  if (!next) {
    const snapshot = messageMachine.resolveState({ value: from })
    const event = to === 'received' ? undefined : { type: EVENTS[to] }
    // xstate ignores an event that it has no step for, which would hide the mistake.
    if (!event || !snapshot.can(event)) throw new IllegalTransitionError(`a message cannot go ${step}`)
    next = transition(messageMachine, snapshot, event)[0].value
    known.set(step, next)
  }
  return next
}

export function isTerminal(state: State): state is TerminalState {
  return messageMachine.states[state]?.type === 'final'
}
