import type { FileHandle } from 'node:fs/promises'
import { blocksBackward, linesBackward, NEWLINE } from '../store/file-lines.ts'
import { retrying } from '../store/retry.ts'
import { parseLine } from './format.ts'

/** About 300 messages. */
const KEPT_BYTES = 1024 * 1024

/** The end of the newest file, kept in memory: when a file is overwritten in place, no handle leads to its old lines. */
export class RecentLines {
  readonly chunks: Buffer[] = []
  #length = 0

  static async read(file: FileHandle, size: number): Promise<RecentLines> {
    const start = Math.max(0, size - KEPT_BYTES)
    const { buffer } = await retrying(() => file.read(Buffer.alloc(size - start), 0, size - start, start))
    const recent = new RecentLines()
    recent.add(start === 0 ? buffer : buffer.subarray(buffer.indexOf(NEWLINE) + 1))
    return recent
  }

  add(lines: Buffer): void {
    this.chunks.push(lines)
    this.#length += lines.length
    while (this.#length - (this.chunks[0]?.length ?? 0) >= KEPT_BYTES) this.#length -= this.chunks.shift()?.length ?? 0
  }

  /** How many of the first bytes of `file` come before these lines. It should have `size` bytes, up to `lastN`. */
  async startIn(file: FileHandle, path: string, size: number, lastN: number): Promise<number> {
    if (this.#length === size) return 0
    const lines = Buffer.concat(this.chunks).toString().split('\n')
    const firstN = parseLine(lines.find((line) => parseLine(line, path)) ?? '', path)?.n ?? lastN + 1
    for await (const block of blocksBackward(file)) {
      for (const { bytes, start } of linesBackward(block)) {
        const n = parseLine(bytes.toString(), path)?.n ?? Infinity
        if (n < firstN && bytes.at(-1) === NEWLINE) return start + bytes.length
      }
    }
    return 0
  }
}
