import { join } from 'node:path'
import { readText, removeFile, replaceFile } from './files.ts'

/** A login on its way to DSH's credential store, from a process that cannot put it into force itself. */
export class HandOver {
  readonly path: string

  constructor(folder: string) {
    this.path = join(folder, 'login-hand-over.json')
  }

  async leave(account: object): Promise<void> {
    await replaceFile(this.path, JSON.stringify(account))
  }

  read(): Promise<string | undefined> {
    return readText(this.path)
  }

  remove(): Promise<void> {
    return removeFile(this.path)
  }
}
