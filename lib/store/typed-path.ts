import { homedir } from 'node:os'
import nativePath from 'node:path'
import { fileURLToPath } from 'node:url'

interface System {
  path: typeof nativePath
  home: string
  env: NodeJS.ProcessEnv
}

/** Windows puts these invisible marks around a path that is copied from a file's properties. */
const DIRECTION_MARKS = /[\u200e\u200f\u202a-\u202e]/g
const ENCLOSED = /^["'＂＇“”‘’「『《【`](.*)["'＂＇“”‘’」』》】`]$/
const FINAL_STOP = /[。，；！？.,;!?]$/
const HOME_SIGN = /^([~～]|\$HOME|\$\{HOME\})(?=$|[\\/])/i

/** Finder and Explorer show the home's standard folders under these names. */
const SHOWN_NAMES = new Map([
  ['桌面', 'Desktop'],
  ['文稿', 'Documents'],
  ['文档', 'Documents'],
  ['下载', 'Downloads'],
  ['图片', 'Pictures'],
  ['音乐', 'Music'],
  ['影片', 'Movies'],
  ['视频', 'Videos'],
])

function thisSystem(): System {
  return { path: nativePath, home: homedir(), env: process.env }
}

/**
 * A path as people type or paste it: in quotes, with `~` or `$HOME` for home, as a `file:` address, with full-width
 * punctuation, and on Windows as a bare drive or with a variable such as `%USERPROFILE%`. A relative path stays relative.
 */
export function expandPath(typed: string, system = thisSystem()): string {
  return expand(unquote(clean(typed)), system)
}

/** The absolute paths that someone may mean, the most literal first. Only the disk can tell which it is. */
export function pathsMeant(typed: string, base: string, system = thisSystem()): string[] {
  const { path } = system
  const whole = clean(typed)
  const spellings = [whole, unquote(whole), unquote(dropStop(whole)), dropStop(unquote(whole))]
  // A terminal on macOS puts a backslash before the spaces and brackets of a folder that is dragged into it.
  const unescaped = path.sep === '/' ? spellings.map((each) => each.replace(/\\(.)/g, '$1')) : []
  const expanded = [...spellings, ...unescaped].map((each) => expand(each, system))
  // `~` and a drive keep their meaning, whatever a stray folder is called.
  const verbatim = /^(~|[a-z]:)/i.test(whole) ? [] : [whole]
  const paths = [...verbatim, ...expanded, ...expanded.flatMap((each) => standardFolders(each, system))]
  return [...new Set(paths.map((each) => path.resolve(base, each)))]
}

function clean(typed: string): string {
  return typed.replace(DIRECTION_MARKS, '').trim()
}

function unquote(text: string): string {
  return text.replace(ENCLOSED, '$1').trim()
}

/** Dots that are a whole name, as in `../..`, are no full stop. */
function dropStop(text: string): string {
  return /(^|[\\/])\.+$/.test(text) ? text : text.replace(FINAL_STOP, '').trim()
}

function expand(typed: string, { path, home, env }: System): string {
  const isWindows = path.sep === '\\'
  const bare = typed.replaceAll('／', '/')
  if (/^file:\/\//i.test(bare)) return pathOfAddress(bare, isWindows)
  const expanded = isWindows ? expandForWindows(bare, env) : bare
  return HOME_SIGN.test(expanded) ? path.join(home, expanded.replace(HOME_SIGN, '')) : expanded
}

function pathOfAddress(address: string, windows: boolean): string {
  try {
    return fileURLToPath(address.replace(/[#?]|%(?![\da-f]{2})/gi, encodeURIComponent), { windows })
  } catch {
    return address // It names no local path, and is reported as a folder that does not exist.
  }
}

/** Where a path leads if it begins, in the home or by itself, with the shown name of a standard folder. */
function standardFolders(typed: string, { path, home, env }: System): string[] {
  const [shown = '', ...rest] = path.relative(home, path.resolve(home, typed)).split(path.sep)
  const name = SHOWN_NAMES.get(shown)
  if (!name) return []
  // OneDrive may have taken the folder over, under either name.
  const homes = env.OneDrive ? [home, env.OneDrive] : [home]
  return homes.flatMap((parent) => [shown, name].map((each) => path.join(parent, each, ...rest)))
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
