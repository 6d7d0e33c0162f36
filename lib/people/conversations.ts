import { join } from 'node:path'
import * as v from 'valibot'
import type { Config } from '../config.ts'
import type { Recipe } from '../dsh/acquire.ts'
import { HostError } from '../dsh/dsh.ts'
import type { Host } from '../dsh/host.ts'
import { sessionPrefix } from '../dsh/session-ids.ts'
import type { Conversation } from '../queue/agent.ts'
import { localTime } from '../store/files.ts'
import { StateFile } from '../store/state-file.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Access } from './access.ts'
import { ChatError } from './chat-error.ts'

const text = v.optional(v.string())
const PersonSchema = v.object({
  /** Ends the id of their own conversation, and changes with each fresh one. */
  generation: text,
  /** The desktop session that they continue instead. */
  bound: text,
  /** The permission setting that their own conversation was last put under. */
  permission: text,
  model: v.optional(v.object({ provider: v.string(), model: v.string() })),
  cwd: text,
  preset: text,
  prompt: text,
  /** What the numbers of the last /sessions and /queue stood for. */
  listedSessions: v.optional(v.array(v.string())),
  listedMessages: v.optional(v.array(v.string())),
})
const FileSchema = v.object({ people: v.optional(v.record(v.string(), PersonSchema), {}) })
type PeopleFile = StateFile<v.InferOutput<typeof FileSchema>>

export type PersonState = v.InferOutput<typeof PersonSchema>

export interface ConversationsSetup {
  folder: string
  config: Config
  wording: Wording
  host: Host
  access: Access
  tell(sender: string, text: string): void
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

  stateOf(sender: string): PersonState {
    return this.#file.value.people[this.#keyOf(sender)] ?? {}
  }

  update(sender: string, change: PersonState): Promise<void> {
    const key = this.#keyOf(sender)
    return this.#file.update(({ people }) => ({ people: { ...people, [key]: { ...people[key], ...change } } }))
  }

  /** Leaves any binding too. The same `generation` gives the same conversation, so a command may run twice. */
  startFresh(sender: string, generation = Date.now().toString(36)): Promise<void> {
    return this.update(sender, { generation, bound: undefined })
  }

  /** What the ids of all of the sender's own conversations begin with. */
  prefixOf(sender: string): string {
    return sessionPrefix(this.#isOwner(sender) ? 'owner' : 'guest', sender)
  }

  ownId(sender: string): string {
    return this.prefixOf(sender) + (this.stateOf(sender).generation ?? '1')
  }

  currentId(sender: string): string {
    return this.stateOf(sender).bound ?? this.ownId(sender)
  }

  /** Whether the owner continues this desktop session from WeChat. */
  isBound(session: string): boolean {
    const { owner } = this.#setup.access
    return owner !== undefined && this.stateOf(owner).bound === session
  }

  /** How the sender's own conversation is set up. */
  recipeOf(sender: string): Recipe {
    const { config, folder, wording } = this.#setup
    const state = this.stateOf(sender)
    const isOwner = this.#isOwner(sender)
    const cwd = isOwner ? (state.cwd ?? config.cwd) : join(folder, 'guests', this.prefixOf(sender).slice(0, -1))
    const permission = isOwner || config.permission === 'read-only' ? config.permission : 'workspace-write'
    const name = isOwner ? wording.sidebar.owner : wording.sidebar.guest
    return {
      cwd,
      preset: isOwner ? (state.preset ?? config.agentPreset) : 'standard',
      model: state.model ?? { provider: config.provider, model: config.model },
      permission,
      // What the owner chose with /permission stands until the setting itself changes.
      resetsPermission: !isOwner || state.permission !== permission,
      title: `${name} ${localTime(Date.now()).slice(5, 16)}`,
      groupTitle: cwd.startsWith(folder) ? name : undefined,
    }
  }

  /** Opens a session for a turn. If it is lost for good, the sender is moved on, so that their next message works. */
  async enter(sender: string, session = this.currentId(sender)): Promise<Conversation> {
    try {
      return await this.reach(sender, session)
    } catch (error) {
      // One that another DSH has open comes back when that lets go.
      const isLost = error instanceof HostError && error.code.startsWith('SESSION_') && error.code !== 'SESSION_LOCKED'
      if (!isLost || session !== this.currentId(sender)) throw error
      if (session !== this.ownId(sender)) {
        await this.update(sender, { bound: undefined })
        throw error
      }
      await this.startFresh(sender)
      if (error.code !== 'SESSION_ARCHIVED') throw new ChatError('OWN_SESSION_LOST', error.message)
      this.#setup.tell(sender, this.#setup.wording.notice.archived)
      return this.reach(sender)
    }
  }

  /** Opens a session, and changes nothing if that fails. */
  async reach(sender: string, session = this.currentId(sender)): Promise<Conversation> {
    const { host } = this.#setup
    if (session !== this.ownId(sender)) {
      if (!this.#isOwner(sender)) throw new ChatError('OWNER_ONLY')
      return host.open(session, sender)
    }
    const recipe = this.recipeOf(sender)
    const conversation = await host.open(session, sender, recipe)
    if (this.stateOf(sender).permission !== recipe.permission) {
      await host.flush(session)
      await this.update(sender, { permission: recipe.permission })
    }
    return conversation
  }

  /** Listens to the sender's own conversation before they write, if its agent is live. */
  rejoin(sender: string): void {
    this.#setup.host.rejoin(this.ownId(sender), sender, this.recipeOf(sender))
  }

  /** Moves the sender on from a session that does not respond. Gives whether they were still in it. */
  async abandon(sender: string, session = this.currentId(sender)): Promise<boolean> {
    if (session !== this.currentId(sender)) return false
    await this.startFresh(sender)
    return true
  }

  settled(): Promise<void> {
    return this.#file.settled()
  }

  /** After a logout there is no owner, but what is still under way for the last one must not become a guest's. */
  #isOwner(sender: string): boolean {
    this.#lastOwner = this.#setup.access.owner ?? this.#lastOwner
    return sender === this.#lastOwner
  }

  /** By role too, so that an owner who becomes a guest takes nothing along. */
  #keyOf(sender: string): string {
    return `${this.#isOwner(sender) ? 'owner' : 'guest'} ${sender}`
  }
}
