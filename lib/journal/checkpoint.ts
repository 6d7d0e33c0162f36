import { randomUUID } from 'node:crypto'
import { readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import { crc32 } from 'node:zlib'
import { removeFile, replaceFile } from '../store/files.ts'
import { retrying } from '../store/retry.ts'
import { CheckpointPart, type PartRecord } from './checkpoint-part.ts'
import { verifyDay, type Progress } from './progress.ts'
import type { Projections } from './projection.ts'

/** A digest of the sources, which pack.mjs puts into the bundles. */
declare const BUILD_ID: string | undefined

/** Unbundled code trusts only the checkpoints of its own process. */
const BUILD = typeof BUILD_ID === 'string' ? BUILD_ID : randomUUID()
export const CHECKPOINT_NAME = 'checkpoint'
const CHECKSUM_BYTES = 4

interface Content {
  build: string
  progress: Progress
  projections: { name: string; saved: unknown; parts: PartRecord[] }[]
}

/** The projections' state at some point of the journal. It only saves time: without it, all is replayed. */
export class Checkpoint {
  readonly #folder: string
  readonly #projections: Projections
  readonly #openParts = new Set<CheckpointPart>()

  constructor(folder: string, projections: Projections) {
    this.#folder = folder
    this.#projections = projections
  }

  /**
   * Restores the projections if the checkpoint fits this build and the files of `days`, of which the newest counts up
   * to `newestBytes`. With `holdParts`, the caller must `close`.
   */
  async restore(days: string[], newestBytes: number, holdParts: boolean): Promise<Progress | undefined> {
    const content = await this.#read().catch(() => undefined) // Missing or unreadable.
    if (!content || !(await this.#fits(content, days, newestBytes))) return undefined
    const parts = content.projections.map((each) => each.parts.map((part) => CheckpointPart.stored(this.#folder, part)))
    if (holdParts && !(await this.#hold(parts.flat()))) return undefined
    content.projections.forEach(({ name, saved }, index) => this.#projections[name]?.restore(saved, parts[index] ?? []))
    return content.progress
  }

  /** Takes the state before its first `await`. The projections must have seen just what `progress` describes. */
  async save(progress: Progress): Promise<void> {
    const projections = Object.entries(this.#projections).map(([name, projection]) => ({
      name,
      saved: projection.save(),
      parts: (projection.parts?.() ?? []).map(({ record }) => record),
    }))
    const parts = Object.values(this.#projections).flatMap((projection) => projection.parts?.() ?? [])
    const body = serialize({ build: BUILD, progress, projections } satisfies Content)
    const head = Buffer.alloc(CHECKSUM_BYTES)
    head.writeUInt32LE(crc32(body))
    for (const part of parts) {
      this.#openParts.add(part)
      await part.store(this.#folder)
    }
    await replaceFile(join(this.#folder, CHECKPOINT_NAME), Buffer.concat([head, body]))
    await this.close(parts)
    const inUse = new Set([CHECKPOINT_NAME, ...parts.map(({ record }) => record.name)])
    for (const name of await readdir(this.#folder)) {
      if (name.startsWith(CHECKPOINT_NAME) && !inUse.has(name)) await removeFile(join(this.#folder, name))
    }
  }

  async close(except: CheckpointPart[] = []): Promise<void> {
    for (const part of this.#openParts) if (!except.includes(part) && this.#openParts.delete(part)) await part.close()
  }

  async #read(): Promise<Content | undefined> {
    const bytes = await retrying(() => readFile(join(this.#folder, CHECKPOINT_NAME)))
    const body = bytes.subarray(CHECKSUM_BYTES)
    return bytes.readUInt32LE() === crc32(body) ? (deserialize(body) as Content) : undefined
  }

  async #fits({ build, progress, projections }: Content, days: string[], newestBytes: number): Promise<boolean> {
    const names = projections.map(({ name }) => name)
    if (build !== BUILD || names.join() !== Object.keys(this.#projections).join()) return false
    const last = progress.days.at(-1)
    if (progress.days.some(({ day }, index) => day !== days[index])) return false
    if (last && last.day === days.at(-1) && last.bytes > newestBytes) return false
    // Side by side: while DSH boots, each turn of the event loop is a wait.
    const verdicts = await Promise.all(progress.days.map((record) => verifyDay(this.#folder, record, record === last)))
    return verdicts.every(Boolean)
  }

  async #hold(parts: CheckpointPart[]): Promise<boolean> {
    const buffer = Buffer.allocUnsafe(Math.max(0, ...parts.map(({ record }) => record.size)))
    for (const part of parts) this.#openParts.add(part)
    const verdicts = await Promise.all(parts.map((part) => part.open(buffer).catch(() => false)))
    if (verdicts.includes(false)) await this.close()
    return verdicts.every(Boolean)
  }
}
