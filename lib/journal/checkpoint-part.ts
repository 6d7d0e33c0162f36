import { randomUUID } from 'node:crypto'
import { readFileSync, readSync } from 'node:fs'
import { stat, type FileHandle } from 'node:fs/promises'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { openToRead } from '../store/file-lines.ts'
import { replaceFile, unlessMissing } from '../store/files.ts'

export interface PartRecord {
  name: string
  size: number
  checksum: number
}

/**
 * Bytes of a projection that never change. Once a checkpoint has stored them, they leave memory and are read from a
 * file that is held open, so deleting that file does no harm.
 */
export class CheckpointPart {
  readonly record: PartRecord
  #bytes: Buffer | undefined
  #file: FileHandle | undefined
  #path = ''

  static of(bytes: Buffer): CheckpointPart {
    const part = new CheckpointPart({ name: `checkpoint-${randomUUID()}`, size: bytes.length, checksum: crc32(bytes) })
    part.#bytes = bytes
    return part
  }

  static stored(folder: string, record: PartRecord): CheckpointPart {
    const part = new CheckpointPart(record)
    part.#path = join(folder, record.name)
    return part
  }

  private constructor(record: PartRecord) {
    this.record = record
  }

  read(start: number, length: number): Buffer {
    if (!this.#file) return (this.#bytes ??= readFileSync(this.#path)).subarray(start, start + length)
    const bytes = Buffer.alloc(length)
    readSync(this.#file.fd, bytes, 0, length, start)
    return bytes
  }

  /** Holds the stored file open, and gives whether it is intact. `buffer` has room for it, and may be shared. */
  async open(buffer: Buffer): Promise<boolean> {
    this.#file = await openToRead(this.#path)
    const length = this.#file ? readSync(this.#file.fd, buffer, 0, this.record.size, 0) : 0
    return length === this.record.size && crc32(buffer.subarray(0, length)) === this.record.checksum
  }

  /** Writes the file unless it is there. */
  async store(folder: string): Promise<void> {
    this.#path = join(folder, this.record.name)
    if (!(await unlessMissing(stat(this.#path)))) await replaceFile(this.#path, this.read(0, this.record.size))
    this.#file ??= await openToRead(this.#path)
    if (this.#file) this.#bytes = undefined
  }

  async close(): Promise<void> {
    const file = this.#file
    this.#file = undefined
    await file?.close()
  }
}
