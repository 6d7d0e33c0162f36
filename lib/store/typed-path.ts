import { homedir } from 'node:os'
import nativePath, { type PlatformPath } from 'node:path'

interface System {
  path: PlatformPath
  home: string
  env: NodeJS.ProcessEnv
}

/** Windows puts these invisible marks around a path that is copied from a file's properties. */
const DIRECTION_MARKS = /[\u200e\u200f\u202a-\u202e]/g

/**
 * A path as people type or paste it: in quotes, with `~` for home, with full-width punctuation, and on Windows as a bare
 * drive or with a variable such as `%USERPROFILE%`. A relative path stays relative.
 */
export function expandPath(
  typed: string,
  { path, home, env }: System = { path: nativePath, home: homedir(), env: process.env },
): string {
  const bare = typed
    .replace(DIRECTION_MARKS, '')
    .trim()
    .replace(/^["'＂＇“”‘’「](.*)["'＂＇“”‘’」]$/, '$1')
    .trim()
    .replaceAll('／', '/')
  const expanded = path.sep === '\\' ? expandForWindows(bare, env) : bare
  return /^[~～]($|[\\/])/.test(expanded) ? path.join(home, expanded.slice(1)) : expanded
}

function expandForWindows(typed: string, env: NodeJS.ProcessEnv): string {
  return (
    typed
      .replaceAll('＼', '\\')
      .replace(/[%％]([^%％\\/]+)[%％]/g, (whole, name: string) => pathVariable(name, env) ?? whole)
      // To Windows, `C:` means the folder last used on that drive. Someone on a phone means its root.
      .replace(/^([a-zａ-ｚ])[:：][\\/]?/i, (_, drive: string) => `${drive.normalize('NFKC').toUpperCase()}:\\`)
  )
}

/** Only variables that hold part of a path: the result is shown in the chat, and other variables may hold keys. */
function pathVariable(typedName: string, env: NodeJS.ProcessEnv): string | undefined {
  const name = typedName.normalize('NFKC').toUpperCase()
  const value = Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1]
  return name === 'USERNAME' || /^([a-z]:(\\|$)|\\)/i.test(value ?? '') ? value : undefined
}
