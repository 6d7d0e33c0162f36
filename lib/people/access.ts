import { join } from 'node:path'
import * as v from 'valibot'
import { StateFile } from '../store/state-file.ts'

const MOST_REFUSED = 20

export type Role = 'owner' | 'guest'

const AccessSchema = v.object({
  /** For each owner, whom they have trusted (`true`) or distrusted (`false`). Either outranks `allowFrom`. */
  trust: v.optional(v.record(v.string(), v.record(v.string(), v.boolean())), {}),
  refused: v.optional(v.array(v.object({ id: v.string(), at: v.string() })), []),
})
type AccessState = v.InferOutput<typeof AccessSchema>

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

  static async open(folder: string, allowFrom: string[], owner: () => string | undefined): Promise<Access> {
    return new Access(await StateFile.open(join(folder, 'access.json'), AccessSchema), allowFrom, owner)
  }

  private constructor(file: StateFile<AccessState>, allowFrom: string[], owner: () => string | undefined) {
    this.#file = file
    this.#allowFrom = allowFrom
    this.#owner = owner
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
    const candidates = new Set([...this.#allowFrom, ...Object.keys(decided)])
    return [...candidates].filter((id) => id !== owner && decided[id] !== false)
  }

  /** The owner and their guests; nobody without an owner. */
  admitted(): string[] {
    return this.owner ? [this.owner, ...this.guests()] : []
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
      return { ...state, trust: { ...state.trust, [owner]: { ...Object.fromEntries(others), ...departure } } }
    })
    return isChange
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
