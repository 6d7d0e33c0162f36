import { open } from 'node:fs/promises'
import { asEntry, type Entry } from './journal-reader.ts'

const NEWLINE = 0x0a
const FIRST_WINDOW_BYTES = 64 * 1024

/**
 * Cuts off a write that a crash left unfinished: a torn last line, and whole lines that promise one more.
 * Nothing can have acted on them, as their fsync never returned. Gives the number of bytes cut.
 */
export async function mendTail(path: string): Promise<number> {
  const file = await open(path, 'r+')
  try {
    const { size } = await file.stat()
    for (let window = FIRST_WINDOW_BYTES; ; window *= 4) {
      const start = Math.max(0, size - window)
      const { buffer } = await file.read(Buffer.alloc(size - start), 0, size - start, start)
      const kept = soundLength(buffer, start === 0, path)
      if (kept === undefined) continue
      if (kept < buffer.length) await file.truncate(start + kept)
      if (kept > 0 && buffer[kept - 1] !== NEWLINE) await file.write('\n', start + kept)
      await file.sync()
      return buffer.length - kept
    }
  } finally {
    await file.close()
  }
}

/** How much of `tail` to keep, or `undefined` if that depends on what comes before it. */
function soundLength(tail: Buffer, isWholeFile: boolean, path: string): number | undefined {
  let end = tail.length
  while (end > 0) {
    const start = end > 1 ? tail.lastIndexOf(NEWLINE, end - 2) + 1 : 0
    if (start === 0 && !isWholeFile) return undefined
    const entry = parseLine(tail.toString('utf8', start, end), path)
    const unfinished = entry ? entry.more : tail[end - 1] !== NEWLINE
    if (!unfinished) return end
    end = start
  }
  return 0
}

function parseLine(line: string, path: string): Entry | undefined {
  try {
    return asEntry(JSON.parse(line.trim()), path)
  } catch (error) {
    if (error instanceof SyntaxError) return undefined
    throw error
  }
}
