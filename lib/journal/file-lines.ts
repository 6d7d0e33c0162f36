import { open } from 'node:fs/promises'

export const NEWLINE = 0x0a
const BLOCK_BYTES = 256 * 1024

/**
 * Visits the lines in a file's first `bytes` that contain `needle`. They are found in the bytes and decoded one by one:
 * a line stream decodes whole chunks, and on a long journal that costs more time and memory than a start may take.
 */
export async function readLines(
  path: string,
  needle: string,
  bytes: number,
  visit: (line: string) => unknown,
): Promise<void> {
  for await (const block of blocksOfLines(path, bytes)) {
    if (!block.includes(needle)) continue
    for (let start = 0; start < block.length;) {
      const end = block.indexOf(NEWLINE, start) + 1 || block.length
      const line = block.toString('utf8', start, end)
      if (line.includes(needle)) visit(line)
      start = end
    }
  }
}

/** Each block is valid until the next. Fresh buffers by the megabyte would set off collections of DSH's whole heap. */
async function* blocksOfLines(path: string, bytes: number): AsyncIterable<Buffer> {
  const file = await open(path)
  try {
    let buffer = Buffer.allocUnsafe(BLOCK_BYTES)
    for (let position = 0; position < bytes;) {
      const { bytesRead } = await file.read(buffer, 0, Math.min(buffer.length, bytes - position), position)
      const wholeLines = buffer.subarray(0, bytesRead).lastIndexOf(NEWLINE) + 1
      if (wholeLines > 0) {
        yield buffer.subarray(0, wholeLines)
        position += wholeLines
      } else if (bytesRead === buffer.length) {
        buffer = Buffer.allocUnsafe(buffer.length * 2)
      } else {
        // The last line has no newline. Reading on would take the rest of it, if it is being written, for another.
        if (bytesRead > 0) yield buffer.subarray(0, bytesRead)
        return
      }
    }
  } finally {
    await file.close()
  }
}
