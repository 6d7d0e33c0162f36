// Judges a run by what the phone shows, what the model was asked and what the shell did.
import { hash } from 'node:crypto'
import type { Bubble } from '../../test/support/wechat/index.ts'
import { deliverableOf, paragraphsOf, type Seen } from './actors.ts'
import { hasEffect, type Task } from './plan.ts'

export interface Evidence {
  tasks: Task[]
  /** Every message that the user sent, commands and attachments too. */
  ids: string[]
  bubbles: Bubble[]
  seen: Seen
  /** The lines that the shell commands appended. */
  effects: string[]
  /** The MD5 of each file that the server refused to take. */
  refusedUploads: string[]
  journal: { id?: string; state?: string; stage?: string; dshId?: string; carryOn?: true; with?: string }[]
}

const ENDS = ['replied', 'failed', 'timeout', 'stopped']
/** A paragraph of an answer, or a notice that stands in for one. */
const MARK = /\((task\d{5}) part (\d+)\)|“(task\d{5})” did not finish/g

const repeated = (values: string[]) =>
  [...Map.groupBy(values, (value) => value).values()].flatMap((all) => all[1] ?? [])
/** The values that come after one that should follow them. */
const misplaced = (values: string[]) => [...new Set(values)].filter((value, at, all) => value < (all[at - 1] ?? ''))

export function isFinished(journal: Evidence['journal']): boolean {
  const states = new Map(journal.flatMap(({ id, state }) => (state ? [[id, state]] : [])))
  return [...states.values()].every((state) => ENDS.includes(state))
}

/** For each kind of fault, the tasks or message ids that have it. */
export function audit({ tasks, ids, bubbles, seen, effects, refusedUploads, journal }: Evidence) {
  const marks = bubbles.flatMap(({ text = '' }) =>
    Array.from(text.matchAll(MARK), ([, tag, part, noticed]) => (tag ? `${tag}/${part!.padStart(2, '0')}` : noticed!)),
  )
  const shown = new Set(marks)
  const files = bubbles.filter(({ kind }) => kind === 'file')
  const ends = new Map(journal.flatMap((line) => (line.id && ENDS.includes(line.state!) ? [[line.id, line]] : [])))
  const tagsWhere = (isFaulty: (task: Task) => unknown) => tasks.filter(isFaulty).map(({ tag }) => tag)

  const partsShown = (task: Task) =>
    Array.from({ length: paragraphsOf(task) }, (_, n) => shown.has(`${task.tag}/${String(n).padStart(2, '0')}`))
  const isAnswered = (task: Task) => partsShown(task).includes(true)
  const hasFile = (task: Task) =>
    files.some(({ name, bytes }) => name === deliverableOf(task) && String(bytes).trim() === task.tag)
  const isToldOfRefusal = (task: Task) =>
    refusedUploads.includes(hash('md5', `${task.tag}\n`)) &&
    bubbles.some(({ text }) => text?.includes(`${deliverableOf(task)} could not be sent`))
  const isWhole = (task: Task) =>
    !partsShown(task).includes(false) && (task.kind !== 'file-out' || hasFile(task) || isToldOfRefusal(task))
  const endOf = (task: Task) => ends.get(String(task.id))
  const silent = tasks.filter((task) => !isAnswered(task) && !shown.has(task.tag)).map(({ id }) => String(id))

  const faults = {
    'messages without an outcome': [...new Set([...ids.filter((id) => !ends.has(id)), ...silent])],
    'side effects repeated': repeated(effects),
    'side effects missing': tagsWhere((task) => hasEffect(task) && isAnswered(task) && !effects.includes(task.tag)),
    'messages put to the model twice': repeated(seen.asked),
    'turns out of order': misplaced(seen.asked),
    'answers missing or incomplete': tagsWhere((task) => endOf(task)?.state === 'replied' && !isWhole(task)),
    'answers out of order': misplaced(marks),
    'answers shown twice': [
      ...new Set([
        ...repeated(marks).map((mark) => mark.split('/')[0]!),
        ...repeated(files.map(({ name = '' }) => name)),
        ...tagsWhere((task) => isAnswered(task) && shown.has(task.tag)),
      ]),
    ],
    'attachments lost or damaged': [...seen.damagedAttachments],
    'failures without a cause': tagsWhere((task) => {
      const { state = 'replied', stage } = endOf(task) ?? {}
      return state !== 'replied' && stage !== 'recover' && task.kind !== 'model-error'
    }),
  }
  const attempts = journal.filter((line) => line.dshId && !line.with)
  const distinct = (lines: typeof journal) => new Set(lines.map(({ dshId }) => dshId)).size
  const outcomes = {
    answered: tagsWhere(isAnswered).length,
    'told of a model error': tagsWhere((task) => shown.has(task.tag) && endOf(task)?.stage === 'turn').length,
    'told of an interruption': tagsWhere((task) => shown.has(task.tag) && endOf(task)?.stage === 'recover').length,
    'told of a refused file': tagsWhere(isToldOfRefusal).length,
    'handed over again, unseen by the model': attempts.length - distinct(attempts),
    'carried on after an interruption': distinct(attempts.filter(({ carryOn }) => carryOn)),
  }
  return { faults, outcomes }
}
