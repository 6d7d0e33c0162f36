// The model of a chaos run. It does as it is told and takes no care: unless it sees that its command has succeeded
// since it was last asked, it runs it. So only the bridge stands between a crash and a repeated side effect.
import { readFileSync } from 'node:fs'
import { bash, call, httpError, type ModelRequest, type Reply } from '../../test/support/model.ts'
import { contentOf, deliverableOf, indexOf, labelOf, labelsIn, paragraphsOf, type Task } from './tasks.ts'

/** How many steps a task that is to be steered waits for its note. */
const STEPS_FOR_A_NOTE = 5
export const ENDS = ['replied', 'failed', 'timeout', 'stopped']

export interface Seen {
  /** The label of each task and note that was put to the model, in order. */
  asked: string[]
  /** The session in which each task was first asked. */
  sessions: Map<string, string>
  /** For each note and job that the model has heard of, the task in whose turn that was, if any. */
  heardIn: Map<string, string | undefined>
  /** Labels that turned up in another person's conversation, or as the answer to another question. */
  strays: Set<string>
  damagedAttachments: Set<string>
}

export interface Surroundings {
  effectsPath: string
  /** Differs from one DSH process to the next. */
  process(): number
  /** Whether the turn that is carried on in this session began with a job or a note. A request does not show that. */
  carriesOnNews(session: string): boolean
  /** Whether the bridge has brought the last message with this text to an end. */
  hasEnded(text: string): boolean
  /** Whether the bridge has taken an answer with these words. A kill can make DSH forget one that it has. */
  hasTaken(words: string): boolean
  /** The model has begun on a task. */
  onWorking(task: Task): void
  /** Resolves once the phone says that the task was stopped, or has failed. */
  noticed(task: Task): Promise<unknown>
}

/** The part of the surroundings that the bridge's journal tells. */
export function factsIn(journal: () => Record<string, any>[]) {
  const received = () => journal().filter(({ state }) => state === 'received')
  return {
    carriesOnNews(session: string) {
      const id = journal().findLast((line) => line.carryOn && line.session === session)?.id ?? ''
      return id.startsWith('turn-') || received().some((line) => line.id === id && line.text?.startsWith('note'))
    },
    hasEnded(text: string) {
      const message = received().findLast((line) => line.text === text)
      return message !== undefined && journal().some(({ id, state }) => id === message.id && ENDS.includes(state))
    },
    hasTaken: (words: string) => journal().some(({ out }) => out && JSON.stringify(out).includes(words)),
  }
}

export const nothingSeen = (): Seen => ({
  asked: [],
  sessions: new Map(),
  heardIn: new Map(),
  strays: new Set(),
  damagedAttachments: new Set(),
})

const labelsOf = ({ content }: ModelRequest['messages'][number]) => labelsIn(JSON.stringify(content))
const isTask = (label: string) => label.startsWith('task')

function answerTo(task: Task): string[] {
  const filler = { long: '很长的回答 and so on. '.repeat(12), 'file-out': `See deliverables/${deliverableOf(task)}` }
  const words = task.kind === 'long' || task.kind === 'file-out' ? filler[task.kind] : 'Finished.'
  return Array.from({ length: paragraphsOf(task) }, (_, n) => `(${task.tag} part ${n}) ${words}`)
}

/** The notes and finished jobs that no answer has mentioned yet, or only one that was cut off. */
function newsIn({ messages }: ModelRequest, wasCutOff: (label: string) => boolean): string[] {
  const labelsBy = (role: string) => messages.filter((message) => message.role === role).flatMap(labelsOf)
  const told = new Set(labelsBy('assistant').filter((label) => !wasCutOff(label)))
  return [...new Set(labelsBy('user'))].filter((label) => /^(note|job)/.test(label) && !told.has(label))
}

export function scriptedAgent(tasks: Task[], around: Surroundings) {
  const seen = nothingSeen()
  /** For each session of each process, the task whose tool call is out. */
  const working = new Map<string, Task>()
  const places = new Set<string>()
  /** For each note and job, the process in which the model last mentioned it. */
  const mentionedIn = new Map<string, number>()
  const taskOf = (label: string | undefined) => (label ? tasks[indexOf(label)] : undefined)
  const noted = (label: string) => `(${label} part 0) Noted.`
  const effect = (label: string) => `echo ${label} >> ${around.effectsPath}; echo "ran $((1+1))"`
  const askToRun = (label: string) =>
    bash(effect(label), { sandbox_permissions: 'danger-full-access', justification: `For ${label}` })

  /** Records what is new in a request, and gives the task whose turn it is. A job or a note may have a turn alone. */
  function read({ prompts, sessionId, step }: ModelRequest, underWay: Task | undefined): Task | undefined {
    const labels = prompts.map((prompt) => labelsIn(prompt)[0] ?? '')
    const firstSights = labels.map((label, at) => !places.has(`${sessionId} ${at} ${label}`))
    const isNew = (at: number) => firstSights[at] || (step === 0 && at === labels.length - 1)
    const fresh = labels.filter((label, at) => label && isNew(at))
    labels.forEach((label, at) => places.add(`${sessionId} ${at} ${label}`))
    const person = taskOf(labels.find(Boolean))?.person
    for (const label of prompts.flatMap(labelsIn)) if (taskOf(label)?.person !== person) seen.strays.add(label)

    // A prompt without a label asks to carry on with what came before it.
    const carriedOn = () => {
      const latest = labels.findLast(Boolean) ?? ''
      return isTask(latest) || !around.carriesOnNews(sessionId) ? labels.findLast(isTask) : undefined
    }
    const asksToCarryOn = labels.some((label, at) => !label && (firstSights[at] || at === labels.length - 1))
    const tag = fresh.findLast(isTask) ?? underWay?.tag ?? (asksToCarryOn ? carriedOn() : undefined)
    for (const label of fresh) {
      if (!label.startsWith('job')) seen.asked.push(label)
      if (!isTask(label)) seen.heardIn.set(label, tag)
      else if (!seen.sessions.has(label)) seen.sessions.set(label, sessionId)
    }
    return taskOf(tag)
  }

  /** What the task needs before its answer, if anything. */
  function nextStep(task: Task, request: ModelRequest, hasCalled: boolean): Reply | undefined {
    const { tag, kind, person, jobMs = 0 } = task
    const { messages, prompts, step } = request
    const since = messages.findLastIndex((message) => message.role === 'user' && labelsOf(message).includes(tag))
    const results = JSON.stringify(messages.slice(since).filter(({ role }) => role === 'tool'))
    if (kind === 'steer') {
      const waits = step < STEPS_FOR_A_NOTE && !seen.heardIn.has(labelOf('note', task))
      return waits ? { ...call('get_goal'), delayMs: 30 * step } : undefined
    }
    for (const label of labelsIn(results)) {
      if (label.startsWith('choice') && label !== labelOf('choice', task)) seen.strays.add(label)
    }
    if (hasCalled || /ran 2|started background job/i.test(results)) return undefined
    const report = `deliverables/${deliverableOf(task)}`
    switch (kind) {
      case 'model-error':
        return seen.asked.indexOf(tag) === seen.asked.lastIndexOf(tag) ? httpError(400) : undefined
      case 'file-in': {
        const path = /saved at (.*)\]/.exec(prompts.findLast((prompt) => prompt.includes(tag)) ?? '')?.[1]
        if (!path || readFileSync(path, 'utf8') !== contentOf(task)) seen.damagedAttachments.add(tag)
        return undefined
      }
      case 'file-out':
        if (person > 0) return call('write', { file_path: report, content: `${tag}\n` })
        return bash(`mkdir -p deliverables; echo ${tag} > ${report}; ${effect(tag)}`)
      case 'shell':
        return bash(effect(tag))
      case 'approval':
        return askToRun(tag)
      case 'question':
        return call('ask_user_question', { questions: [{ id: 'which', question: `Which one for ${tag}?` }] })
      case 'stop':
        return { ...bash(effect(tag)), before: around.noticed(task) }
      case 'job':
        return bash(`${effect(labelOf('job', task))}; sleep ${jobMs / 1000}`, { run_in_background: true })
      default:
        return undefined
    }
  }

  function reply(request: ModelRequest): Reply {
    const { prompt, sessionId, step } = request
    // Nobody answers the card of a desktop turn, so its command must never run.
    if (prompt.startsWith('desk')) return step === 0 && indexOf(prompt) % 2 ? askToRun(prompt) : { text: prompt }
    const key = `${around.process()} ${sessionId}`
    const lastCall = request.messages.findLast(({ role }) => role === 'assistant')?.tool_calls
    // The call of a turn that was stopped never reaches the conversation, and gets no result.
    const called = working.get(key)
    const isBack = lastCall && (called?.kind !== 'stop' || JSON.stringify(lastCall).includes(called.tag))
    const underWay = isBack ? called : undefined
    const task = read(request, underWay)
    const hasCalled = task === underWay && !(step === 0 && labelsIn(prompt).some(isTask))
    const next = task && nextStep(task, request, hasCalled)
    working.delete(key)
    if (task) around.onWorking(task)
    if (task && next?.calls) working.set(key, task)
    const latest = request.prompts.flatMap(labelsIn).at(-1)
    const isOfThisTurn = (label: string) => (task ? seen.heardIn.get(label) === task.tag : label === latest)
    if (next) return next
    // A job that a /retry has run again ends twice, and may do so within one turn.
    const news = newsIn(request, (label) => isOfThisTurn(label) && mentionedIn.get(label) !== around.process())
      .filter((label) => !mentionedIn.has(label) || !around.hasTaken(noted(label)))
      // A note stays in the conversation after its turn has ended in a notice.
      .filter((label) => isOfThisTurn(label) || !around.hasEnded(label))
    for (const label of news) mentionedIn.set(label, around.process())
    return { text: [...(task ? answerTo(task) : []), ...news.map(noted)].join('\n\n') || 'There is no task here.' }
  }

  return { seen, reply }
}
