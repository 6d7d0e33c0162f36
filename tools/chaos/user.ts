// One person of a chaos run. They send their tasks, and react only to what their phone shows and the agent does.
import { gate } from '../../test/support/model.ts'
import type { Phone } from '../../test/support/wechat/index.ts'
import { realTime } from '../../test/support/wechat/world.ts'
import { isNotice, type Mark, marksIn } from './marks.ts'
import { contentOf, indexOf, labelOf, type Task } from './tasks.ts'

/** Time to read a card, in which the bridge usually gets WeChat's receipt for it. */
const READING_MS = 40
/** How long before its arrival an early /yes was written. */
const EARLY_MS = 3000

/** What the people have done, on their phones and at the desktop. */
export interface Deeds {
  /** The tag of each task that has been sent. */
  sent: string[]
  /** A task's tag for each approval of a card of its, each /stop and each /retry that was meant for it. */
  approvals: string[]
  stops: string[]
  retries: string[]
  notes: string[]
}

export const nothingDone = (): Deeds => ({ sent: [], approvals: [], stops: [], retries: [], notes: [] })

export class User {
  /** The id of each of their messages. */
  readonly ids: string[] = []
  /** How many marks their phone has shown. */
  marksShown = 0
  /** When they last wrote, on the clock of the server's record of requests. */
  wroteAt = 0

  readonly #phone: Phone
  readonly #tasks: Task[]
  readonly #deeds: Deeds
  readonly #unsent: Task[] = []
  readonly #notices = new Map<string, ReturnType<typeof gate>>()
  /** The tasks that have had their /stop or /steer, or ended without. */
  readonly #leftAlone = new Set<Task>()
  /** The tasks to retry. The first is being asked for, by its number if `#hasPicked`. */
  readonly #toRetry: Task[] = []
  #hasPicked = false
  #card: Mark | undefined
  /** Further tasks wait for the end of this one, so that its note cannot be stopped along with another turn. */
  #steered: Task | undefined
  /** They also wait for the end of a task whose question is on the screen, or they would be taken for the answer. */
  #asking: Task | undefined

  constructor(phone: Phone, tasks: Task[], deeds: Deeds) {
    this.#phone = phone
    this.#tasks = tasks
    this.#deeds = deeds
    phone.onBubble(({ text }) => {
      const marks = marksIn(text)
      this.marksShown += marks.length
      for (const mark of marks) this.#noteWaits(mark)
      // Not within the fake's handling of the send.
      setImmediate(() => {
        for (const mark of marks) this.#read(mark)
        this.#sendUnsent()
      })
    })
  }

  get hasUnsent() {
    return this.#unsent.length > 0
  }

  send(task: Task) {
    this.#unsent.push(task)
    this.#sendUnsent()
  }

  /** Gives up waiting for the end of a task. */
  goOn() {
    this.#steered = this.#asking = undefined
    this.#sendUnsent()
  }

  #sendUnsent() {
    while (!this.#steered && !this.#asking && this.hasUnsent) {
      const task = this.#unsent.shift()!
      const { id, tag, kind, command } = task
      if (command) this.say(command, { id: String(id - 2n) })
      if (kind === 'file-in') {
        this.ids.push(this.#phone.sendFile(`input-${tag.slice(4)}.txt`, contentOf(task), { id: `${id - 1n}` }))
      }
      this.say(tag, { id: String(id) })
      this.#deeds.sent.push(tag)
      if (kind === 'steer') this.#steered = task
    }
  }

  say(...message: Parameters<Phone['say']>) {
    this.ids.push(this.#phone.say(...message))
    this.wroteAt = realTime()
  }

  onWorking(task: Task) {
    if (this.#leftAlone.has(task)) return
    this.#leftAlone.add(task)
    if (task.kind === 'stop') {
      this.#deeds.stops.push(task.tag)
      this.say('/stop')
    } else if (task.kind === 'steer') {
      this.#deeds.notes.push(labelOf('note', task))
      this.say(`/steer ${labelOf('note', task)}`)
    }
  }

  noticed({ tag }: Task) {
    if (!this.#notices.has(tag)) this.#notices.set(tag, gate())
    return this.#notices.get(tag)!
  }

  #noteWaits(mark: Mark) {
    const { type, label } = mark
    if (type === 'more-stale') this.#steered = this.#asking = undefined
    const task = label ? this.#tasks[indexOf(label)] : undefined
    if (type === 'card' && task?.kind === 'question') this.#asking = task
    if (!isNotice(mark) && type !== 'part') return
    if (task === this.#asking) this.#asking = undefined
    if (task === this.#steered && (isNotice(mark) || label !== task?.tag)) this.#steered = undefined
  }

  #read(mark: Mark) {
    const { type, label } = mark
    const task = label ? this.#tasks[indexOf(label)] : undefined
    if (task?.tag === label && isNotice(mark)) this.#onNotice(task)
    if (type === 'card') this.#card = mark
    if (type === 'card' && task) setTimeout(() => this.#decide(mark, task), READING_MS)
    if (type === 'needs-code' && this.#card) this.#decideByCode(this.#card)
    if (type === 'budget-spent') this.say('/next')
    if (['retrying', 'retry-which', 'no-retry'].includes(type)) this.#onRetryReply(mark)
  }

  #onNotice(task: Task) {
    const isFirst = !this.#deeds.retries.includes(task.tag) && !this.#toRetry.includes(task)
    this.noticed(task).open()
    this.#leftAlone.add(task)
    if (task.retries && task.kind !== 'steer' && isFirst && this.#toRetry.push(task) === 1) this.say('/retry')
  }

  #onRetryReply({ type, label, detail }: Mark) {
    const [wanted] = this.#toRetry
    if (!wanted) return
    const number = new RegExp(`^(\\d+)\\W+${wanted.tag}`, 'm').exec(detail)?.[1]
    // A bare /retry means whichever request the reply names.
    if (type === 'retrying') this.#deeds.retries.push(this.#hasPicked ? wanted.tag : label)
    this.#hasPicked = number !== undefined
    if (number) return void this.say(`/retry ${number}`)
    this.#toRetry.shift()
    if (this.#toRetry.length > 0) this.say('/retry')
  }

  #decide(card: Mark, { tag, kind, decision }: Task) {
    if (card !== this.#card) return
    if (kind === 'approval' && decision === 'yes') {
      this.#deeds.approvals.push(tag)
      return void this.say('/yes')
    }
    if (kind === 'approval' && decision === 'early-yes') this.say('/yes', { ageMs: EARLY_MS })
    this.#decideByCode(card)
  }

  #decideByCode({ label, detail: code }: Mark) {
    const task = this.#tasks[indexOf(label)]!
    if (task.decision?.startsWith('desktop')) return
    if (task.kind === 'question') return void this.say(`${code} ${labelOf('choice', task)}`)
    const isYes = task.decision?.startsWith('yes')
    if (isYes) this.#deeds.approvals.push(task.tag)
    this.say(`${isYes ? '/yes' : '/no'} ${code}`)
  }
}
