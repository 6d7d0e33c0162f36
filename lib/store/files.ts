import { mkdir, open, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import pRetry from 'p-retry'
import writeFileAtomic from 'write-file-atomic'
import { retrying } from './retry.ts'

export const FILE_MODE = 0o600
export const FOLDER_MODE = 0o700

/** `write-file-atomic` appends a 32-bit hash. A short number or a date is more likely someone's backup. */
const TEMPORARY_COPY = /(\.(jsonl?|txt|log)|^checkpoint[\w-]*)\.(?!20\d\d[01]\d[0-3]\d$)\d{4,10}$/

/** A family of files that holds one file a day. */
export interface DayFiles {
  prefix: string
  suffix: string
}

/** The local date, as `YYYY-MM-DD`; such names sort by age. */
export function localDay(time: number): string {
  return localTime(time).slice(0, 10)
}

/** The local date and time, as `YYYY-MM-DD hh:mm:ss.sss`. */
export function localTime(time: number): string {
  const offsetMs = new Date(time).getTimezoneOffset() * 60_000
  return new Date(time - offsetMs).toISOString().slice(0, 23).replace('T', ' ')
}

export function dayPath(folder: string, { prefix, suffix }: DayFiles, day: string): string {
  return join(folder, prefix + day + suffix)
}

/** The days that have a file, oldest first. */
export async function listDays(folder: string, { prefix, suffix }: DayFiles): Promise<string[]> {
  const names = (await unlessMissing(retrying(() => readdir(folder)))) ?? []
  return names
    .filter((name) => name.startsWith(prefix) && name.endsWith(suffix))
    .map((name) => name.slice(prefix.length, -suffix.length))
    .filter((day) => /^\d{4}-\d\d-\d\d$/.test(day))
    .sort()
}

/** A file's text without any byte-order mark, or `undefined` if there is no such file. */
export async function readText(path: string): Promise<string | undefined> {
  const bytes = await unlessMissing(retrying(() => readFile(path)))
  return bytes && new TextDecoder().decode(bytes)
}

/** Replaces a file whole and durably, or leaves it as it was. A folder that has been deleted is made again. */
export async function replaceFile(
  path: string,
  content: string | Buffer | (() => AsyncIterable<Buffer>),
): Promise<void> {
  const fill = (copy: string): Promise<void> =>
    writeFile(copy, typeof content === 'function' ? content() : content, { flag: 'r+' })
  const replace = async (): Promise<void> => {
    await makeFolder(dirname(path))
    // The library ignores short writes, so the content goes in through `writeFile`, which does not.
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- the library awaits this hook
    await retrying(() => writeFileAtomic(path, undefined as never, { mode: FILE_MODE, tmpfileCreated: fill }))
  }
  // A bridge that starts in this moment removes the temporary copy.
  await pRetry(replace, { retries: 2, minTimeout: 0, shouldRetry: ({ error }) => isMissing(error) })
  await syncFolder(dirname(path))
}

/**
 * Removes the temporary copies that a kill has left of a data folder's files. One that another process is writing goes
 * too, and `replaceFile` writes it again there.
 */
export async function removeTemporaryCopies(folder: string): Promise<void> {
  const names = await retrying(() => readdir(folder))
  await Promise.all(names.filter((name) => TEMPORARY_COPY.test(name)).map((name) => removeFile(join(folder, name))))
}

export async function makeFolder(folder: string): Promise<void> {
  await retrying(() => mkdir(folder, { recursive: true, mode: FOLDER_MODE }))
}

export function removeFile(path: string): Promise<void> {
  return retrying(() => rm(path, { force: true }))
}

/** Makes a new or renamed entry of a folder durable. Windows has no such call. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return
  const handle = await retrying(() => open(folder, 'r'))
  try {
    await handle.sync()
  } catch (error) {
    // Nor have some network and FUSE drives, where a working directory may well lie.
    if (!['EINVAL', 'ENOTSUP'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error
  } finally {
    await handle.close()
  }
}

export async function unlessMissing<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation
  } catch (error) {
    if (isMissing(error)) return undefined
    throw error
  }
}

function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ENOENT'
}
