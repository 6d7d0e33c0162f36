import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { FOLDER_MODE, readText, replaceFile } from './files.ts'

/** A login on its way to DSH's credential store, from a process that cannot put it into force itself. */
export class HandOver {
  readonly path: string
  readonly #folder: string

  constructor(folder: string) {
    this.#folder = folder
    this.path = join(folder, 'login-hand-over.json')
  }

  async leave(account: object): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: FOLDER_MODE })
    await replaceFile(this.path, JSON.stringify(account))
  }

  read(): Promise<string | undefined> {
    return readText(this.path)
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true })
  }
}
