import { homedir } from 'node:os'
import { join } from 'node:path'

/** A path as people type or paste it: in quotes, with `~` for home, or with a full-width `～` or `／`. */
export function expandPath(typed: string): string {
  const path = typed
    .trim()
    .replace(/^["'“‘](.*)["'”’]$/, '$1')
    .replaceAll('／', '/')
    .replace(/^([a-z])：/i, '$1:')
  return /^[~～]($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : path
}
