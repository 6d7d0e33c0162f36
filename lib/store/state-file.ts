import pLimit from 'p-limit'
import * as v from 'valibot'
import { StoredDataError } from './errors.ts'
import { KeptFile } from './kept-file.ts'

const STATE_VERSION = 1

/** A small JSON file that is replaced whole. A change shows in `value` only once it is on disk. */
export class StateFile<T extends object> {
  value: T
  readonly #file: KeptFile
  readonly #inTurn = pLimit(1)

  /** `schema` must accept `{}`, which stands for a file that does not exist yet. */
  static async open<T extends object>(path: string, schema: v.GenericSchema<unknown, T>): Promise<StateFile<T>> {
    const file = await KeptFile.open(path)
    const json = v.safeParse(v.pipe(v.string(), v.parseJson(), v.looseObject({})), file.text ?? '{}')
    if (json.success && Number(json.output.v) > STATE_VERSION) throw new StoredDataError('NEWER_FORMAT', path)
    const state = v.safeParse(schema, json.output)
    if (!json.success || !state.success) throw new StoredDataError('DAMAGED_FILE', path)
    return new StateFile(file, state.output)
  }

  private constructor(file: KeptFile, value: T) {
    this.#file = file
    this.value = value
  }

  update(change: (current: T) => T): Promise<void> {
    return this.#inTurn(async () => {
      const next = change(this.value)
      await this.#file.write(JSON.stringify({ v: STATE_VERSION, ...next }, undefined, 2) + '\n')
      this.value = next
    })
  }

  settled(): Promise<void> {
    return this.#inTurn(() => undefined)
  }
}
