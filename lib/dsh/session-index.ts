import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import * as v from 'valibot'
import { readText, replaceFile } from '../store/files.ts'
import { HostError, listen, need, type Session, type SessionHeader } from './services.ts'
import { digestAgent, digestSession } from './session-digest.ts'
import { retryRead } from './session-log.ts'
import { listStored, statStored, type Listed } from './session-store.ts'

const FILE = 'session-index.json'

/** Sessions are recorded once they have been quiet this long, by when DSH has written their logs. */
const QUIET_MS = 1000

const EntrySchema = v.object({
  header: v.object({
    id: v.pipe(v.string(), v.nonEmpty()),
    createdAt: v.number(),
    cwd: v.optional(v.pipe(v.string(), v.nonEmpty())),
    origin: v.optional(v.string()),
  }),
  revision: v.string(),
  title: v.string(),
  topic: v.string(),
  activeAt: v.number(),
})
const FileSchema = v.pipe(v.string(), v.parseJson(), v.object({ v: v.literal(1), sessions: v.array(EntrySchema) }))

type Entry = v.InferOutput<typeof EntrySchema>
type Row = Omit<Entry, 'revision'>

const BLANK = { title: '', topic: '', activeAt: 0 }

const isConversation = ({ origin }: SessionHeader): boolean => origin !== 'subagent'

/**
 * The title, topic and last activity of every session, so that listing them reads no log. DSH's own list has no topic,
 * and may lag behind the logs. An entry counts only for the revision of the log that it was made from.
 */
export class SessionIndex {
  readonly #ctx: Context
  readonly #path: string | undefined
  readonly #entries = new Map<string, Entry>()
  readonly #oneAtATime = pLimit(1)
  #started: Promise<void> | undefined
  #refreshing: Promise<void> | undefined
  #isSaved = true
  #isUnloaded = false

  constructor(ctx: Context, folder: string | undefined) {
    this.#ctx = ctx
    this.#path = folder && join(folder, FILE)
  }

  /** Every session but the subagents', in no order. */
  async list(): Promise<Row[]> {
    await (this.#started ??= this.#start())
    await (this.#refreshing ??= this.#oneAtATime(() => this.#refresh()).finally(() => (this.#refreshing = undefined)))
    const rows = new Map<string, Row>(this.#entries)
    for (const agent of need(this.#ctx, 'agents').list()) {
      if (isConversation(agent.session.header)) rows.set(agent.id, await digestAgent(this.#ctx, agent))
    }
    return [...rows.values()].filter(({ header }) => isConversation(header))
  }

  async #start(): Promise<void> {
    this.#followLiveSessions()
    // A file that is missing or damaged is made again from the logs.
    const saved = v.safeParse(FileSchema, this.#path && (await readText(this.#path).catch(() => undefined)))
    this.#isSaved = saved.success
    if (saved.success) for (const entry of saved.output.sessions) this.#entries.set(entry.header.id, entry)
  }

  /** Records sessions while they are in memory, so that their logs need not be read after a restart. */
  #followLiveSessions(): void {
    const changed = new Map<string, SessionHeader>()
    let timer: NodeJS.Timeout | undefined
    const record = async (): Promise<void> => {
      for (const [id, header] of [...changed]) {
        changed.delete(id)
        const listed = await statStored(this.#ctx, header)
        if (listed) await this.#update(listed)
      }
      await this.#save()
    }
    listen(this.#ctx, 'session/event', ({ id, header }: Session) => {
      changed.set(id, header)
      // What could not be recorded is read from its log by the next refresh.
      timer =
        timer?.refresh() ?? setTimeout(() => void this.#oneAtATime(record).catch(() => undefined), QUIET_MS).unref()
    })
    this.#ctx.effect(() => () => {
      this.#isUnloaded = true
      clearTimeout(timer)
    })
  }

  async #refresh(): Promise<void> {
    const known = [...this.#entries.values()].map(({ header }) => header)
    const stored = await retryRead(() => listStored(this.#ctx, known))
    const ids = new Set(stored.map(({ header }) => header.id))
    for (const { id } of known) if (!ids.has(id) && this.#entries.delete(id)) this.#isSaved = false
    for (const listed of stored) await this.#update(listed)
    await this.#save()
  }

  async #update({ header, revision }: Listed): Promise<void> {
    const { id, createdAt, cwd, origin } = header
    if (this.#isUnloaded || this.#entries.get(id)?.revision === revision) return
    let digest
    try {
      if (isConversation(header)) digest = await digestSession(this.#ctx, id)
    } catch (error) {
      // A locked session keeps its old entry, and one that cannot be opened is left out. Both are tried again.
      if (error instanceof HostError && error.code === 'SESSION_LOCKED') return
      revision = ''
    }
    const { title, topic, activeAt } = digest ?? BLANK
    this.#entries.set(id, { header: { id, createdAt, cwd, origin }, revision, title, topic, activeAt })
    this.#isSaved = false
  }

  async #save(): Promise<void> {
    if (this.#isSaved || this.#isUnloaded || !this.#path) return
    const text = JSON.stringify({ v: 1, sessions: [...this.#entries.values()] })
    try {
      await replaceFile(this.#path, text)
      this.#isSaved = true
    } catch {
      // The list is right without the file, and the next refresh tries again.
    }
  }
}
