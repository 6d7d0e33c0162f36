import { homedir } from 'node:os'
import { resolve } from 'node:path'

/** The data folder's name in DSH's home. */
export const DATA_FOLDER = 'wechat-queue'

/** DSH's home, found as DSH finds it. */
export function dshHome(): string {
  const { DSH_HOME = '' } = process.env
  return resolve((DSH_HOME.trim() ? DSH_HOME : '~/.dsh').replace(/^~(?=$|[\\/])/, homedir))
}
