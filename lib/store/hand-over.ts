import { hash } from 'node:crypto'
import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { readText, removeFile, replaceFile, unlessMissing } from './files.ts'

const FILE_NAME = /^login-hand-over(-\w+)?\.json$/

/** A login on its way to DSH's credential store, from a process that cannot put it into force itself. */
export class HandOver {
  readonly path: string

  /** The owner's, or that of the guest with this id. Each has a file, so that several can wait for a stopped bridge. */
  static of(folder: string, guest?: string): HandOver {
    const suffix = guest === undefined ? '' : `-${hash('sha256', guest).slice(0, 10)}`
    return new HandOver(join(folder, `login-hand-over${suffix}.json`))
  }

  /** Oldest first. */
  static async waiting(folder: string): Promise<HandOver[]> {
    const names = ((await unlessMissing(readdir(folder))) ?? []).filter((name) => FILE_NAME.test(name))
    const dated = names.map(async (name) => {
      const path = join(folder, name)
      return { path, at: (await unlessMissing(stat(path)))?.mtimeMs ?? 0 }
    })
    return (await Promise.all(dated)).sort((a, b) => a.at - b.at).map(({ path }) => new HandOver(path))
  }

  private constructor(path: string) {
    this.path = path
  }

  async leave(login: object): Promise<void> {
    await replaceFile(this.path, JSON.stringify(login))
  }

  read(): Promise<string | undefined> {
    return readText(this.path)
  }

  remove(): Promise<void> {
    return removeFile(this.path)
  }
}
