import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { KeptFile } from './kept-file.ts'

/** A cursor moves just as a turn begins, and its fsyncs would hold up that turn's. The next poll can wait this long. */
const GIVE_WAY_MS = 30

/** `cursor.txt`: one line for each bot, its id and its poll cursor. */
export class Cursors {
  readonly #file: KeptFile
  readonly #byBot: Map<string, string>
  readonly #inTurn = pLimit(1)
  /** The write that has not begun yet. It takes along the cursors of all bots that move meanwhile. */
  #nextWrite: Promise<void> | undefined

  static async open(folder: string): Promise<Cursors> {
    return new Cursors(await KeptFile.open(join(folder, 'cursor.txt')))
  }

  private constructor(file: KeptFile) {
    const lines = (file.text ?? '').matchAll(/^\s*(\S+)[ \t]+(\S.*?)\s*$/gm)
    this.#file = file
    this.#byBot = new Map(Array.from(lines, ([, bot = '', cursor = '']) => [bot, cursor]))
  }

  get(bot: string): string {
    return this.#byBot.get(bot) ?? ''
  }

  save(bot: string, cursor: string): Promise<void> {
    this.#byBot.set(bot, cursor)
    if (this.#nextWrite) return this.#nextWrite
    const pause = sleep(GIVE_WAY_MS)
    return (this.#nextWrite = this.#inTurn(async () => {
      await pause
      this.#nextWrite = undefined
      await this.#file.write(this.#text())
    }))
  }

  settled(): Promise<void> {
    return this.#inTurn(() => undefined)
  }

  #text(): string {
    return Array.from(this.#byBot, (pair) => pair.join(' ') + '\n').join('')
  }
}
