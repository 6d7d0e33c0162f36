import type { Outcome } from './message-entries.ts'

export interface TurnChange {
  type: 'agent-turn'
  session: string
  outcome: Outcome
}
