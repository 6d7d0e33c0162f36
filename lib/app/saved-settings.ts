import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import pLimit from 'p-limit'
import * as v from 'valibot'
import { KEYS, type Key } from '../config-table.ts'
import { valuesIn, type Values } from '../config.ts'
import { ensureFolder } from '../store/ensure-folder.ts'
import { FOLDER_MODE } from '../store/files.ts'
import { StateFile } from '../store/state-file.ts'

const values = v.record(v.string(), v.unknown())
const FileSchema = v.object({
  /** What was saved in the panel. `null` chooses the default over the config file's value. */
  values: v.optional(values, {}),
  /** What the config file said when this was written. */
  configFile: v.optional(values),
  /** The settings that have changed since the owner chose them by a chat command, if they ever did. */
  changed: v.optional(v.array(v.picklist(KEYS)), []),
})
type Stored = v.InferOutput<typeof FileSchema>

/** `settings.json`. A value in it stands until the same key changes in the config file. */
export class SavedSettings {
  /** What the config file sets. */
  readonly inConfigFile: Values
  /** What the panel sets, as of the latest call. */
  values: Values = {}
  readonly #folder: string
  readonly #inTurn = pLimit(1)

  constructor(folder: string, givenConfig: unknown) {
    this.#folder = folder
    this.inConfigFile = valuesIn(givenConfig)
  }

  /** Writes nothing, as another DSH with another config file may hold the data folder. */
  load(): Promise<void> {
    return this.#inTurn(async () => {
      this.values = this.#current((await this.#open()).value).values
    })
  }

  /** A key whose value is `undefined` goes back to the config file's value or the default. */
  save(change: Values): Promise<void> {
    return this.#update((stored) => ({
      ...stored,
      values: Object.fromEntries(
        Object.entries({ ...stored.values, ...change }).filter(([, value]) => value !== undefined),
      ),
      changed: KEYS.filter((key) => key in change || stored.changed.includes(key)),
    }))
  }

  /** Hands over the keys that have changed, and forgets them if `take` gives true. */
  takeChanged(take: (keys: Key[]) => Promise<boolean>): Promise<void> {
    return this.#update(async (stored) => ((await take(stored.changed)) ? { ...stored, changed: [] } : stored))
  }

  #update(change: (stored: Stored) => Stored | Promise<Stored>): Promise<void> {
    return this.#inTurn(async () => {
      await ensureFolder(this.#folder, FOLDER_MODE)
      const file = await this.#open()
      const next = await change(this.#current(file.value))
      if (!isDeepStrictEqual(next, file.value)) await file.update(() => next)
      this.values = next.values
    })
  }

  #current({ values: saved, configFile = this.inConfigFile, changed }: Stored): Stored {
    const edited = KEYS.filter((key) => !isDeepStrictEqual(configFile[key], this.inConfigFile[key]))
    // A model's name means nothing under another provider.
    if (edited.includes('model') || edited.includes('provider')) edited.push('model', 'provider')
    const standing = KEYS.filter((key) => key in saved && !edited.includes(key))
    return {
      values: Object.fromEntries(standing.map((key) => [key, saved[key]])),
      configFile: this.inConfigFile,
      changed: KEYS.filter((key) => edited.includes(key) || changed.includes(key)),
    }
  }

  #open(): Promise<StateFile<Stored>> {
    return StateFile.open(join(this.#folder, 'settings.json'), FileSchema)
  }
}
