import { randomUUID } from 'node:crypto'
import { constants, existsSync } from 'node:fs'
import { lstat, mkdir, open, realpath, rm, type FileHandle } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import type { OutgoingFile } from '../journal/outbox-entries.ts'
import { FILE_MODE, FOLDER_MODE, syncFolder } from '../store/files.ts'
import { isWithin } from '../store/file-names.ts'
import { ignoreFolder } from '../store/ignored-folder.ts'
import { FOLDER, ifReachable, mentionedFiles, type MentionedFile, type MentionRequest } from './mentioned-files.ts'

/** Each file takes one of the ten or so sends that WeChat allows after a message. */
const MOST_FILES = 8
const COPY_CHUNK = 2 ** 18

export interface SkippedFile {
  name: string
  source: string
  reason: 'too-large' | 'empty' | 'unreadable' | 'missing' | 'not-deliverable'
}

export interface Deliverables {
  files: OutgoingFile[]
  skipped: SkippedFile[]
  /** Where the files are that were too many for one answer. */
  surplus: string[]
  /** Where the files are that were named, and that the user already has. */
  sentBefore: string[]
}

export interface CollectRequest extends MentionRequest {
  /** Paths that a tool named explicitly. */
  named: string[]
  snapshotDir: string
  maxBytes: number
}

type Snapshot = Pick<OutgoingFile, 'path' | 'size'> | SkippedFile['reason']

/** The real path of the deliverables folder, unless that is missing or a link itself. */
async function realFolderOf(cwd: string): Promise<string | undefined> {
  const path = join(cwd, FOLDER)
  // Most folders have none. Waiting to learn that would let all that DSH does after a turn go ahead of the answer.
  if (!existsSync(path)) return undefined
  return ifReachable(async () => {
    if (!(await lstat(path)).isDirectory()) return undefined
    const [realCwd, real] = await Promise.all([realpath(cwd), realpath(path)])
    // On macOS and Windows `Deliverables` is the same folder. Any other difference is a link that was just put there.
    return dirname(real) === realCwd && basename(real).toLowerCase() === FOLDER ? real : undefined
  })
}

/** The agent makes the folder at the bridge's request, so it stays out of git. An older one may be the user's. */
async function ignoreIfNew(folder: string, since: number): Promise<void> {
  await ifReachable(async () => (await lstat(folder)).birthtimeMs >= since && ignoreFolder(folder))
}

/** Copies `size` bytes at most, so that a file that is still growing cannot pass the limit. */
async function copy(source: FileHandle, size: number, path: string): Promise<number> {
  const target = await open(path, 'wx', FILE_MODE)
  try {
    const buffer = Buffer.allocUnsafe(Math.min(size, COPY_CHUNK))
    let copied = 0
    while (copied < size) {
      const { bytesRead } = await source.read(buffer, 0, Math.min(buffer.length, size - copied))
      if (bytesRead === 0) throw new Error('The file shrank while it was copied')
      await target.writeFile(buffer.subarray(0, bytesRead))
      copied += bytesRead
    }
    await target.sync()
    return copied
  } finally {
    await target.close()
  }
}

async function copyIfDeliverable(real: string, path: string, maxBytes: number): Promise<Snapshot> {
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  const source = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    // The file or a folder above it may have become a link since the check: what is open must be what is there.
    const opened = await source.stat({ bigint: true })
    const isUnmoved = (await realpath(real)) === real && (await lstat(real, { bigint: true })).ino === opened.ino
    if (!isUnmoved || !opened.isFile()) return 'not-deliverable'
    if (opened.size === 0n) return 'empty'
    if (opened.size > maxBytes) return 'too-large'

    await mkdir(dirname(path), { recursive: true, mode: FOLDER_MODE })
    const size = await copy(source, Number(opened.size), path)
    await syncFolder(dirname(path))
    return { path, size }
  } catch (error) {
    await ifReachable(() => rm(path, { force: true }))
    throw error
  } finally {
    await source.close()
  }
}

async function snapshot(real: string, { snapshotDir, maxBytes }: CollectRequest): Promise<Snapshot> {
  // If it stays locked, is forbidden or gone, or there is no room for the copy, the user is told where the file is.
  return (await ifReachable(() => copyIfDeliverable(real, join(snapshotDir, randomUUID()), maxBytes))) ?? 'unreadable'
}

/**
 * Snapshots the files that go out with an answer: those that it mentions, then those that a tool named, if their
 * real path is a regular file inside `<cwd>/deliverables/`. Never rejects.
 */
export async function collectDeliverables(request: CollectRequest): Promise<Deliverables> {
  const realFolder = await realFolderOf(request.cwd)
  if (realFolder) await ignoreIfNew(realFolder, request.since)
  const named = new Set(request.named.map((path) => resolve(request.cwd, path)))
  const mentioned = realFolder ? await mentionedFiles(request, dirname(realFolder)) : []
  const sourcesBy = (...ways: MentionedFile['by'][]): string[] =>
    mentioned.filter(({ by }) => ways.includes(by)).map(({ source }) => source)
  const inOrder = new Set([...sourcesBy('path', 'name'), ...named])
  // If not all can go, those that were surely meant go first.
  const sources = inOrder.size > MOST_FILES ? new Set([...named, ...sourcesBy('path'), ...inOrder]) : inOrder

  const result: Deliverables = { files: [], skipped: [], surplus: [], sentBefore: sourcesBy('sent') }
  const seen = new Set<string>()
  for (const source of sources) {
    if (result.files.length === MOST_FILES) {
      result.surplus.push(source)
      continue
    }
    const real = await ifReachable(() => realpath(source))
    const isInside = realFolder !== undefined && real !== undefined && isWithin(realFolder, real)
    if (isInside && seen.has(real)) continue
    if (isInside) seen.add(real)

    const name = basename(source)
    // Whether a file elsewhere exists is not given away.
    const isGone = real === undefined && named.has(source) && isWithin(resolve(request.cwd, FOLDER), source)
    const outcome = isInside ? await snapshot(real, request) : isGone ? 'missing' : 'not-deliverable'
    if (typeof outcome !== 'string') result.files.push({ name, source, ...outcome })
    else if (outcome !== 'not-deliverable' || named.has(source)) result.skipped.push({ name, source, reason: outcome })
  }
  return result
}
