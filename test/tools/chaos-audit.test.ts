import { hash } from 'node:crypto'
import { describe, expect, it } from 'vitest'
import type { Bubble } from '../support/wechat/index.ts'
import { audit, type Evidence } from '../../tools/chaos/audit.ts'
import { planRun } from '../../tools/chaos/plan.ts'
import { sabotaged } from '../../tools/chaos/sabotage.ts'

const [A, B] = ['task00000', 'task00001']
const bubblesOf = (...texts: string[]) => texts.map((text) => ({ kind: 'text', text }) as Bubble)
const answer = (tag: string) => `(${tag} part 0) Finished.`
const seen = (asked: string[], ...damaged: string[]) => ({ asked, damagedAttachments: new Set(damaged) })
const FIRST_END = { id: '1', state: 'replied' }
const TOLD_OF_FILE: Partial<Evidence> = {
  tasks: [{ tag: A, id: 1n, kind: 'file-out' }],
  bubbles: bubblesOf(answer(A), 'report-00000.txt could not be sent'),
}

const CLEAN: Evidence = {
  tasks: [
    { tag: A, id: 1n, kind: 'shell' },
    { tag: B, id: 2n, kind: 'text' },
  ],
  ids: ['1', '2'],
  bubbles: bubblesOf(answer(A), answer(B)),
  seen: seen([A, B]),
  effects: [A],
  refusedUploads: [],
  journal: [FIRST_END, { id: '2', state: 'replied' }],
}

describe('the audit of a chaos run', () => {
  it.each<[string[], Partial<Evidence>]>([
    [[], {}],
    [['messages without an outcome'], { journal: [FIRST_END, { id: '2', state: 'running' }] }],
    [['messages without an outcome', 'answers missing or incomplete'], { bubbles: bubblesOf(answer(A)) }],
    [['answers missing or incomplete'], { tasks: [CLEAN.tasks[0]!, { tag: B, id: 2n, kind: 'long' }] }],
    [['answers missing or incomplete'], { tasks: [{ tag: A, id: 1n, kind: 'file-out' }] }],
    [['answers missing or incomplete'], TOLD_OF_FILE],
    [[], { ...TOLD_OF_FILE, refusedUploads: [hash('md5', `${A}\n`)] }],
    [['side effects repeated'], { effects: [A, A] }],
    [['side effects missing'], { effects: [] }],
    [['messages put to the model twice'], { seen: seen([A, A, B]) }],
    [['turns out of order'], { seen: seen([B, A]) }],
    [['answers out of order'], { bubbles: bubblesOf(answer(B), answer(A)) }],
    [['answers shown twice'], { bubbles: bubblesOf(answer(A), answer(B), answer(A)) }],
    [['attachments lost or damaged'], { seen: seen([A, B], B) }],
    [['failures without a cause'], { journal: [FIRST_END, { id: '2', state: 'failed', stage: 'session' }] }],
  ])('finds %j', (names, change) => {
    const { faults } = audit({ ...CLEAN, ...change })
    expect(Object.entries(faults).flatMap(([name, cases]) => (cases.length > 0 ? name : []))).toEqual(names)
  })
})

describe('the set-up of a chaos run', () => {
  it('follows from its seed alone', () => {
    expect(planRun('a', 100, 20)).toEqual(planRun('a', 100, 20))
    expect(planRun('b', 100, 20)).not.toEqual(planRun('a', 100, 20))
  })

  it.each(['cursor-first', 'blind-recovery'] as const)('refuses the sabotage %s once its place is gone', (name) => {
    expect(() => sabotaged('export function apply() {}', name)).toThrow(`"${name}" needs one match`)
  })
})
