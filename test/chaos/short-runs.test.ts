import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { type Life, type Plan, planRun } from '../../tools/chaos/plan.ts'
import { runChaos } from '../../tools/chaos/run.ts'
import { type Sabotage, sabotaged, SABOTAGES } from '../../tools/chaos/sabotage.ts'
import { type Task, taskAt } from '../../tools/chaos/tasks.ts'
import { template } from '../support/home.ts'
import { beforeState, type Wire } from '../support/tripwire.ts'

const namesOf = (faults: Record<string, string[]>) => Object.keys(faults).filter((name) => faults[name]!.length > 0)

/** One task, and one kill at most. */
function planOf(task: Task, wire?: Wire): Plan {
  const lives: Life[] = wire ? [{ target: 0, sent: 1, sentBeforeBoot: 1, wire, switches: {} }] : []
  return { tasks: [task], lives }
}

/** It names the task, since the reply to a person's /next may be journaled before the task has done anything. */
const atItsAnswer = (moment: 'write' | 'written') => ({
  at: `^${moment} .*"id":"${taskAt(0, 'text').id}","state":"replied"`,
  flush: true,
})

describe('a short chaos run', { timeout: 300_000 }, () => {
  it('counts no fault', async () => {
    const { faults, figures } = await runChaos(planRun('ci', 40, 6))
    expect(faults).toEqual(Object.fromEntries(Object.keys(faults).map((name) => [name, []])))
    expect(figures.kills).toBe(6)
    expect(figures['tasks answered']).toBeGreaterThan(25)
  })

  it('finds the place of every sabotage in the bundle', async () => {
    const bundle = readFileSync(join((await template()).plugin, 'dist/index.js'), 'utf8')
    for (const name of Object.keys(SABOTAGES)) expect(sabotaged(bundle, name as Sabotage) === bundle, name).toBe(false)
  })

  it.each<[Sabotage, string[], Plan]>([
    ['cursor-first', ['messages without an outcome'], planOf(taskAt(0, 'text'), { at: beforeState('received') })],
    [
      'blind-recovery',
      ['side effects repeated', 'messages put to the model twice'],
      planOf(taskAt(0, 'shell'), atItsAnswer('write')),
    ],
    ['unseen-yes', ['work that ran without consent'], planOf(taskAt(0, 'approval', { decision: 'early-yes' }))],
    [
      'wrong-phone',
      ['messages without an outcome', 'texts that reached the wrong person'],
      planOf(taskAt(0, 'text', { person: 1 })),
    ],
    [
      'forgotten-jobs',
      ['awaited work that ended in silence'],
      planOf(taskAt(0, 'job', { jobMs: 5000 }), atItsAnswer('written')),
    ],
  ])('with the sabotage %s counts %j', async (sabotage, names, plan) => {
    expect(namesOf((await runChaos(plan, { sabotage })).faults)).toEqual(names)
  })
})
