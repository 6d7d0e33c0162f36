/** Whether a path stays in a guest's folder. The calls are synchronous because DSH's tool guards are. */
import { lstatSync, realpathSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { isWithin } from '../store/file-names.ts'
import type { Agent } from './services.ts'
import { rootOf } from './session-ids.ts'
import { currentDirectory } from './versions.ts'

/**
 * What tools read in different ways: `..` (after a link, or padded as Windows allows), `~`, an `@` mention, a URL,
 * and spaces at either end.
 */
const AMBIGUOUS = /(^|[\\/:])\.\.[. ]*([\\/]|$)|^[~@\s]|\s$|^\w{2,}:/

/** The real path relative to the guest's folder, `.` for the folder itself. Nothing if it is outside, or in any doubt. */
export function pathInGuestFolder(ctx: Context, agent: Agent | undefined, path: unknown): string | undefined {
  const cwd = agent?.session.header.cwd
  if (!cwd || typeof path !== 'string' || AMBIGUOUS.test(path)) return undefined
  try {
    const folder = realpathSync.native(cwd)
    const name = basename(folder)
    if (!name.startsWith('wechat-guest-') || !rootOf(ctx, agent.session).startsWith(`${name}-`)) return undefined
    const current = currentDirectory(ctx, agent.session) ?? cwd
    const absolute = resolve(current, path)
    // Before the disk is asked: on Windows, looking up a network path sends the owner's sign-in to that host.
    if (!isWithin(cwd, absolute) && !isWithin(folder, absolute)) return undefined
    const real = realPathOf(absolute)
    return isWithin(folder, real) ? relative(folder, real) || '.' : undefined
  } catch {
    // A broken link, a loop of links, or a name that the system refuses.
    return undefined
  }
}

/** A glob only filters a search that follows no links. One that looks as if it led out is refused all the same. */
export function isPlainPattern(pattern: unknown): boolean {
  return typeof pattern === 'string' && !/(^|[{,])([\\/~]|[a-z]:)|(^|[\\/{,])\.\.([\\/},]|$)/i.test(pattern)
}

/** Files that make a folder a Git repository, whose settings can run commands, or that instruct the owner's agent. */
export function isReserved(relativePath: string): boolean {
  return relativePath.split(sep).some((name) => /^(\.|(HEAD|(AGENTS|CLAUDE)(\.local)?\.md)[. ]*($|:))/i.test(name))
}

/** Also for a path that does not exist yet. */
function realPathOf(path: string): string {
  const exists = lstatSync(path, { throwIfNoEntry: false })
  return exists ? realpathSync.native(path) : join(realPathOf(dirname(path)), basename(path))
}
