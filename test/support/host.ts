// The pinned DSH in test/host: installing it, and running its command line apart from the user's own.
import { exec, execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync } from 'node:fs'
import { renameSync, rmSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { promisify } from 'node:util'

export type Env = Record<string, string | undefined>

export const ROOT = join(import.meta.dirname, '../..')
export const PROFILE = 'desktop'
export const IS_WINDOWS = process.platform === 'win32'

const linked = join(ROOT, 'test/host/node_modules')
/** A worktree may link to another checkout's host; then that checkout's lockfile is the one that counts. */
const MODULES = existsSync(linked) ? realpathSync(linked) : linked
const HOST = dirname(MODULES)
const STAMP = '.lockfile-sha256'
const CACHE = join(ROOT, 'node_modules/.cache')

export const DSH_BIN = join(MODULES, '@deepseek-ai/dsh/lib/bin.js')

/** Installs beside the old copy and then swaps, so that concurrent runs need no lock and never see half a host. */
export async function installHost() {
  const wanted = createHash('sha256')
    .update(readFileSync(join(HOST, 'package-lock.json')))
    .digest('hex')
  const isCurrent = () => existsSync(join(MODULES, STAMP)) && readFileSync(join(MODULES, STAMP), 'utf8') === wanted
  if (isCurrent()) return

  console.error('Installing the pinned DSH into test/host. This happens once.')
  mkdirSync(CACHE, { recursive: true })
  const stage = mkdtempSync(join(CACHE, 'dsh-host-'))
  try {
    for (const file of ['package.json', 'package-lock.json', '.npmrc']) cpSync(join(HOST, file), join(stage, file))
    await promisify(exec)('npm ci --include=dev --no-audit --no-fund --prefix .', { cwd: stage })
    writeFileSync(join(stage, 'node_modules', STAMP), wanted)
    if (existsSync(MODULES) && !isCurrent()) renameSync(MODULES, join(stage, 'outdated'))
    renameSync(join(stage, 'node_modules'), MODULES)
  } catch (error) {
    // The swap fails when another run has finished first, which is as good.
    if (!isCurrent()) throw error
  } finally {
    rmSync(stage, { recursive: true, force: true })
  }
}

/** Variables that would bring in the user's own DSH, keys, package settings or proxy. */
const NOT_INHERITED = /^(path$|dsh_|deepseek_|welink_|npm_|pnpm_|xdg_|node_(options|env|path)$|vitest)|_proxy$/i

/** The environment of a DSH on `home`, which also holds the folder that stands for the user's. */
export function hostEnv(home: string, extra: Env = {}): Env {
  const user = join(home, 'user')
  mkdirSync(user, { recursive: true })
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name))),
    PATH: [dirname(process.execPath), join(MODULES, '.bin'), process.env.PATH].join(delimiter),
    HOME: user,
    USERPROFILE: user,
    ...(IS_WINDOWS && { APPDATA: join(user, 'AppData/Roaming'), LOCALAPPDATA: join(user, 'AppData/Local') }),
    DSH_HOME: home,
    DSH_TELEMETRY_DISABLED: '1',
    NODE_OPTIONS: process.env.RIG_NODE_OPTIONS,
    NODE_COMPILE_CACHE: join(CACHE, 'dsh-compile'),
    pnpm_config_update_notifier: 'false',
    ...extra,
  }
}

/** Runs Node to its end and gives what it printed. The error of a failure holds that too. */
export async function runNode(args: string[], options: { cwd?: string; env?: Env } = {}) {
  try {
    return (await promisify(execFile)(process.execPath, args, options)).stdout
  } catch (error: any) {
    throw new Error(`${error.message}${error.stdout}`, { cause: error })
  }
}

/** `dsh plugin --profile desktop …`. Unless `env` says otherwise, the registry is a closed port. */
export function dshPlugin(home: string, args: string[], env: Env = {}) {
  const offline = { pnpm_config_registry: 'http://127.0.0.1:1/', pnpm_config_fetch_retries: '0' }
  // On Windows the pinned DSH joins these into a command line for cmd.exe without quoting them.
  const quoted = args.map((arg) => (IS_WINDOWS && /[^\w./:\\-]/.test(arg) ? `"${arg}"` : arg))
  return runNode([DSH_BIN, 'plugin', '--profile', PROFILE, ...quoted], { env: hostEnv(home, { ...offline, ...env }) })
}
