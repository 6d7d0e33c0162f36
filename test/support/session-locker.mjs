// The pinned DSH has no lock on a session. This refuses a resume as newer ones do, while a file names that session.
import { existsSync } from 'node:fs'
import { join } from 'node:path'

export const inject = ['agents']

export function apply({ agents }, { locks }) {
  const { resume } = Object.getPrototypeOf(agents)
  agents.resume = async function (options) {
    if (!existsSync(join(locks, options.resumeSessionId))) return resume.call(this, options)
    throw Object.assign(new Error('the session is owned by another process'), { name: 'SessionAlreadyOwnedError' })
  }
}
