// Judges a run by what the phones show, what the model was asked and what the shell did.
import { hash } from 'node:crypto'
import type { Bubble } from '../../test/support/wechat/index.ts'
import type { Seen } from './agent.ts'
import { isNotice, type Mark, marksIn } from './marks.ts'
import { deliverableOf, indexOf, labelOf, labelsIn, paragraphsOf, type Task } from './tasks.ts'
import type { Deeds } from './user.ts'

/** The default of `staleAfterMs`. */
const STALE_MS = 7_200_000

export interface Sleep {
  forMs: number
  /** The tasks that had been sent when it began, and the length that `Seen.asked` had. */
  sent: string[]
  asked: number
}

export interface Evidence {
  tasks: Task[]
  /** The id of every message, commands and attachments too. */
  ids: string[]
  deeds: Deeds
  /** Each person's bubbles. */
  phones: Bubble[][]
  seen: Seen
  sleeps: Sleep[]
  /** The lines that the shell commands appended. */
  effects: string[]
  /** The MD5 of each file that the server refused to take. */
  refusedUploads: string[]
  /** The messages that the journal has brought to an end. That can only add a fault, never excuse one. */
  ended: Set<string>
}

const count = (values: string[], value: string) => values.filter((each) => each === value).length
const unique = (values: string[]) => [...new Set(values)]
/** The values that come after one that should follow them. */
const misplaced = (values: string[]) => unique(values).filter((value, at, all) => value < (all[at - 1] ?? ''))
const partOf = ({ label, detail }: Mark) => `${label}/${detail.padStart(2, '0')}`

/** The questions about one task or label that the counts are made of. */
function factsOf({ tasks, deeds, phones, refusedUploads, sleeps }: Evidence) {
  const marks = phones.map((bubbles) => bubbles.flatMap(({ text }) => marksIn(text)))
  const personOf = (label: string) => (label.startsWith('desk') ? undefined : tasks[indexOf(label)]?.person)
  // What another phone shows is no outcome for the person who asked.
  const own = marks.flatMap((each, person) => each.filter(({ label }) => label && personOf(label) === person))
  const byLabel = Map.groupBy(own, ({ label }) => label)
  const isSleptOver = (label: string) => sleeps.at(-1)?.sent.includes(tasks[indexOf(label)]!.tag)
  const shown = (label: string, type: Mark['type']) => byLabel.get(label)?.filter((mark) => mark.type === type) ?? []
  const notices = (label: string) => byLabel.get(label)?.filter(isNotice) ?? []
  const isAnswered = (label: string) => shown(label, 'part').length > 0
  const filesOf = (task: Task) => phones[task.person]!.filter(({ name }) => name === deliverableOf(task))
  const unlisted = marks.map((each) =>
    each.reduce((sum, { type, detail }) => sum + (type === 'more-stale' ? Number(detail) : 0), 0),
  )
  return {
    /** A long list of stale requests only counts its last ones. Each call uses up one of these, if it can be meant. */
    claimUnlisted: (label: string) => isSleptOver(label) && unlisted[personOf(label)!]!-- > 0,
    marks,
    personOf,
    shown,
    notices,
    isAnswered,
    isSleptOver,
    filesOf,
    endings: (label: string) => notices(label).length + Number(isAnswered(label)),
    retries: (label: string) => count(deeds.retries, label),
    interruptions: (label: string) =>
      shown(label, 'failed').filter(({ detail }) => /^DSH was interrupted/.test(detail)),
    isToldOfRefusal: (task: Task) =>
      task.kind === 'file-out' &&
      refusedUploads.includes(hash('md5', `${task.tag}\n`)) &&
      phones[task.person]!.some(({ text }) => text?.includes(`${deliverableOf(task)} could not be sent`)),
  }
}

type Facts = ReturnType<typeof factsOf>

function withoutConsent({ tasks, deeds, effects }: Evidence, { personOf, retries, shown }: Facts) {
  const isBarred = (label: string) => {
    const { kind } = tasks[indexOf(label)] ?? {}
    if (personOf(label) !== 0) return true
    if (kind === 'approval') return count(effects, label) > count(deeds.approvals, label)
    return kind === 'stop' && count(effects, label) > retries(label)
  }
  const retriedUnasked = tasks.filter(({ tag }) => shown(tag, 'retrying').length > retries(tag))
  return [...effects.filter(isBarred), ...retriedUnasked.map(({ tag }) => tag)]
}

/** The tasks that began unasked after a long sleep. Each person's first may have been with the agent already. */
function begunThoughStale({ sleeps, seen }: Evidence, { personOf, retries }: Facts) {
  return sleeps
    .filter(({ forMs }) => forMs >= STALE_MS)
    .flatMap(({ sent, asked }) => {
      const begun = seen.asked.slice(asked).filter((label) => sent.includes(label) && retries(label) === 0)
      return [...Map.groupBy(begun, personOf).values()].flatMap((own) => own.slice(1))
    })
}

function misdirected({ phones, seen }: Evidence, { personOf }: Facts) {
  const onPhones = phones.flatMap((bubbles, person) =>
    bubbles.flatMap(({ text, bytes }) => labelsIn(text ?? String(bytes))).filter((label) => personOf(label) !== person),
  )
  return unique([...onPhones, ...seen.strays])
}

/** The jobs that the agent said it had started, the notes and the retries, of which nothing more was heard. */
function endedInSilence({ tasks, deeds, seen }: Evidence, facts: Facts) {
  const { marks, claimUnlisted, endings, isAnswered, notices, shown } = facts
  // News that the agent got in the middle of a turn shares the end of that turn.
  const isSilent = (label: string) => endings(label) + notices(seen.heardIn.get(label) ?? '').length === 0
  // So does a note that it had yet to read, if that turn is stopped.
  const isStoppedAlong = (note: string) => notices(tasks[indexOf(note)]!.tag).some(({ type }) => type !== 'failed')
  const notes = deeds.notes.filter((note) => isSilent(note) && !isStoppedAlong(note))
  const jobs = tasks
    .filter(({ kind, tag }) => kind === 'job' && isAnswered(tag))
    .map((task) => labelOf('job', task))
    .filter((job) => isSilent(job) && shown(job, 'job-ended').length === 0)
  // Such a notice names no job, so each stands for one, and first for one whose own turn the model saw begin.
  const unnamed = marks[0]!.filter(({ type }) => type === 'own-turn-ended').length
  const hadOwnTurn = (job: string) => Number(seen.heardIn.has(job) && !seen.heardIn.get(job))
  const retried = tasks.filter(({ tag }) => endings(tag) > 0 && endings(tag) <= shown(tag, 'retrying').length)
  return [
    ...jobs.sort((a, b) => hadOwnTurn(b) - hadOwnTurn(a)).slice(unnamed),
    ...[...notes, ...retried.map(({ tag }) => tag)].filter((label) => !claimUnlisted(label)),
  ]
}

/** The tasks that began a new conversation without a /new before them, or stayed in the old one after it. */
function inWrongConversation(tasks: Task[], { sessions }: Seen, { endings, shown }: Facts) {
  let previous: string | undefined
  let isNew: boolean | undefined = true
  return tasks.flatMap(({ tag, command }) => {
    // A /new may or may not be held back along with a stale task.
    const isStale = shown(tag, 'stale').length > 0 || endings(tag) === 0
    if (command === '/new') isNew ||= isStale ? undefined : true
    const session = sessions.get(tag)
    if (!session) return []
    const isWrong = isNew === (session === previous)
    ;[previous, isNew] = [session, false]
    return isWrong ? tag : []
  })
}

/** For each kind of fault, the labels or message ids that have it. */
export function audit(evidence: Evidence) {
  const { tasks, ids, deeds, seen, effects, ended } = evidence
  const facts = factsOf(evidence)
  const { marks, endings, filesOf, interruptions, isAnswered, isSleptOver, isToldOfRefusal, retries, shown } = facts
  const tagsWhere = (isFaulty: (task: Task) => unknown) => tasks.filter(isFaulty).map(({ tag }) => tag)
  const perPerson = (find: (own: Task[], shownThere: Mark[]) => string[]) =>
    marks.flatMap((shownThere, index) =>
      find(
        tasks.filter(({ person }) => person === index),
        shownThere,
      ),
    )

  const isWhole = (task: Task) =>
    unique(shown(task.tag, 'part').map(partOf)).length === paragraphsOf(task) &&
    (task.kind !== 'file-out' ||
      isToldOfRefusal(task) ||
      filesOf(task).some(({ bytes }) => String(bytes).trim() === task.tag))
  const mustHaveRun = ({ kind, person, tag, decision }: Task) =>
    person === 0 &&
    (['shell', 'file-out', 'stop'].includes(kind) ||
      (kind === 'approval' && decision !== 'both' && deeds.approvals.includes(tag)))
  /** Only a /retry after the notice that a step may have taken effect can rightly repeat that step. */
  const mayRun = (label: string) => {
    const { tag } = tasks[indexOf(label)]!
    return (
      1 + Math.min(retries(tag), interruptions(tag).length + shown(tag, 'stopped').length + shown(tag, 'stale').length)
    )
  }
  /** A retry goes to the back of the queue, and the reply to /stop goes ahead of answers. */
  const keepsItsPlace = (label: string) => label.startsWith('task') && retries(label) === 0
  const hasCause = ({ kind, tag }: Task) => {
    if (shown(tag, 'stale').length > 0 && !isSleptOver(tag)) return false
    const modelErrors = shown(tag, 'failed').filter(({ detail }) => detail.includes('Scripted failure')).length
    return shown(tag, 'failed').length <= interruptions(tag).length + (kind === 'model-error' ? modelErrors : 0)
  }
  const labels = unique(marks.flat().flatMap(({ label }) => label || []))

  const faults = {
    'messages without an outcome': unique([
      ...ids.filter((id) => !ended.has(id)),
      ...tasks.filter(({ tag }) => endings(tag) === 0 && !facts.claimUnlisted(tag)).map(({ id }) => String(id)),
    ]),
    'side effects repeated': unique(effects).filter((label) => count(effects, label) > mayRun(label)),
    'side effects missing': tagsWhere(
      (task) => mustHaveRun(task) && isAnswered(task.tag) && !effects.includes(task.tag),
    ),
    'messages put to the model twice': unique(seen.asked).filter(
      (label) => count(seen.asked, label) > 1 + retries(label),
    ),
    'turns out of order': perPerson((own) =>
      misplaced(seen.asked.filter((label) => keepsItsPlace(label) && own.includes(tasks[indexOf(label)]!))),
    ),
    'turns in the wrong conversation': perPerson((own) => inWrongConversation(own, seen, facts)),
    'answers missing or incomplete': tagsWhere((task) => isAnswered(task.tag) && !isWhole(task)),
    'answers out of order': unique([
      ...perPerson((_, there) =>
        misplaced(there.flatMap(({ type, label }) => (/part|failed/.test(type) && keepsItsPlace(label) ? label : []))),
      ),
      ...labels.filter((label) => misplaced(shown(label, 'part').map(partOf)).length > 0),
    ]),
    'answers shown twice': unique([
      ...labels.filter((label) => unique(shown(label, 'part').map(partOf)).length < shown(label, 'part').length),
      ...labels.filter((label) => endings(label) > 1 + retries(label)),
      // A /retry may start a job again, and that one may be cut off too.
      ...labels.filter((label) => label.startsWith('job') && shown(label, 'job-ended').length > mayRun(label)),
      ...tagsWhere((task) => task.kind === 'file-out' && filesOf(task).length > 1),
    ]),
    'attachments lost or damaged': [...seen.damagedAttachments],
    'failures without a cause': [
      ...tagsWhere((task) => !hasCause(task)),
      ...perPerson((own, there) => {
        const stopped = there.filter(({ type, detail }) => type === 'stopped' && !detail).map(({ label }) => label)
        return stopped.slice(own.filter(({ tag }) => deeds.stops.includes(tag)).length)
      }),
    ],
    'work that ran without consent': unique([...withoutConsent(evidence, facts), ...begunThoughStale(evidence, facts)]),
    'texts that reached the wrong person': misdirected(evidence, facts),
    'awaited work that ended in silence': endedInSilence(evidence, facts),
  }
  const all = (type: Mark['type'], prefix = '') =>
    marks.flat().filter((mark) => mark.type === type && mark.label.startsWith(prefix)).length
  const outcomes = {
    'tasks answered': tagsWhere(({ tag }) => isAnswered(tag)).length,
    'told of a model error': tagsWhere(({ tag }) => shown(tag, 'failed').length > interruptions(tag).length).length,
    'told of an interruption': tagsWhere(({ tag }) => interruptions(tag).length).length,
    'told of a refused file': tagsWhere(isToldOfRefusal).length,
    'stopped by /stop': all('stopped'),
    'held back after a sleep': all('stale'),
    'run again by /retry': all('retrying'),
    'conversations begun by /new': all('new-conversation'),
    'notes answered after /steer': all('part', 'note'),
    'cards on a phone': all('card'),
    'commands run after an approval': tagsWhere(({ kind, tag }) => kind === 'approval' && effects.includes(tag)).length,
    'jobs reported by the agent': all('part', 'job'),
    'told of a job without a report': all('job-ended') + all('own-turn-ended'),
  }
  return { faults, outcomes }
}
