// Makes a running DSH's writes really fail: on a small tmpfs where mounting is allowed, else by a file size limit.
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { journalFiles } from './in-process.ts'
import type { Rig } from './rig.ts'

const works = (command: string, ...args: string[]) => spawnSync(command, args).status === 0

/** Call it before the boot, and `remove` after DSH has stopped. Gives nothing where the system has neither means. */
export function smallDisk(rig: Rig) {
  if (process.platform !== 'linux') return undefined
  mkdirSync(rig.dataDir, { mode: 0o700 })
  if (works('mount', '-t', 'tmpfs', '-o', 'size=1m,mode=700', 'tmpfs', rig.dataDir)) return onTmpfs(rig)
  return works('prlimit', '--version') ? underSizeLimit(rig) : undefined
}

/** The last page of a file still has room, so only a write of more than 4 KiB is sure to fail. */
function onTmpfs({ dataDir }: Rig) {
  const ballast = join(dataDir, 'ballast')
  return {
    code: 'ENOSPC',
    fill() {
      try {
        writeFileSync(ballast, Buffer.alloc(2 ** 20))
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error
      }
    },
    free: () => rmSync(ballast),
    remove: () => void execFileSync('umount', ['--lazy', dataDir]),
  }
}

/** The limit holds for all of DSH's files, so the journal should be the largest of them. */
function underSizeLimit(rig: Rig) {
  const limit = (bytes: number | string) => void execFileSync('prlimit', [`--pid=${rig.dsh.pid}`, `--fsize=${bytes}:`])
  rig.env.NODE_OPTIONS = `--import=data:text/javascript,process.on('SIGXFSZ',Boolean)`
  return {
    code: 'EFBIG',
    fill: () => limit(statSync(join(rig.dataDir, journalFiles(rig.dataDir).at(-1)!)).size + 1000),
    free: () => limit('unlimited'),
    remove() {},
  }
}
