// The whole bridge in this process, between a simulated WeChat and a simulated agent, on a disk that can fill up and
// a computer that can lose power. The test that uses it puts `SimulatedLink` in the place of lib/wechat/link.ts.
import { EventEmitter } from 'node:events'
import { fstatSync, readFileSync, statSync, truncateSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { vi } from 'vitest'
import { sessionPrefix } from '../../lib/dsh/session-ids.ts'
import { Wakeup } from '../../lib/store/wakeup.ts'
import { diskFull, fileHandle, journalFiles } from './in-process.ts'

export const OWNER = 'owner@im.wechat'
export const GUEST = 'guest@im.wechat'
export const STRANGER = 'stranger@im.wechat'
export const QUOTA = 5

export type Network = 'up' | 'down' | 'receipts-lost' | 'refusing'

/** What a message asks of the agent; its text is `<job> <number>`. */
export type Job = 'short' | 'long' | 'slow' | 'tool' | 'error' | 'hang'
const JOB_MS: Record<Job, number> = { short: 0, long: 0, error: 0, slow: 4000, tool: 4000, hang: Infinity }

/** Every word of every answer is different, so that a lost or doubled one shows. */
export const wordsFor = (text: string) =>
  Array.from({ length: text.startsWith('long') ? 150 : 1 }, (_, i) => `w${text.split(' ')[1]}.${i}`)

interface AgentRun {
  text: string
  sender: string
  session: string
  /** All that the agent was given. */
  input: string
  isCarriedOn: boolean
  /** The run that it was steered into. */
  joins?: AgentRun
  result?: object
}

/** All that outlives the bridge. */
export class World {
  static current: World

  /** Every message that the server hands out, replays too. A cursor is a position in it. */
  readonly inbox: any[] = []
  readonly news = new Wakeup()
  readonly phone: { to: string; text: string }[] = []
  /** By attempt id, oldest first: the session's log. */
  readonly runs = new Map<string, AgentRun>()
  /** Broken promises that show at one moment only. */
  readonly violations: string[] = []
  cursor = 0
  isFirstPoll = false
  network: Network = 'up'
  isDiskFull = false
  /** The power fails after this many more steps of the bridge's. */
  fuse = Infinity
  isDead = false

  readonly #folder: string
  readonly #textByClientId = new Map<string, string>()
  readonly #accepted = new Set<string>()
  readonly #refused = new Set<string>()
  readonly #sendsLeft = new Map<string, number>()
  readonly #timers = new Set<NodeJS.Timeout>()
  #durable = ''
  #durableBytes = 0

  constructor(folder: string) {
    World.current = this
    this.#folder = folder
    this.#takeOverDisk()
  }

  write(from: string, text: string, ageMs = 0) {
    const message_id = String(this.inbox.length + 1)
    const item_list = [{ type: 1, text_item: { text } }]
    this.#sendsLeft.set(from, QUOTA)
    this.hand({ message_id, from_user_id: from, message_type: 1, create_time_ms: Date.now() - ageMs, item_list })
    return message_id
  }

  hand(message: object) {
    this.inbox.push(message)
    this.news.notify()
  }

  /** Counts a step, and gives whether the computer is still on. */
  step() {
    this.isDead ||= this.fuse-- <= 0
    return !this.isDead
  }

  expectDurable(what: string, ...marks: string[]) {
    const isThere = this.#durable.split('\n').some((line) => marks.every((mark) => line.includes(mark)))
    if (!isThere) this.violations.push(`${what} before the journal had ${marks.join(' ')}`)
  }

  send({ to, clientId, text }) {
    const unknown = { outcome: 'unknown', code: 'ECONNRESET' }
    if (!this.step()) return unknown
    if (!text.includes('ENOSPC')) this.expectDurable('a send', '"bubble"', clientId)
    if ((this.#textByClientId.get(clientId) ?? text) !== text) this.violations.push(`two texts under ${clientId}`)
    this.#textByClientId.set(clientId, text)
    if (this.network === 'down') return unknown
    if (!this.#accepted.has(clientId)) {
      const left = this.#sendsLeft.get(to) ?? 0
      if (this.network === 'refusing' || left === 0 || this.#refused.has(clientId)) {
        this.#refused.add(clientId)
        return this.step() ? { outcome: 'refused', code: 'RET_-2' } : unknown
      }
      this.#sendsLeft.set(to, left - 1)
      this.#accepted.add(clientId)
      this.phone.push({ to, text })
    }
    return this.step() && this.network !== 'receipts-lost' ? { outcome: 'accepted', messageId: clientId } : unknown
  }

  /** As much of the host as the bridge's own work and the simulated commands need. */
  readonly host = Object.assign(new EventEmitter(), {
    open: async (id: string, options: { cwd: string }) => ({
      id,
      cwd: options.cwd,
      commands: () => [],
      setPermission() {},
      flush: async () => {},
      deliver: (dshId: string, { text }) => this.#deliver(id, dshId, text),
      inspect: async (dshId: string) => {
        const run = this.runs.get(dshId)
        const result = (run?.joins ?? run)?.result
        return result ? { kind: 'ended', number: 1, result, isSteered: Boolean(run?.joins) } : { kind: 'unseen' }
      },
    }),
    live: () => undefined,
    allLive: () => [],
    guests: { admitOnly() {}, stopBarred() {} },
    catalog: {
      facts: async () => undefined,
      defaultPreset: async () => 'standard',
      resolveModel: () => ({ provider: 'p', model: 'old' }),
      sessions: async () => [],
    },
  })

  /** Ends the turns that ran. After a power cut, only `share` of what was not synced is left on the disk. */
  reboot(share: number) {
    for (const timer of this.#timers) clearTimeout(timer)
    for (const run of this.runs.values()) {
      run.result ??= { kind: 'interrupted', unknownCalls: run.text.startsWith('tool') ? ['bash'] : [] }
    }
    for (const path of journalFiles(this.#folder).map((name) => join(this.#folder, name))) {
      if (this.isDead)
        truncateSync(path, this.#durableBytes + Math.floor((statSync(path).size - this.#durableBytes) * share))
    }
    Object.assign(this, { isDead: false, fuse: Infinity })
  }

  #deliver(session: string, dshId: string, input: string) {
    const sender = session.startsWith(sessionPrefix('owner', OWNER)) ? OWNER : GUEST
    const ended = Promise.withResolvers<object>()
    const turn = {
      claimed: Promise.resolve(1),
      ended: ended.promise,
      step: { kind: 'thinking' },
      onLife: () => () => {},
      steer: (async () => false) as (dshId: string, input: { text: string }) => Promise<boolean>,
      withdraw() {},
    }
    if (!this.step()) return { ...turn, cancel: () => ended.resolve({ kind: 'cancelled' }) }

    this.expectDurable('a turn', '"delivered"', `"${dshId}"`)
    const earlier = [...this.runs.values()].filter((run) => run.sender === sender && !run.joins)
    if (earlier.some(({ result }) => !result)) this.violations.push(`${dshId} began while another turn ran`)
    if (this.runs.has(dshId)) this.violations.push(`${dshId} ran twice`)
    // The bridge's own words to the agent stand in brackets.
    const text = /^\w+ \d+$/m.exec(input)?.[0] ?? earlier.at(-1)!.text
    const run: AgentRun = { sender, session, text, input, isCarriedOn: input.startsWith('[') }
    this.runs.set(dshId, run)
    turn.steer = async (steeredId, steered) => {
      if (run.result || !this.step()) return false
      this.expectDurable('a steer', '"delivered"', `"${steeredId}"`)
      if (this.runs.has(steeredId)) this.violations.push(`${steeredId} was steered in twice`)
      this.runs.set(steeredId, { ...run, text: steered.text.split('\n')[0], input: steered.text, joins: run })
      return true
    }

    const end = (result: object) => {
      if (this.step()) run.result ??= result
      ended.resolve(run.result ?? { kind: 'cancelled' })
    }
    const job = run.text.split(' ')[0] as Job
    const result =
      job === 'error'
        ? { kind: 'error', error: { code: 'SERVER', message: '' } }
        : { kind: 'answer', text: wordsFor(run.text).join(' '), truncated: false, presented: [] }
    if (job !== 'hang') this.#timers.add(setTimeout(end, JOB_MS[job], result))
    return { ...turn, cancel: () => end({ kind: 'cancelled' }) }
  }

  #takeOverDisk() {
    const isFull = () => this.isDiskFull
    const step = () => this.step()
    const markDurable = (fd: number) => {
      const [name] = journalFiles(this.#folder)
      const path = name && join(this.#folder, name)
      if (!path || fstatSync(fd).ino !== statSync(path).ino) return
      this.#durable = readFileSync(path, 'utf8')
      this.#durableBytes = statSync(path).size
    }
    vi.spyOn(fileHandle, 'appendFile').mockImplementation(async function (this: any, bytes: any) {
      if (!step()) throw diskFull()
      writeSync(this.fd, isFull() ? bytes.subarray(0, bytes.length >> 1) : bytes)
      if (isFull()) throw diskFull()
    })
    vi.spyOn(fileHandle, 'datasync').mockImplementation(async function (this: any) {
      if (!step()) throw diskFull()
      markDurable(this.fd)
    })
    vi.spyOn(fileHandle, 'sync').mockImplementation(async function (this: any) {
      markDurable(this.fd)
    })
  }
}

export class SimulatedLink {
  /** The newest, for tests that take its parts away. */
  static current: SimulatedLink
  readonly health = { state: 'connected' }
  readonly carrier = { bot: 'bot', send: async (envelope) => World.current.send(envelope) }
  #isClosed = false

  async connect(_account: unknown, { receive }) {
    SimulatedLink.current = this
    // A batch that is cut off by the closing journal comes again.
    this.#poll(World.current, receive).catch((error) => this.#isClosed || World.current.violations.push(String(error)))
  }

  async disconnect() {
    this.#isClosed = true
    World.current.news.notify()
  }

  async #poll(world: World, receive) {
    while (!this.#isClosed) {
      const batch = world.inbox.slice(world.cursor)
      if (batch.length === 0 || !world.step()) {
        await world.news.wait()
        continue
      }
      const messages = batch.map((raw) => ({ raw, writtenAt: raw.create_time_ms }))
      await receive({ messages, first: world.isFirstPoll }, 'bot')
      world.isFirstPoll = false
      if (this.#isClosed || !world.step()) return
      for (const { message_id, from_user_id } of batch) {
        if (from_user_id !== STRANGER) world.expectDurable('the cursor moved', '"received"', `"id":"${message_id}"`)
      }
      world.cursor += batch.length
    }
  }
}
