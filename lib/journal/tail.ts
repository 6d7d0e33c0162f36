import { open } from 'node:fs/promises'
import { NEWLINE } from '../store/file-lines.ts'
import { parseLine } from './format.ts'

const FIRST_WINDOW_BYTES = 64 * 1024

/** The end of the newest file, as a crash may have left it. */
export interface Tail {
  path: string
  /** The bytes up to the end of the last whole write. */
  soundBytes: number
  /** The rest: a torn last line, and whole lines that promise one more. Their fsync never returned. */
  tornBytes: number
  lacksNewline: boolean
}

export async function inspectTail(path: string): Promise<Tail> {
  const file = await open(path, 'r')
  try {
    const { size } = await file.stat()
    for (let window = FIRST_WINDOW_BYTES; ; window *= 4) {
      const start = Math.max(0, size - window)
      const { buffer } = await file.read(Buffer.alloc(size - start), 0, size - start, start)
      const kept = soundLength(buffer, start === 0, path)
      if (kept === undefined) continue
      const lacksNewline = kept > 0 && buffer[kept - 1] !== NEWLINE
      return { path, soundBytes: start + kept, tornBytes: buffer.length - kept, lacksNewline }
    }
  } finally {
    await file.close()
  }
}

/** Makes the file fit for appending, and what it holds durable: a killed process may not have synced it. */
export async function mendTail({ path, soundBytes, tornBytes, lacksNewline }: Tail): Promise<void> {
  const file = await open(path, 'r+')
  try {
    if (tornBytes > 0) await file.truncate(soundBytes)
    if (lacksNewline) await file.write('\n', soundBytes)
    await file.sync()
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
    const line = tail.toString('utf8', start, end)
    const entry = parseLine(line, path)
    // No crash leaves a bare CR: there an editor has joined whole lines, which must stay for someone to mend.
    const unfinished = entry ? entry.more : !/[\r\n]/.test(line)
    if (!unfinished) return end
    end = start
  }
  return 0
}
