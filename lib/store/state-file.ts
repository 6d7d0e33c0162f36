import * as v from 'valibot'
import { StoredDataError } from './errors.ts'
import { readText, replaceFile } from './files.ts'

const STATE_VERSION = 1

/** A small JSON file that is replaced whole. A change shows in `value` only once it is on disk. */
export class StateFile<T extends object> {
  value: T
  readonly #path: string
  #saved: Promise<unknown> = Promise.resolve()

  /** `schema` must accept `{}`, which stands for a file that does not exist yet. */
  static async open<T extends object>(path: string, schema: v.GenericSchema<unknown, T>): Promise<StateFile<T>> {
    const json = v.safeParse(v.pipe(v.string(), v.parseJson(), v.looseObject({})), (await readText(path)) ?? '{}')
    if (json.success && Number(json.output.v) > STATE_VERSION) throw new StoredDataError('NEWER_FORMAT', path)
    const state = v.safeParse(schema, json.output)
    if (!json.success || !state.success) throw new StoredDataError('DAMAGED_FILE', path)
    return new StateFile(path, state.output)
  }

  private constructor(path: string, value: T) {
    this.#path = path
    this.value = value
  }

  update(change: (current: T) => T): Promise<void> {
    const saved = this.#saved.then(async () => {
      const next = change(this.value)
      await replaceFile(this.#path, JSON.stringify({ v: STATE_VERSION, ...next }, undefined, 2) + '\n')
      this.value = next
    })
    this.#saved = saved.catch(() => undefined) // The caller hears of it; later updates go on.
    return saved
  }

  async settled(): Promise<void> {
    await this.#saved
  }
}
