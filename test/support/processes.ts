import { spawnSync } from 'node:child_process'

export function isAlive(pid: number) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** The id of a process that has just ended. */
export const deadPid = () => spawnSync(process.execPath, ['--version']).pid
