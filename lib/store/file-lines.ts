import { open, type FileHandle } from 'node:fs/promises'
import { crc32 } from 'node:zlib'
import { replaceFile, unlessMissing } from './files.ts'
import { retrying } from './retry.ts'

export const NEWLINE = 0x0a
const BLOCK_BYTES = 256 * 1024
/** A checksum is so quick that the number of reads decides its time. */
const CHECKSUM_BLOCK_BYTES = 2 * 1024 * 1024

/** Whole lines of a file, and the position of their first byte. */
export interface Lines {
  bytes: Buffer
  start: number
}

/** Gives nothing for a missing file: retention may remove one between a listing and the read. */
export function openToRead(path: string): Promise<FileHandle | undefined> {
  return unlessMissing(retrying(() => open(path)))
}

/** A file's bytes from `start` up to `end`. Each block is valid only until the next, as they share one buffer. */
export async function* blocksOf(
  file: FileHandle,
  start: number,
  end: number,
  blockBytes = BLOCK_BYTES,
): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(blockBytes, end - start)))
  for (let position = start; position < end;) {
    const { bytesRead } = await retrying(() => file.read(buffer, 0, Math.min(buffer.length, end - position), position))
    if (bytesRead === 0) return
    position += bytesRead
    yield buffer.subarray(0, bytesRead)
  }
}

/** The CRC-32 of a file's first `bytes`. */
export async function checksumOf(file: FileHandle, bytes: number): Promise<number> {
  let checksum = 0
  for await (const block of blocksOf(file, 0, bytes, CHECKSUM_BLOCK_BYTES)) checksum = crc32(block, checksum)
  return checksum
}

/** A file in blocks of whole lines, the last block first. Each is valid only until the next. */
export async function* blocksBackward(file: FileHandle): AsyncGenerator<Lines> {
  let buffer = Buffer.allocUnsafe(BLOCK_BYTES)
  for (let end = (await file.stat()).size; end > 0;) {
    const from = Math.max(0, end - buffer.length)
    const { bytesRead } = await retrying(() => file.read(buffer, 0, end - from, from))
    const bytes = buffer.subarray(0, bytesRead)
    const partial = from === 0 ? 0 : bytes.subarray(0, -1).indexOf(NEWLINE) + 1
    if (from > 0 && partial === 0) {
      buffer = Buffer.allocUnsafe(buffer.length * 2)
    } else {
      end = from + partial
      yield { bytes: bytes.subarray(partial), start: end }
    }
  }
}

/** The single lines of a block with their line ends, the last first. */
export function* linesBackward({ bytes, start }: Lines): Generator<Lines> {
  for (let end = bytes.length; end > 0;) {
    const from = end > 1 ? bytes.lastIndexOf(NEWLINE, end - 2) + 1 : 0
    yield { bytes: bytes.subarray(from, end), start: start + from }
    end = from
  }
}

/** The lines that pass `test`, the last first. Whole blocks are tested first, so most lines are never decoded. */
export async function* findLinesBackward(path: string, test: (bytes: Buffer) => boolean): AsyncGenerator<string> {
  const file = await openToRead(path)
  if (!file) return
  try {
    for await (const block of blocksBackward(file)) {
      if (!test(block.bytes)) continue
      for (const { bytes } of linesBackward(block)) if (test(bytes)) yield bytes.toString()
    }
  } finally {
    await file.close()
  }
}

/** Replaces a file with what `change` makes of each line and its line end. A line that stays keeps its bytes. */
export function rewriteLines(path: string, change: (line: string) => string): Promise<void> {
  const changed = (bytes: Buffer): Buffer => {
    const lines = Array.from(linesBackward({ bytes, start: 0 }), (line) => {
      const before = line.bytes.toString()
      const after = change(before)
      return after === before ? line.bytes : Buffer.from(after)
    })
    return Buffer.concat(lines.reverse())
  }
  return replaceFile(path, async function* () {
    const file = await openToRead(path)
    if (!file) return
    try {
      let rest = Buffer.alloc(0)
      for await (const block of blocksOf(file, 0, Infinity)) {
        const bytes = Buffer.concat([rest, block])
        const end = bytes.lastIndexOf(NEWLINE) + 1
        rest = bytes.subarray(end)
        yield changed(bytes.subarray(0, end))
      }
      yield changed(rest)
    } finally {
      await file.close()
    }
  })
}
