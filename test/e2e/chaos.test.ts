import { describe, expect, it } from 'vitest'
import { runChaos } from '../../tools/chaos/run.ts'

/** The seeds below put this one kill where the sabotage does its harm. */
const ONE_KILL = { messages: 6, kills: 1 }

const namesOf = (faults: Record<string, string[]>) => Object.keys(faults).filter((name) => faults[name]!.length > 0)

describe.concurrent('a short chaos run', { timeout: 300_000 }, () => {
  it('counts no fault', async () => {
    const { faults, figures } = await runChaos({ seed: 'ci', messages: 50, kills: 10 })
    expect(faults).toEqual(Object.fromEntries(Object.keys(faults).map((name) => [name, []])))
    expect(figures).toMatchObject({ kills: 10, SIGTERMs: 1 })
    expect(figures.answered + figures['told of a model error'] + figures['told of an interruption']).toBe(50)
  })

  it('counts lost messages if the cursor is saved before the journal', async () => {
    const { faults } = await runChaos({ ...ONE_KILL, seed: 'ci-68', sabotage: 'cursor-first' })
    expect(namesOf(faults)).toContain('messages without an outcome')
  })

  it('counts repeated side effects if recovery does not read the session’s log', async () => {
    const { faults } = await runChaos({ ...ONE_KILL, seed: 'ci-10', sabotage: 'blind-recovery' })
    expect(namesOf(faults)).toEqual(['side effects repeated', 'messages put to the model twice'])
  })
})
