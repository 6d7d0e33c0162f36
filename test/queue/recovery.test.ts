import { describe, expect, it } from 'vitest'
import type { FinalResult, TurnHandle, TurnResult } from '../../lib/dsh/types.ts'
import { planRecovery, unrecoverable, wasInterrupted } from '../../lib/queue/recovery.ts'

const attempt = (number: number) => ({ session: 's', dshId: 'id', attempt: number })
const ended = (result: TurnResult) => ({ kind: 'ended', number: 7, result }) as const
const interrupted = (...unknownCalls: string[]) => ended({ kind: 'interrupted', unknownCalls })

describe('recovery', () => {
  it.each([1, 3])('delivers attempt %i again if the model never saw it', (number) => {
    expect(planRecovery(attempt(number), { kind: 'unseen' })).toEqual({ action: 'deliver-again' })
  })

  it('attaches to a turn that still runs', () => {
    const turn = { step: { kind: 'thinking' } } as TurnHandle
    expect(planRecovery(attempt(1), { kind: 'running', turn })).toEqual({ action: 'attach', turn })
  })

  it.each<FinalResult>([
    { kind: 'answer', text: 'Done.', truncated: false, presented: [] },
    { kind: 'error', error: { code: 'BLOCKED', message: '' } },
    { kind: 'cancelled' },
  ])('takes a turn that ended ($kind) as it is, on the last attempt too', (result) => {
    expect(planRecovery(attempt(3), ended(result))).toEqual({ action: 'conclude', number: 7, result })
  })

  it('carries on twice, and then gives up', () => {
    expect([1, 2, 3].map((number) => planRecovery(attempt(number), interrupted()))).toMatchObject([
      { action: 'carry-on' },
      { action: 'carry-on' },
      { action: 'give-up', failure: { state: 'failed', stage: 'recover', error: { code: 'INTERRUPTED_TOO_OFTEN' } } },
    ])
  })

  it.each([1, 3])('gives attempt %i up when a tool’s outcome is unknown, and names each call', (number) => {
    expect(planRecovery(attempt(number), interrupted('bash: make', 'write: a.txt'))).toMatchObject({
      action: 'give-up',
      failure: { stage: 'recover', error: { code: 'TOOL_OUTCOME_UNKNOWN', message: 'bash: make\nwrite: a.txt' } },
    })
  })

  it('lets a retry carry on only where the agent was cut off half-way', () => {
    const codes = [
      'TOOL_OUTCOME_UNKNOWN',
      'APPROVAL_INTERRUPTED',
      'INTERRUPTED_TOO_OFTEN',
      'COMMAND_IN_FLIGHT',
      'JOURNAL_GAP',
    ] as const
    const carriesOn = (failure, wasRunning = true) => wasInterrupted({ failure, wasRunning } as any)
    expect(codes.map((code) => carriesOn(unrecoverable(code, '')))).toEqual([true, true, true, false, false])
    expect(carriesOn({ state: 'timeout', stage: 'turn' })).toBe(false)
    expect([true, false].map((wasRunning) => carriesOn({ state: 'stopped', reason: 'stale' }, wasRunning))).toEqual([
      true,
      false,
    ])
  })
})
