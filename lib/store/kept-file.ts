import { stat } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import pLimit from 'p-limit'
import { readText, replaceFile, unlessMissing } from './files.ts'

/** By path, so that a restarted bridge's files take the place of the last one's. */
const opened = new Map<string, KeptFile>()

/** A small file whose text is also kept in memory, so that it can be written again if its folder is deleted. */
export class KeptFile {
  /** Nothing while the file has never existed. */
  text: string | undefined
  readonly #path: string
  readonly #inTurn = pLimit(1)

  static async open(path: string): Promise<KeptFile> {
    const file = new KeptFile(path, await readText(path))
    opened.set(resolve(path), file)
    return file
  }

  /** Writes again those of a folder's files that have gone. */
  static async restoreAll(folder: string): Promise<void> {
    for (const [path, file] of opened) if (dirname(path) === resolve(folder)) await file.#restore()
  }

  private constructor(path: string, text: string | undefined) {
    this.#path = path
    this.text = text
  }

  write(text: string): Promise<void> {
    return this.#inTurn(async () => {
      await replaceFile(this.#path, text)
      this.text = text
    })
  }

  #restore(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.text !== undefined && !(await unlessMissing(stat(this.#path)))) await replaceFile(this.#path, this.text)
    })
  }
}
