/** Which files of the deliverables folder an answer means to hand over. */
import type { Stats } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { retrying } from '../store/retry.ts'
import { findMentions, type Mention } from '../text/mentions.ts'

export const FOLDER = 'deliverables'

export interface MentionRequest {
  cwd: string
  text: string
  /** When the turn began. */
  since: number
  /** Whether the user already has the file as it is now. */
  wasSent: (source: string, stats: Stats) => boolean
}

export interface MentionedFile {
  source: string
  /** `path`: from `deliverables/` on. `name`: by less than that. `sent`: likewise, and the user has it already. */
  by: 'path' | 'name' | 'sent'
}

const HAS_EXTENSION = /\.[a-z\d]{1,10}$/i

/** Runs a file operation, patiently if the file is busy. Gives nothing for a path that is missing or out of reach. */
export function ifReachable<T>(operation: () => Promise<T>): Promise<T | undefined> {
  return retrying(operation).catch(() => undefined)
}

const isHidden = (name: string): boolean => name.startsWith('.') || name === 'node_modules'

/** Everything but folders, relative to `cwd`. Links are not followed, nor hidden folders that the text does not name. */
async function listFiles(cwd: string, text: string): Promise<string[]> {
  const files: string[] = []
  const folders = [FOLDER]
  for (const folder of folders) {
    for (const entry of (await ifReachable(() => readdir(join(cwd, folder), { withFileTypes: true }))) ?? []) {
      const path = `${folder}/${entry.name}`
      if (!entry.isDirectory()) files.push(path)
      else if (!isHidden(entry.name) || text.includes(entry.name)) folders.push(path)
    }
  }
  return files
}

/** Of the files that a mention could mean, the one written last among those that it is enough to send. */
async function choose({ paths, omitted }: Mention, request: MentionRequest): Promise<MentionedFile | undefined> {
  let newest: { source: string; stats: Stats } | undefined
  for (const path of paths) {
    if (omitted > 0 && (path.split('/').some(isHidden) || !HAS_EXTENSION.test(path))) continue
    const source = join(request.cwd, path)
    const stats = await ifReachable(() => stat(source))
    // A file that was copied, moved or unpacked keeps its old mtime, but not its ctime.
    if (!stats || (omitted > 1 && stats.ctimeMs < request.since)) continue
    if (!newest || stats.mtimeMs > newest.stats.mtimeMs) newest = { source, stats }
  }
  if (!newest) return undefined
  const { source, stats } = newest
  if (omitted === 0) return { source, by: 'path' }
  return { source, by: request.wasSent(source, stats) ? 'sent' : 'name' }
}

/**
 * The files that the text names, in order. A path from `deliverables/` on always counts. Anything shorter must have an
 * extension and nothing hidden in its path, and either start at the top of the folder or be written in this turn.
 */
export async function mentionedFiles(request: MentionRequest, realCwd: string): Promise<MentionedFile[]> {
  const { cwd, text } = request
  const files: MentionedFile[] = []
  for (const mention of await findMentions(text, await listFiles(realCwd, text), [cwd, realCwd])) {
    const file = await choose(mention, request)
    if (file) files.push(file)
  }
  return files
}
