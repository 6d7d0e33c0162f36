/** Keeps what the bridge puts into a working directory out of the user's git repository. */
import { appendFile, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { FOLDER_MODE, readText } from './files.ts'
import { retrying } from './retry.ts'

const IGNORE_FILE = '.gitignore'
const HEADER = '# Written by dsh-wechat-queue, to keep files from and for WeChat out of git.'

/**
 * Creates a folder that git ignores. One that is already there may be the user's, and is left as it is.
 * Rejects with ENOENT if the parent is missing, so that a working directory that was renamed is not made again.
 */
export async function makeIgnoredFolder(folder: string): Promise<void> {
  try {
    await retrying(() => mkdir(folder, { mode: FOLDER_MODE }))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return
    throw error
  }
  await ignoreFolder(folder)
}

/** Makes git ignore all of a folder, unless that has rules already. */
export async function ignoreFolder(folder: string): Promise<void> {
  if ((await readRules(folder)).length > 0) return
  await retrying(() => appendFile(join(folder, IGNORE_FILE), `${HEADER}\n*\n`))
}

/** Whether the folder has a `.gitignore` of the user's, which may be under version control and is not ours to edit. */
export async function hasUsersIgnoreFile(folder: string): Promise<boolean> {
  const rules = await readRules(folder)
  return rules.length > 0 && rules[0] !== HEADER
}

/** Makes git ignore one file of a folder, and nothing else in it. `name` must not hold a line break. */
export async function ignoreFile(folder: string, name: string): Promise<void> {
  const rules = await readRules(folder)
  if (rules.includes('*')) return
  const rule = `/${name.replace(/[\\*?[\] ]/g, '\\$&')}`
  const missing = [HEADER, `/${IGNORE_FILE}`, rule].filter((line) => !rules.includes(line))
  await retrying(() => appendFile(join(folder, IGNORE_FILE), missing.map((line) => `${line}\n`).join('')))
}

async function readRules(folder: string): Promise<string[]> {
  const text = await retrying(() => readText(join(folder, IGNORE_FILE)))
  return text?.match(/[^\r\n]+/g) ?? []
}
