import { existsSync } from 'node:fs'
import { join } from 'node:path'
import pTimeout from 'p-timeout'
import * as v from 'valibot'
import type { Config } from '../config.ts'
import type { SessionOptions } from '../dsh/acquire.ts'
import { HostError } from '../dsh/services.ts'
import type { Host, Preferences } from '../dsh/host.ts'
import { isBridgeSession, sessionPrefix } from '../dsh/session-ids.ts'
import type { Target } from '../journal/message-entries.ts'
import type { Conversation } from '../dsh/types.ts'
import { ensureFolder } from '../store/ensure-folder.ts'
import { isWithin } from '../store/file-names.ts'
import { localTime } from '../store/files.ts'
import { StateFile } from '../store/state-file.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Access } from './access.ts'

/** From the strictest to the most open. */
const PERMISSIONS = ['read-only', 'workspace-write', 'danger-full-access']

/** What DSH knows is worth a short wait, and is left out if DSH is stuck. */
const LOOKUP_MS = 1000

const text = v.optional(v.string())
const list = v.optional(v.array(v.string()))
const PersonSchema = v.object({
  /** Ends the id of their own conversation, and changes with each fresh one. */
  generation: text,
  /** The desktop session that they continue instead. */
  bound: text,
  /** Their last conversation that was given up for not responding. */
  abandoned: text,
  /** The permission that their own conversation was last put under. */
  permission: text,
  /** The permission that they chose. It stands until the setting is no longer the one that it was chosen `over`. */
  chosenPermission: v.optional(v.object({ name: v.string(), over: v.string() })),
  model: v.optional(v.object({ provider: v.string(), model: v.string() })),
  cwd: text,
  preset: text,
  prompt: text,
  away: v.optional(v.boolean()),
  /** Their conversations that hold reminders. */
  reminding: list,
  /** What the numbers of the latest lists stood for. */
  listedSessions: list,
  listedMessages: list,
  listedFolders: list,
  listedGuests: list,
  listedRetries: v.optional(v.object({ ids: v.array(v.string()), at: v.number() })),
  /** The words that `listedSessions` was searched by. */
  searched: text,
})
const FileSchema = v.object({
  people: v.optional(v.record(v.string(), PersonSchema), {}),
  /** The `cwd` setting whose folder has been created once. If it goes missing, it was renamed or deleted. */
  createdCwd: text,
  /** By prefix, where the conversations of someone who was erased begin anew. DSH may still hold the old ones. */
  firstGenerations: v.optional(v.record(v.string(), v.string())),
})
type PeopleFile = StateFile<v.InferOutput<typeof FileSchema>>

export type PersonState = v.InferOutput<typeof PersonSchema>

export interface ConversationsSetup {
  folder: string
  config: Config
  wording: Wording
  host: Pick<Host, 'open' | 'catalog'>
  access: Access
  tell(sender: string, text: string): void
}

export function guestFolder(dataFolder: string, guest: string): string {
  return join(dataFolder, 'guests', sessionPrefix('guest', guest).slice(0, -1))
}

/** A lookup that fails or is slow gives nothing. */
export function unlessSlow<T>(lookup: Promise<T>): Promise<T | undefined> {
  return pTimeout(lookup, { milliseconds: LOOKUP_MS }).catch(() => undefined)
}

/** Whether an error code says that a session is gone for good. One that is locked comes back. */
export function isSessionLost(code: string): boolean {
  return /^(OWN_SESSION_LOST|SESSION_(MISSING|ARCHIVED|UNREADABLE))$/.test(code)
}

/** Which conversation each sender is in, and with which settings. */
export class Conversations {
  readonly #setup: ConversationsSetup
  readonly #file: PeopleFile
  #lastOwner: string | undefined

  static async open(setup: ConversationsSetup): Promise<Conversations> {
    return new Conversations(setup, await StateFile.open(join(setup.folder, 'conversations.json'), FileSchema))
  }

  private constructor(setup: ConversationsSetup, file: PeopleFile) {
    this.#setup = setup
    this.#file = file
  }

  /** After a logout there is no owner, but what is still under way for the last one must not become a guest's. */
  get lastOwner(): string | undefined {
    return (this.#lastOwner = this.#setup.access.owner ?? this.#lastOwner)
  }

  isOwner(sender: string): boolean {
    return sender === this.lastOwner
  }

  /** Creates the folder that the `cwd` setting names. A folder of the user's is created the first time only. */
  async createWorkingFolder(): Promise<void> {
    const { cwd } = this.#setup.config
    if (this.#isInDataFolder(cwd)) return ensureFolder(cwd)
    if (cwd === this.#file.value.createdCwd) return
    await ensureFolder(cwd)
    await this.#file.update((file) => ({ ...file, createdCwd: cwd }))
  }

  stateOf(sender: string): PersonState {
    return this.#file.value.people[this.#keyOf(sender)] ?? {}
  }

  update(sender: string, change: PersonState | ((state: PersonState) => PersonState)): Promise<void> {
    const key = this.#keyOf(sender)
    return this.#file.update((file) => {
      const state = file.people[key] ?? {}
      const next = { ...state, ...(typeof change === 'function' ? change(state) : change) }
      return { ...file, people: { ...file.people, [key]: next } }
    })
  }

  /**
   * Makes another conversation the sender's own, under the permission that the present one has. The same `generation`
   * gives the same conversation, so a command may run twice.
   */
  async moveTo(sender: string, generation: string, settings: PersonState = {}): Promise<void> {
    const facts = await unlessSlow(this.#setup.host.catalog.facts(this.ownId(sender)))
    await this.#adoptPermission(sender, facts?.permission)
    await this.update(sender, { ...settings, generation, permission: undefined })
  }

  /** What the ids of all of the sender's own conversations begin with. */
  prefixOf(sender: string): string {
    return sessionPrefix(this.isOwner(sender) ? 'owner' : 'guest', sender)
  }

  ownId(sender: string): string {
    const prefix = this.prefixOf(sender)
    return prefix + (this.stateOf(sender).generation ?? this.#file.value.firstGenerations?.[prefix] ?? '1')
  }

  currentId(sender: string): string {
    return this.stateOf(sender).bound ?? this.ownId(sender)
  }

  /** Where the sender's next message goes. */
  targetOf(sender: string): Target {
    const { cwd, preset } = this.optionsOf(sender)
    return this.stateOf(sender).bound
      ? { session: this.currentId(sender) }
      : { session: this.ownId(sender), cwd, preset }
  }

  /** Whose conversation this is, if the bridge made it. */
  senderOf(session: string): string | undefined {
    if (!isBridgeSession(session)) return undefined
    const known = [...this.#setup.access.admitted(), ...Object.keys(this.#file.value.people).map((key) => key.slice(6))]
    return known.find((sender) => session.startsWith(this.prefixOf(sender)))
  }

  /** Whether a session is the desktop's or the owner's own, and so not another person's. */
  isOwners(session: string): boolean {
    return !isBridgeSession(session) || (this.lastOwner !== undefined && this.senderOf(session) === this.lastOwner)
  }

  /** Whether the owner continues this desktop session from WeChat. */
  isBound(session: string): boolean {
    const { owner } = this.#setup.access
    return owner !== undefined && this.stateOf(owner).bound === session
  }

  preferencesOf(session: string): Preferences | undefined {
    const own = this.senderOf(session)
    const sender = own ?? (isBridgeSession(session) ? undefined : this.lastOwner)
    return sender
      ? { instructions: this.stateOf(sender).prompt, model: own ? this.optionsOf(own).model : undefined }
      : undefined
  }

  titleOf(session: string): Promise<string | undefined> {
    return unlessSlow(this.#setup.host.catalog.title(session))
  }

  /** How the sender's own conversation is set up. */
  optionsOf(sender: string): SessionOptions {
    const { config, folder, wording } = this.#setup
    const { chosenPermission: chosen, ...state } = this.stateOf(sender)
    const isOwner = this.isOwner(sender)
    const cwd = isOwner ? (state.cwd ?? config.cwd) : guestFolder(folder, sender)
    const owners = chosen?.over === config.permission ? chosen.name : config.permission
    const name = isOwner ? wording.sidebar.owner : `${wording.sidebar.guest} ${this.#setup.access.nameOf(sender)}`
    return {
      cwd,
      preset: isOwner ? (state.preset ?? config.agentPreset) : 'standard',
      model: state.model ?? { provider: config.provider, model: config.model },
      permission: isOwner ? owners : stricter(config.permission, 'workspace-write'),
      title: `${name} ${localTime(Date.now()).slice(5, 16)}`,
      groupTitle: this.#isInDataFolder(cwd) ? name : undefined,
    }
  }

  /** Makes a permission that of the sender's own conversations from now on. */
  choosePermission(sender: string, name: string): Promise<void> {
    return this.update(sender, {
      chosenPermission: { name, over: this.#setup.config.permission },
      permission: undefined,
    })
  }

  /** Opens a session for a turn. If it is lost or of no use, the sender is moved on, so that their next message works. */
  async enter(sender: string, wanted?: Target): Promise<Conversation> {
    const isAbandoned = wanted !== undefined && wanted.session === this.stateOf(sender).abandoned
    const target = isAbandoned && wanted.cwd === this.targetOf(sender).cwd ? undefined : wanted
    const session = target?.session ?? this.currentId(sender)
    try {
      const conversation = await this.reach(sender, target)
      // A picture fails every turn on a model that takes none, and the model can change in many places.
      const isInDoubt = conversation.mayBeUnreadable && !wanted && session === this.ownId(sender)
      if (!isInDoubt || (await conversation.takesImages()) !== false) return conversation
      await this.moveTo(sender, Date.now().toString(36))
      this.#setup.tell(sender, this.#setup.wording.notice.modelReadsNoPictures)
      return await this.reach(sender)
    } catch (error) {
      if (!(error instanceof HostError) || !isSessionLost(error.code) || session !== this.currentId(sender)) throw error
      if (session !== this.ownId(sender)) {
        await this.update(sender, { bound: undefined })
        throw error
      }
      await this.moveTo(sender, Date.now().toString(36))
      if (error.code !== 'SESSION_ARCHIVED') throw new HostError('OWN_SESSION_LOST', error.message)
      this.#setup.tell(sender, this.#setup.wording.notice.archived)
      return this.reach(sender)
    }
  }

  /** Opens a session, and changes nothing if that fails. */
  async reach(sender: string, target: Target = { session: this.currentId(sender) }): Promise<Conversation> {
    const { host } = this.#setup
    const { session } = target
    if (!session.startsWith(this.prefixOf(sender))) {
      if (!this.isOwner(sender) || isBridgeSession(session)) throw new HostError('OWNER_ONLY', '')
      return host.open(session)
    }
    const own = this.optionsOf(sender)
    const isCurrent = session === this.ownId(sender)
    // An earlier conversation that does not exist is created only if its folder is known.
    const cwd = target.cwd ?? (isCurrent ? own.cwd : '')
    // Looks without waiting, which would cost each message a further fsync.
    if (this.#isInDataFolder(cwd) && !existsSync(cwd)) await ensureFolder(cwd)
    const conversation = await host.open(session, { ...own, cwd, preset: target.preset ?? own.preset })
    await this.#applyPermission(sender, conversation, isCurrent)
    return conversation
  }

  /** Moves the sender on from a session that does not respond. Gives whether they were still in it. */
  async abandon(sender: string, session = this.currentId(sender)): Promise<boolean> {
    if (!this.#setup.access.roleOf(sender) || session !== this.currentId(sender)) return false
    const abandoned = session === this.ownId(sender) ? session : undefined
    await this.moveTo(sender, Date.now().toString(36), { bound: undefined, abandoned })
    return true
  }

  /** Keeps track of the conversations that have to be woken at a start. */
  async noteReminders({ id, hasReminders, lastSpeaker }: Conversation): Promise<void> {
    const sender = this.senderOf(id) ?? (lastSpeaker === 'wechat' && this.isOwners(id) ? this.lastOwner : undefined)
    if (!sender || (this.stateOf(sender).reminding ?? []).includes(id) === hasReminders) return
    await this.update(sender, ({ reminding = [] }) => ({
      reminding: [...reminding.filter((other) => other !== id), ...(hasReminders ? [id] : [])],
    }))
  }

  /** Drops all that is kept of these people, whose conversations had these `prefixes`. */
  forget(erased: string[], prefixes: string[]): Promise<void> {
    const fresh = Object.fromEntries(prefixes.map((prefix) => [prefix, Date.now().toString(36)]))
    const unlisted = ({ listedGuests, ...state }: PersonState): PersonState => ({
      ...state,
      listedGuests: listedGuests?.map((id) => (erased.includes(id) ? '' : id)),
    })
    return this.#file.update((file) => {
      const kept = Object.entries(file.people).filter(([key]) => !erased.includes(key.slice(6)))
      const people = Object.fromEntries(kept.map(([key, state]) => [key, unlisted(state)]))
      return { ...file, people, firstGenerations: { ...file.firstGenerations, ...fresh } }
    })
  }

  settled(): Promise<void> {
    return this.#file.settled()
  }

  async #applyPermission(sender: string, conversation: Conversation, isCurrent: boolean): Promise<void> {
    const actual = conversation.permission
    if (isCurrent) await this.#adoptPermission(sender, actual)
    const chosen = this.optionsOf(sender).permission
    const wanted = isCurrent ? chosen : stricter(chosen, actual ?? chosen)
    if (actual !== wanted) conversation.setPermission(wanted)
    if (!isCurrent || this.stateOf(sender).permission === wanted) return
    await conversation.flush()
    await this.update(sender, { permission: wanted })
  }

  /** A permission that the owner has set at the desktop, in their own conversation, counts as their choice. */
  async #adoptPermission(sender: string, actual: string | undefined): Promise<void> {
    const { permission } = this.optionsOf(sender)
    const isChanged = this.stateOf(sender).permission === permission && actual !== undefined && actual !== permission
    if (isChanged && this.isOwner(sender)) await this.choosePermission(sender, actual)
  }

  #isInDataFolder(path: string): boolean {
    return path !== '' && isWithin(this.#setup.folder, path)
  }

  /** By role too, so that an owner who becomes a guest takes nothing along. */
  #keyOf(sender: string): string {
    return `${this.isOwner(sender) ? 'owner' : 'guest'} ${sender}`
  }
}

function stricter(one: string, other: string): string {
  return PERMISSIONS.find((name) => name === one || name === other) ?? one
}
