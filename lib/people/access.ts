import { StateFile } from '../store/state-file.ts'
import { accessPath, AccessSchema, type AccessState } from './access-file.ts'
import { Names } from './names.ts'

const MOST_REFUSED = 20

export type Role = 'owner' | 'guest'

/** A user id as someone typed it, cleaned; nothing if it is not one. Its letter case matters. */
export function userIdIn(typed: string): string | undefined {
  const text = typed.normalize('NFKC').replace(/\p{Cf}/gu, '')
  return /^[\s"'“‘「]*([\w.+=-]{1,128}@[\w.-]{0,63}\w)[\s"'”’」。.]*$/.exec(text)?.[1]
}

/** Who gets in. */
export class Access {
  readonly #file: StateFile<AccessState>
  readonly #allowFrom: string[]
  readonly #owner: () => string | undefined
  readonly #withLogin: () => string[]

  /** A guest `withLogin` is admitted for as long as they have it. */
  static async open(
    folder: string,
    allowFrom: string[],
    owner: () => string | undefined,
    withLogin: () => string[] = () => [],
  ): Promise<Access> {
    return new Access(await StateFile.open(accessPath(folder), AccessSchema), allowFrom, owner, withLogin)
  }

  private constructor(
    file: StateFile<AccessState>,
    allowFrom: string[],
    owner: () => string | undefined,
    withLogin: () => string[],
  ) {
    this.#file = file
    this.#allowFrom = allowFrom
    this.#owner = owner
    this.#withLogin = withLogin
  }

  /** The owner, or after a logout the one before it. */
  get latestOwner(): string | undefined {
    return this.#file.value.latestOwner?.id
  }

  get owner(): string | undefined {
    return this.#owner()
  }

  /** The latest senders that were turned away, newest last. */
  get refused(): AccessState['refused'] {
    return this.#file.value.refused.filter(({ id }) => !this.roleOf(id))
  }

  /** Without an owner nobody is admitted. */
  roleOf(sender: string): Role | undefined {
    if (sender === this.owner) return 'owner'
    return this.guests().includes(sender) ? 'guest' : undefined
  }

  guests(): string[] {
    const { owner } = this
    if (!owner) return []
    const decided = this.#file.value.trust[owner] ?? {}
    const trusted = [...this.#allowFrom, ...Object.keys(decided)].filter((id) => decided[id] !== false)
    return [...new Set([...trusted, ...this.#withLogin()])].filter((id) => id !== owner)
  }

  /** The owner and their guests; nobody without an owner. */
  admitted(): string[] {
    return this.owner ? [this.owner, ...this.guests()] : []
  }

  /** Their name, or else a short form of their id. */
  nameOf(id: string): string {
    return new Names(this.#file.value.names).nameOf(id)
  }

  /** The guest who is meant by a name, an id, or their number in the list that was `shown`. */
  findGuest(typed: string, shown: string[] = []): string | undefined {
    return new Names(this.#file.value.names).find(typed, this.guests(), shown)
  }

  withFullTools(): string[] {
    const { fullTools, latestOwner } = this.#file.value
    return latestOwner?.id === this.owner ? fullTools.filter((id) => this.roleOf(id) === 'guest') : []
  }

  get erasures(): Pick<AccessState, 'toErase' | 'workspaceToErase' | 'sessionsToErase'> {
    return this.#file.value
  }

  /** The id as WeChat spells it, if it is a known one in another letter case. */
  spellingOf(typed: string): string {
    const known = [...this.admitted(), ...this.#allowFrom, ...this.refused.map(({ id }) => id)]
    return known.includes(typed) ? typed : (known.find((id) => id.toLowerCase() === typed.toLowerCase()) ?? typed)
  }

  /** Gives whether that is a change, once all earlier ones have been made. */
  async setTrust(id: string, isTrusted: boolean): Promise<boolean> {
    const { owner = '' } = this
    let isChange = false
    await this.#file.update((state) => {
      isChange = this.guests().includes(id) !== isTrusted
      const others = Object.entries(state.trust[owner] ?? {}).filter(([other]) => other !== id)
      // Only what departs from `allowFrom` is kept, so that a later edit of that list is not overruled unseen.
      const departure = isTrusted === this.#allowFrom.includes(id) ? {} : { [id]: isTrusted }
      return {
        ...state,
        trust: { ...state.trust, [owner]: { ...Object.fromEntries(others), ...departure } },
        fullTools: state.fullTools.filter((other) => other !== id || !isChange),
        ...(isChange && !isTrusted && withRemoval(state)),
      }
    })
    return isChange
  }

  async setName(id: string, name: string): Promise<void> {
    const { names } = this.#file.value
    if (names[id] === new Names(names).unique(name, id)) return
    await this.#file.update((state) => ({
      ...state,
      names: { ...state.names, [id]: new Names(state.names).unique(name, id) },
    }))
  }

  /** Takes a name from a login. A number after it stays, or they would turn into a namesake who has left. */
  async noteName(id: string, name: string): Promise<void> {
    if (!new Names(this.#file.value.names).isCalled(id, name)) await this.setName(id, name)
  }

  setFullTools(id: string, isGiven: boolean): Promise<void> {
    return this.#file.update((state) => ({
      ...state,
      fullTools: [...state.fullTools.filter((other) => other !== id), ...(isGiven ? [id] : [])],
    }))
  }

  /** So that a guest who has left in any other way, such as an edit of `allowFrom`, does not come back with full tools. */
  async dropFormerGrants(): Promise<void> {
    const former = this.owner ? this.#file.value.fullTools.filter((id) => this.roleOf(id) !== 'guest') : []
    for (const id of former) await this.setFullTools(id, false)
  }

  /** Records who the owner is. A new one inherits neither the refused senders nor any grant of full tools. */
  async noteOwner(id: string, isConfigured: boolean): Promise<void> {
    const { latestOwner } = this.#file.value
    if (latestOwner?.id === id && latestOwner.isConfigured === isConfigured) return
    const reset = latestOwner && latestOwner.id !== id && { refused: [], fullTools: [] }
    await this.#file.update((state) => ({ ...state, ...reset, latestOwner: { id, isConfigured } }))
  }

  /** Everyone whom the file names. */
  known(): string[] {
    const { latestOwner, names, refused, trust } = this.#file.value
    const ids = [latestOwner?.id ?? [], [names, trust, ...Object.values(trust)].flatMap(Object.keys)]
    return [...new Set([...ids.flat(), ...refused.map(({ id }) => id)])]
  }

  /** Those who are no longer admitted, of all who have a name or have been `heardFrom`. */
  former(heardFrom: string[]): string[] {
    const all = new Set([...Object.keys(this.#file.value.names), ...heardFrom])
    return this.owner ? [...all].filter((id) => !this.roleOf(id)) : []
  }

  /** Forgets these people, and has the next start erase the rest of what is theirs. */
  markForErasure(people: string[]): Promise<void> {
    const isKept = (id: string): boolean => !people.includes(id)
    const kept = <T>(record: Record<string, T>): [string, T][] => Object.entries(record).filter(([id]) => isKept(id))
    // Distrust of someone in `allowFrom` has to stay, or they would be admitted again.
    const keptDecisions = (decided: Record<string, boolean>): Record<string, boolean> =>
      Object.fromEntries(Object.entries(decided).filter(([id]) => isKept(id) || this.#allowFrom.includes(id)))
    return this.#file.update((state) => {
      const isOwnerKept = isKept(state.latestOwner?.id ?? '')
      return {
        ...state,
        trust: Object.fromEntries(kept(state.trust).map(([owner, decided]) => [owner, keptDecisions(decided)])),
        names: Object.fromEntries(kept(state.names)),
        refused: state.refused.filter(({ id }) => isOwnerKept && isKept(id)),
        fullTools: state.fullTools.filter((id) => isOwnerKept && isKept(id)),
        latestOwner: isOwnerKept ? state.latestOwner : undefined,
        workspaceToErase: isOwnerKept ? state.workspaceToErase : true,
        toErase: [...new Set([...state.toErase, ...people])],
        ...withRemoval(state),
      }
    })
  }

  /** All is erased but for these conversations. */
  noteErased(sessionsToErase: AccessState['sessionsToErase']): Promise<void> {
    return this.#file.update((state) => ({ ...state, toErase: [], workspaceToErase: undefined, sessionsToErase }))
  }

  /** Gives whether this is the first time that the sender is refused. */
  async noteRefused(id: string): Promise<boolean> {
    let isNew = false
    await this.#file.update((state) => {
      const others = state.refused.filter((other) => other.id !== id)
      isNew = others.length === state.refused.length
      return { ...state, refused: [...others, { id, at: new Date().toISOString() }].slice(-MOST_REFUSED) }
    })
    return isNew
  }

  settled(): Promise<void> {
    return this.#file.settled()
  }
}

function withRemoval({ removals = 0 }: AccessState): Pick<AccessState, 'removals'> {
  return { removals: removals + 1 }
}
