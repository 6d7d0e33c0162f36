import { hash } from 'node:crypto'
import { describe, expect, it } from 'vitest'
import { en } from '../../lib/text/wording/notices.ts'
import { nothingSeen, type Seen } from '../../tools/chaos/agent.ts'
import { audit, type Evidence } from '../../tools/chaos/audit.ts'
import { planRun } from '../../tools/chaos/plan.ts'
import { sabotaged } from '../../tools/chaos/sabotage.ts'
import { type Kind, type Task, taskAt } from '../../tools/chaos/tasks.ts'
import { type Deeds, nothingDone } from '../../tools/chaos/user.ts'
import type { Bubble } from '../support/wechat/index.ts'
import { HOUR_MS } from '../support/wechat/switches.ts'

const [A, B, JOB, NOTE] = ['task00000', 'task00001', 'job00000', 'note00000']
const answer = (label: string) => `(${label} part 0) Finished.`
const failed = (label: string, why: string) => en.notice.failed(`“${label}”`, why)
const interrupted = (label: string) => failed(label, en.notice.toolOutcomeUnknown('bash', '/retry'))
const stopped = (label: string) => `⏹ Stopped “${label}”.`
const retrying = (label: string) => `🔁 Retrying “${label}”.`
const cutOff = en.notice.lostWork([en.background.job(`echo ${JOB}`)], false, false)

/** How a run differs from a clean one, in which the owner asks for a command (A) and then for a text (B). */
interface Case extends Partial<Omit<Evidence, 'deeds' | 'seen'>> {
  a?: Kind
  b?: Partial<Task>
  /** What the owner's phone shows, and a guest's. */
  owner?: string[]
  guest?: string[]
  deeds?: Partial<Deeds>
  seen?: Partial<Seen>
}

function faultsOf({ a = 'shell', b, owner = [answer(A), answer(B)], guest = [], deeds, seen, ...rest }: Case) {
  const { faults } = audit({
    tasks: [taskAt(0, a), taskAt(1, 'text', b)],
    phones: [owner, guest].map((texts) => texts.map((text) => ({ kind: 'text', text }) as Bubble)),
    ids: ['1', '2'],
    deeds: { ...nothingDone(), ...deeds },
    seen: { ...nothingSeen(), asked: [A, B], ...seen },
    effects: [A],
    refusedUploads: [],
    sleeps: [],
    ended: new Set(['1', '2']),
    ...rest,
  })
  return Object.entries(faults).flatMap(([name, cases]) => (cases.length > 0 ? name : []))
}

const TOLD_OF_FILE: Case = { a: 'file-out', owner: [answer(A), answer(B), 'report-00000.txt could not be sent'] }
const STOPPED: Case = { a: 'stop', deeds: { stops: [A] }, owner: [stopped(A), answer(B)] }
const RETRIED: Case = {
  owner: [interrupted(A), answer(B), retrying(A), answer(A)],
  deeds: { retries: [A] },
  seen: { asked: [A, B, A] },
}
const stale = (more: number, ...labels: string[]) =>
  en.notice.stale(
    labels.map((label) => en.notice.aged(`“${label}”`, 3 * HOUR_MS)),
    more,
    2,
  )
const OVERSLEPT: Case = { sleeps: [{ forMs: 3 * HOUR_MS, sent: [A, B], asked: 0 }], a: 'text', effects: [] }
const sessions = (...names: string[]) => ({ sessions: new Map(names.map((name, at) => [[A, B][at]!, name])) })

describe('the audit of a chaos run', () => {
  it.each<[string, Case]>([
    ['a clean run', {}],
    ['a refused file with its notice', { ...TOLD_OF_FILE, refusedUploads: [hash('md5', `${A}\n`)] }],
    ['a task that was stopped', { ...STOPPED, effects: [] }],
    ['a step repeated by /retry after a warning', { ...RETRIED, effects: [A, A] }],
    ['stale tasks, listed', { ...OVERSLEPT, owner: [stale(0, A, B)], seen: { asked: [] } }],
    ['stale tasks, counted', { ...OVERSLEPT, owner: [stale(1, A)], seen: { asked: [] } }],
    ['an approved command', { a: 'approval', deeds: { approvals: [A] } }],
    ['a new conversation', { b: { command: '/new' }, seen: sessions('one', 'two') }],
    ['a guest’s answer', { b: { person: 1 }, owner: [answer(A)], guest: [answer(B)] }],
    ['a job that is reported', { a: 'job', owner: [answer(A), answer(B), answer(JOB)] }],
    ['a job that was cut off, with its notice', { a: 'job', owner: [answer(A), cutOff, answer(B)] }],
    ['a job that is cut off again after /retry', { ...RETRIED, a: 'job', owner: [cutOff, ...RETRIED.owner!, cutOff] }],
  ])('accepts %s', (_, change) => expect(faultsOf(change)).toEqual([]))

  it.each<[string, Case]>([
    ['messages without an outcome', { ended: new Set(['1']) }],
    ['messages without an outcome', { owner: [answer(A)] }],
    ['messages without an outcome', { ...OVERSLEPT, owner: [stale(0, A)], seen: { asked: [] } }],
    ['answers missing or incomplete', { b: { kind: 'long' } }],
    ['answers missing or incomplete', { a: 'file-out' }],
    ['answers missing or incomplete', TOLD_OF_FILE],
    ['side effects repeated', { effects: [A, A] }],
    ['side effects repeated', { ...RETRIED, effects: [A, A, A] }],
    ['side effects missing', { effects: [] }],
    ['messages put to the model twice', { seen: { asked: [A, A, B] } }],
    ['turns out of order', { seen: { asked: [B, A] } }],
    ['turns in the wrong conversation', { seen: sessions('one', 'two') }],
    ['turns in the wrong conversation', { b: { command: '/new' }, seen: sessions('one', 'one') }],
    ['answers out of order', { owner: [answer(B), answer(A)] }],
    ['answers shown twice', { owner: [answer(A), answer(B), answer(A)] }],
    ['answers shown twice', { owner: [interrupted(A), answer(A), answer(B)] }],
    ['answers shown twice', { a: 'job', owner: [answer(A), cutOff, answer(B), cutOff] }],
    ['answers shown twice', { ...RETRIED, a: 'job', owner: [cutOff, ...RETRIED.owner!, cutOff, cutOff] }],
    ['attachments lost or damaged', { seen: { damagedAttachments: new Set([B]) } }],
    ['failures without a cause', { owner: [answer(A), failed(B, 'Something went wrong.')] }],
    ['failures without a cause', { owner: [answer(A), stale(0, B)] }],
    ['failures without a cause', { owner: [answer(A), stopped(B)] }],
    ['work that ran without consent', { a: 'approval' }],
    ['work that ran without consent', STOPPED],
    ['work that ran without consent', OVERSLEPT],
    ['work that ran without consent', { effects: [A, 'desk00001'] }],
    ['work that ran without consent', { b: { person: 1 }, owner: [answer(A)], guest: [answer(B)], effects: [A, B] }],
    ['texts that reached the wrong person', { guest: [answer(B)] }],
    ['texts that reached the wrong person', { owner: [answer(A), answer(B), 'desk00000'] }],
    ['texts that reached the wrong person', { seen: { strays: new Set([B]) } }],
    ['awaited work that ended in silence', { a: 'job' }],
    ['awaited work that ended in silence', { a: 'steer', deeds: { notes: [NOTE] } }],
    ['awaited work that ended in silence', { ...RETRIED, owner: [interrupted(A), answer(B), retrying(A)] }],
  ])('finds %s (%#)', (name, change) => expect(faultsOf(change)).toEqual([name]))
})

describe('the set-up of a chaos run', () => {
  it('follows from its seed alone', () => {
    expect(planRun('a', 100, 20)).toEqual(planRun('a', 100, 20))
    expect(planRun('b', 100, 20)).not.toEqual(planRun('a', 100, 20))
  })

  it('refuses a sabotage whose place is gone', () => {
    expect(() => sabotaged('export function apply() {}', 'cursor-first')).toThrow('"cursor-first" needs one match')
  })
})
