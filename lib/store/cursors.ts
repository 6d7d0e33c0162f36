import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { readText, replaceFile } from './files.ts'

/** A cursor moves just as a turn begins, and its fsyncs would hold up that turn's. The next poll can wait this long. */
const GIVE_WAY_MS = 30

/** `cursor.txt`: one line for each bot, its id and its poll cursor. */
export class Cursors {
  readonly #path: string
  readonly #byBot: Map<string, string>
  #saved: Promise<unknown> = Promise.resolve()

  static async open(folder: string): Promise<Cursors> {
    const path = join(folder, 'cursor.txt')
    const lines = ((await readText(path)) ?? '').matchAll(/^\s*(\S+)[ \t]+(\S.*?)\s*$/gm)
    return new Cursors(path, new Map(Array.from(lines, ([, bot = '', cursor = '']) => [bot, cursor])))
  }

  private constructor(path: string, byBot: Map<string, string>) {
    this.#path = path
    this.#byBot = byBot
  }

  get(bot: string): string {
    return this.#byBot.get(bot) ?? ''
  }

  save(bot: string, cursor: string): Promise<void> {
    this.#byBot.set(bot, cursor)
    const saved = sleep(GIVE_WAY_MS).then(() => replaceFile(this.#path, this.#text()))
    this.#saved = saved.catch(() => undefined) // The caller hears of it.
    return saved
  }

  async settled(): Promise<void> {
    await this.#saved
  }

  #text(): string {
    return Array.from(this.#byBot, (pair) => pair.join(' ') + '\n').join('')
  }
}
