import type { FinalResult, Inspection, TurnHandle } from '../dsh/types.ts'
import type { Attempt, Failure } from '../journal/message-entries.ts'
import type { Unanswered } from '../journal/records.ts'

const MOST_ATTEMPTS = 3

/** Why a message failed at the `recover` stage. After the first three, the agent can be asked to carry on. */
export type RecoveryCode =
  | 'TOOL_OUTCOME_UNKNOWN'
  | 'APPROVAL_INTERRUPTED'
  | 'INTERRUPTED_TOO_OFTEN'
  | 'INTERRUPTED'
  | 'COMMAND_IN_FLIGHT'
  | 'JOURNAL_GAP'

export type Recovery =
  | { action: 'deliver-again' }
  | { action: 'carry-on' }
  | { action: 'attach'; turn: TurnHandle }
  | { action: 'conclude'; number: number; result: FinalResult }
  | { action: 'give-up'; failure: Failure }

/** What to do about an attempt that was under way at a crash or an unload, by what the session's log says of it. */
export function planRecovery(attempt: Attempt, inspection: Inspection): Recovery {
  if (inspection.kind === 'unseen') return { action: 'deliver-again' }
  if (inspection.kind === 'running') return { action: 'attach', turn: inspection.turn }
  const { number, result } = inspection
  if (result.kind !== 'interrupted') return { action: 'conclude', number, result }
  if (result.unknownCalls.length > 0) {
    const code = result.awaitedApproval ? 'APPROVAL_INTERRUPTED' : 'TOOL_OUTCOME_UNKNOWN'
    return { action: 'give-up', failure: unrecoverable(code, result.unknownCalls.join('\n')) }
  }
  if (attempt.attempt < MOST_ATTEMPTS) return { action: 'carry-on' }
  return { action: 'give-up', failure: unrecoverable('INTERRUPTED_TOO_OFTEN', '') }
}

export function unrecoverable(code: RecoveryCode, message: string): Failure {
  return { state: 'failed', stage: 'recover', error: { code, message } }
}

/** Whether the agent was cut off half-way, so that a retry should carry on instead of starting over. */
export function wasInterrupted({ failure, wasRunning }: Unanswered): boolean {
  if (failure.state === 'stopped') return failure.reason === 'stale' && wasRunning
  return (
    failure.state === 'failed' &&
    ['TOOL_OUTCOME_UNKNOWN', 'APPROVAL_INTERRUPTED', 'INTERRUPTED_TOO_OFTEN'].includes(failure.error.code)
  )
}
