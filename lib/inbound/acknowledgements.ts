import type { Config } from '../config.ts'
import type { Journal } from '../journal/journal.ts'
import type { MessageRecord } from '../journal/records.ts'
import type { Outbox } from '../outbox/outbox.ts'
import type { Consent } from '../prompts/consent.ts'
import type { Queue } from '../queue/queue.ts'
import { describeTurn } from '../replies/naming.ts'
import { clock } from '../store/clock.ts'
import type { Wording } from '../text/wording/index.ts'

export interface AcknowledgementsSetup {
  config: Pick<Config, 'queueAckText' | 'waitNoticeMs'>
  wording: Wording
  journal: Journal
  outbox: Outbox
  queue: Queue
  consent: Consent
}

/** The newest of a sender's messages that wait. What is said about them lapses when that one begins. */
interface Wait {
  record: MessageRecord
  over: AbortController
  timer?: object
}

/** Tells people that their message has to wait, and for what. One notice serves all that wait at the time. */
export class Acknowledgements {
  readonly #setup: AcknowledgementsSetup
  readonly #waits = new Map<string, Wait>()
  /** The turns whose progress a waiting sender has been given. */
  readonly #described = new WeakSet<object>()

  constructor(setup: AcknowledgementsSetup) {
    this.#setup = setup
    setup.journal.on('entry', () => {
      for (const [sender, { record }] of this.#waits)
        if (record.state === 'running' || record.outcome) this.#end(sender)
    })
  }

  /** A message has joined its sender's lane. */
  onQueued(record: MessageRecord): void {
    const { config, consent, queue } = this.#setup
    const { from, kind } = record.arrival
    const lane = queue.lane(from)
    const isSteering = kind === 'steer' && lane.current?.isRunning
    const ahead = lane.aheadOf(record)
    if (record.outcome || (!isSteering && ahead?.step.kind === 'person' && consent.remind(from))) return
    if (!isSteering && !ahead && !lane.waiting.some((request) => !request.includes(record))) return
    const timer = this.#waits.get(from)?.timer
    this.#waits.get(from)?.over.abort()
    const wait: Wait = { record, over: new AbortController(), timer }
    this.#waits.set(from, wait)
    if (isSteering)
      void this.#tellSteered(wait).catch(() => undefined) // The wait is over.
    else if (config.queueAckText) this.#say(wait, config.queueAckText)
    if (config.waitNoticeMs > 0) wait.timer ??= clock.setTimeout(() => this.#tellProgress(from), config.waitNoticeMs)
  }

  close(): void {
    for (const { timer } of this.#waits.values()) clock.clearTimeout(timer)
  }

  /** Which turn is meant is known only once the message's quote has been looked up. */
  async #tellSteered(wait: Wait): Promise<void> {
    const { journal, outbox, queue, wording } = this.#setup
    const { record } = wait
    const { from: to } = record.arrival
    await journal.until(() => record.state !== 'received', wait.over.signal)
    if (record.attempt?.joins ?? queue.lane(to).steerable([record])) this.#say(wait, wording.notice.steered)
    else if (!record.outcome) outbox.post({ to, kind: 'reply', message: record.id, text: wording.command.cannotSteer })
  }

  #tellProgress(sender: string): void {
    const { queue, wording } = this.#setup
    const wait = this.#waits.get(sender)
    const { current, waiting } = queue.lane(sender)
    if (!wait) return
    wait.timer = undefined
    const isWaiting =
      waiting.some((request) => request.includes(wait.record)) && !current?.records.includes(wait.record)
    if (!current?.isRunning || !isWaiting || this.#described.has(current)) return
    this.#described.add(current)
    this.#say(wait, wording.notice.waiting(describeTurn(current, wording)))
  }

  #say({ record, over }: Wait, text: string): void {
    this.#setup.outbox.postPassing({ to: record.arrival.from, kind: 'progress', message: record.id, text }, over.signal)
  }

  #end(sender: string): void {
    const wait = this.#waits.get(sender)
    this.#waits.delete(sender)
    clock.clearTimeout(wait?.timer)
    wait?.over.abort()
  }
}
