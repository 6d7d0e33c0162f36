import { randomUUID } from 'node:crypto'
import { constants } from 'node:fs'
import { lstat, mkdir, open, readdir, realpath, rm, stat, type FileHandle } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import type { OutgoingFile } from '../journal/outbox-entries.ts'
import { FILE_MODE, FOLDER_MODE, syncFolder } from '../store/files.ts'
import { findMentions } from '../text/mentions.ts'
import { isWithin } from '../store/file-names.ts'

const FOLDER = 'deliverables'
const COPY_CHUNK = 2 ** 18

export interface SkippedFile {
  name: string
  source: string
  reason: 'too-large' | 'empty' | 'unreadable' | 'not-deliverable'
}

export interface Deliverables {
  files: OutgoingFile[]
  skipped: SkippedFile[]
}

export interface CollectRequest {
  cwd: string
  text: string
  /** Paths that a tool named explicitly. */
  named: string[]
  snapshotDir: string
  maxBytes: number
}

type Snapshot = Pick<OutgoingFile, 'path' | 'size'> | SkippedFile['reason']

/** For a path that is missing or out of reach. */
const absent = (): undefined => undefined

/** The real path of the deliverables folder, unless that is missing or a link itself. */
async function realFolderOf(cwd: string): Promise<string | undefined> {
  const path = join(cwd, FOLDER)
  if (!(await lstat(path).catch(absent))?.isDirectory()) return undefined
  try {
    const [realCwd, real] = await Promise.all([realpath(cwd), realpath(path)])
    // On macOS and Windows `Deliverables` is the same folder. Any other difference is a link that was just put there.
    return dirname(real) === realCwd && basename(real).toLowerCase() === FOLDER ? real : undefined
  } catch {
    return undefined // It has gone meanwhile.
  }
}

/** Everything below `folder` but folders, relative to `cwd`. Links are listed, not followed. */
async function listFiles(cwd: string, folder: string): Promise<string[]> {
  const entries = (await readdir(join(cwd, folder), { withFileTypes: true }).catch(absent)) ?? []
  const pathOf = ({ name }: { name: string }): string => `${folder}/${name}`
  const below = await Promise.all(
    entries.filter((entry) => entry.isDirectory()).map((entry) => listFiles(cwd, pathOf(entry))),
  )
  return [...entries.filter((entry) => !entry.isDirectory()).map(pathOf), ...below.flat()]
}

/** Of several files that the answer could mean, the one written last. */
async function newest(paths: string[]): Promise<string[]> {
  const dated = await Promise.all(
    paths.map(async (path) => ({ path, time: (await stat(path).catch(absent))?.mtimeMs ?? 0 })),
  )
  return dated
    .sort((a, b) => b.time - a.time)
    .slice(0, 1)
    .map(({ path }) => path)
}

async function mentionedFiles(text: string, cwd: string, realCwd: string): Promise<string[]> {
  const mentions = findMentions(text, await listFiles(realCwd, FOLDER), [cwd, realCwd])
  const chosen = await Promise.all(mentions.map((paths) => newest(paths.map((path) => join(cwd, path)))))
  return chosen.flat()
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

async function snapshot(real: string, { snapshotDir, maxBytes }: CollectRequest): Promise<Snapshot> {
  const path = join(snapshotDir, randomUUID())
  let source: FileHandle | undefined
  try {
    // Without O_NONBLOCK, opening a named pipe would wait for ever.
    source = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
    // The file or a folder above it may have become a link since the check: what is open must be what is there.
    const opened = await source.stat({ bigint: true })
    const isUnmoved = (await realpath(real)) === real && (await lstat(real, { bigint: true })).ino === opened.ino
    if (!isUnmoved || !opened.isFile()) return 'not-deliverable'
    if (opened.size === 0n) return 'empty'
    if (opened.size > maxBytes) return 'too-large'

    await mkdir(snapshotDir, { recursive: true, mode: FOLDER_MODE })
    const size = await copy(source, Number(opened.size), path)
    await syncFolder(snapshotDir)
    return { path, size }
  } catch {
    // Locked, forbidden, gone, or no room for the copy: the user is told where the file is.
    await rm(path, { force: true }).catch(absent)
    return 'unreadable'
  } finally {
    await source?.close().catch(absent)
  }
}

/**
 * Snapshots the files that go out with an answer: those that it mentions, then those that a tool named, if their
 * real path is a regular file inside `<cwd>/deliverables/`. Never rejects.
 */
export async function collectDeliverables(request: CollectRequest): Promise<Deliverables> {
  const { cwd, text } = request
  const realFolder = await realFolderOf(cwd)
  const named = new Set(request.named.map((path) => resolve(cwd, path)))
  const mentioned = realFolder ? await mentionedFiles(text, cwd, dirname(realFolder)) : []

  const result: Deliverables = { files: [], skipped: [] }
  const seen = new Set<string>()
  for (const source of new Set([...mentioned, ...named])) {
    const real = await realpath(source).catch(absent)
    const isInside = realFolder !== undefined && real !== undefined && isWithin(realFolder, real)
    if (isInside && seen.has(real)) continue
    if (isInside) seen.add(real)

    const name = basename(source)
    const outcome = isInside ? await snapshot(real, request) : 'not-deliverable'
    if (typeof outcome !== 'string') result.files.push({ name, source, ...outcome })
    else if (outcome !== 'not-deliverable' || named.has(source)) result.skipped.push({ name, source, reason: outcome })
  }
  return result
}
