import type { FinalResult, Finding, Turn } from './agent.ts'
import type { Attempt, Outcome, Setback } from '../journal/message-entries.ts'

const MOST_ATTEMPTS = 3

/** Why a message failed at the `recover` stage. After the first two, the agent can be asked to carry on. */
export type RecoveryCode = 'TOOL_OUTCOME_UNKNOWN' | 'INTERRUPTED_TOO_OFTEN' | 'COMMAND_IN_FLIGHT' | 'JOURNAL_GAP'

export type Recovery =
  | { action: 'deliver-again' }
  | { action: 'carry-on' }
  | { action: 'attach'; turn: Turn }
  | { action: 'conclude'; number: number; result: FinalResult }
  | { action: 'give-up'; setback: Setback }

/** What to do about an attempt that was under way at a crash or an unload, by what the session's log says of it. */
export function planRecovery(attempt: Attempt, finding: Finding): Recovery {
  if (finding.kind === 'unseen') return { action: 'deliver-again' }
  if (finding.kind === 'running') return { action: 'attach', turn: finding.turn }
  const { number, result } = finding
  if (result.kind !== 'interrupted') return { action: 'conclude', number, result }
  if (result.unknownCalls.length > 0) {
    return { action: 'give-up', setback: unrecoverable('TOOL_OUTCOME_UNKNOWN', result.unknownCalls.join('\n')) }
  }
  if (attempt.attempt < MOST_ATTEMPTS) return { action: 'carry-on' }
  return { action: 'give-up', setback: unrecoverable('INTERRUPTED_TOO_OFTEN', '') }
}

export function unrecoverable(code: RecoveryCode, message: string): Setback {
  return { state: 'failed', stage: 'recover', error: { code, message } }
}

/** Whether the agent was cut off half-way, so that a retry should carry on instead of starting over. */
export function wasInterrupted(outcome: Outcome): boolean {
  return outcome.state === 'failed' && ['TOOL_OUTCOME_UNKNOWN', 'INTERRUPTED_TOO_OFTEN'].includes(outcome.error.code)
}
