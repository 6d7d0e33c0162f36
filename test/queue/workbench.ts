// The real queue and journal, with an agent in memory whose turns the test ends by hand.
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate as nextTick } from 'node:timers/promises'
import type { Conversation, Finding, Turn, TurnResult } from '../../lib/dsh/types.ts'
import type { Desk } from '../../lib/queue/desk.ts'
import { KnownIds } from '../../lib/journal/known-ids.ts'
import { Ledger } from '../../lib/queue/ledger.ts'
import type { MessageKind } from '../../lib/journal/message-entries.ts'
import { Queue } from '../../lib/queue/queue.ts'
import { searchJournal } from '../../lib/journal/reader.ts'
import { Journal } from '../../lib/journal/journal.ts'
import type { Log } from '../../lib/store/log.ts'

export const SENDER = 'ann'
export const ANSWER: TurnResult = { kind: 'answer', text: 'Done.', truncated: false, presented: [] }
const CARRY_ON = 'carry on'
const HOUR_MS = 3_600_000
const LIMITS = { deliverTimeoutMs: HOUR_MS, turnTimeoutMs: HOUR_MS, turnMaxMs: HOUR_MS }

export class Workbench {
  queue!: Queue
  /** The texts that the agent was given, in order, without the requests to carry on. */
  readonly asked: string[] = []
  /** What the queue logged as errors, and each turn that began while another ran. */
  readonly errors: unknown[] = []
  /** Opening the conversation waits for this. */
  opening: Promise<unknown> | undefined
  /** What a test puts in the place of the usual. Set them before `start`. */
  desk: Partial<Desk> = {}
  limits = {}

  readonly #root = mkdtempSync(join(tmpdir(), 'wq-queue-'))
  readonly #sessionLog = new Map<string, Finding>()
  #journal!: Journal
  #running: ((result: TurnResult) => void) | undefined
  #life = 0

  async start() {
    const ledger = new Ledger()
    const knownIds = new KnownIds()
    const log = { info() {}, warn() {}, error: (...what: unknown[]) => this.errors.push(what) } as unknown as Log
    const limits = { ...LIMITS, progressNoticeMs: 0, busyNoticeMs: 0, mergeWindowMs: HOUR_MS, ...this.limits }
    this.#journal = await Journal.open(this.#root, { ledger, knownIds })
    this.queue = new Queue({ journal: this.#journal, ledger, knownIds, log, limits, desk: this.#desk() })
    this.queue.resume()
  }

  receive(id: string, kind: MessageKind = 'text', fields: object = {}) {
    const record = this.queue.receive({ id, from: SENDER, kind, text: id, raw: {}, ...fields })
    if (record) this.queue.enqueue(record)
    return record
  }

  endTurn(result: TurnResult) {
    this.#running?.(result)
  }

  /** Lets the queue do all that it can without the agent. */
  async settle() {
    for (let round = 0; round < 3; round++) {
      await nextTick()
      await this.#journal.synced()
    }
  }

  /** Stops the queue and leaves the agent's turn running, as a reload does when the GUI holds the agent. */
  async unload() {
    await this.queue.close()
    await this.#journal.close()
  }

  /** Keeps only what is on disk at this instant. */
  async crash(unknownCalls: string[]) {
    const disk = `${this.#root}-${++this.#life}`
    cpSync(this.#root, disk, { recursive: true })
    const closed = this.unload()
    this.endTurn({ kind: 'interrupted', unknownCalls })
    await closed
    rmSync(this.#root, { recursive: true })
    cpSync(disk, this.#root, { recursive: true })
    rmSync(disk, { recursive: true })
  }

  lines(): Promise<any[]> {
    return searchJournal(this.#root, '')
  }

  async close() {
    await this.unload()
    rmSync(this.#root, { recursive: true })
  }

  #deliver(dshId: string, text: string): Turn {
    if (this.#running) this.errors.push(`${dshId} began during another turn`)
    if (text !== CARRY_ON) this.asked.push(...text.split('\n'))
    const { promise: ended, resolve } = Promise.withResolvers<TurnResult>()
    const end = (this.#running = (result) => {
      if (this.#running !== end) return
      this.#running = undefined
      this.#sessionLog.set(dshId, { kind: 'ended', number: 1, result })
      resolve(result)
    })
    const turn: Turn = {
      claimed: Promise.resolve(1),
      ended,
      step: { kind: 'thinking' },
      pulse: 0,
      waitsForPerson: false,
      cancel: () => end({ kind: 'cancelled' }),
      withdraw() {},
    }
    this.#sessionLog.set(dshId, { kind: 'running', turn })
    return turn
  }

  #desk(): Desk {
    const conversation = {
      id: 'session',
      deliver: (dshId, { text }) => this.#deliver(dshId, text),
      inspect: async (dshId) => this.#sessionLog.get(dshId) ?? { kind: 'unseen' },
    } as Conversation
    const nothing = () => undefined
    return {
      admits: () => true,
      prepare: ({ arrival }) => (arrival.kind === 'attachment' ? nextTick({}) : undefined),
      runCommand: async () => ({ reply: { told: 'done' } }),
      open: async () => (await this.opening, conversation),
      nativeCommand: nothing,
      input: (materials, carryOn) => ({
        text: carryOn ? CARRY_ON : materials.map(({ text }) => text).join('\n'),
        images: [],
      }),
      answer: async () => ({ told: 'answer' }),
      notice: () => ({ told: 'notice' }),
      isOwn: () => true,
      abandon: async () => void this.errors.push('abandoned'),
      showWorking: nothing,
      showProgress: nothing,
      showDesktopBusy: nothing,
      ...this.desk,
    }
  }
}
