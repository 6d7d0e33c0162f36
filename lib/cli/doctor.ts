import { access, constants, readdir, stat, statfs } from 'node:fs/promises'
import { join } from 'node:path'
import * as v from 'valibot'
import manifest from '../../package.json' with { type: 'json' }
import { accountFromEnvironment } from '../protocol/account.ts'
import { readState } from '../report/state.ts'
import type { Level } from '../report/health.ts'
import { faultOf } from '../store/errors.ts'
import { readText, unlessMissing } from '../store/files.ts'
import { HandOver } from '../store/hand-over.ts'
import { askBridge } from './health.ts'
import { readEnvFile, refusedNames } from './env-file.ts'
import { findProxy } from './proxy.ts'
import { folder, home, printJson, printVerdict, report, words, type ExitCode } from './terminal.ts'

const OLDEST_NODE = '22.19'
const LEAST_FREE_MB = 500

const ProfileSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    dsh: v.object({ profile: v.object({ bundles: v.pipe(v.array(v.string()), v.includes(manifest.name)) }) }),
  }),
)

interface Check {
  level: Level
  what: string
  next?: string
}

const say = words.doctor
const good = (what: string): Check => ({ level: 'good', what })
const warning = (what: string, next: string): Check => ({ level: 'warning', what, next })
const bad = (what: string, next: string): Check => ({ level: 'bad', what, next })

/** Calls no server. Whether WeChat can be reached is asked of the running bridge. */
export async function doctor(json: boolean): Promise<ExitCode> {
  const checks = [
    checkNode(),
    await checkInstall(),
    ...(await checkData()),
    ...checkEnvironment(),
    ...(await checkEnvFile()),
    ...(await checkProxy()),
  ]
  if (json) printJson(checks)
  else for (const { level, what, next } of checks) printVerdict(level, what, next)
  return checks.some(({ level }) => level === 'bad') ? 1 : 0
}

function checkNode(): Check {
  const { node } = process.versions
  return node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0
    ? good(say.node(node))
    : warning(say.node(node), say.nodeRemedy)
}

async function checkInstall(): Promise<Check> {
  const profiles = join(home, 'profiles')
  const having: string[] = []
  for (const name of (await unlessMissing(readdir(profiles))) ?? []) {
    const json = await readText(join(profiles, name, 'package.json')).catch(() => undefined) // Not a profile.
    if (v.safeParse(ProfileSchema, json).success) having.push(name)
  }
  return having.length > 0 ? good(say.installed(having.join(', '))) : bad(say.notInstalled(home), say.installRemedy)
}

async function checkData(): Promise<Check[]> {
  const fault = await access(`${folder}/.`, constants.R_OK | constants.W_OK).then(() => undefined, faultOf)
  if (fault) return [bad(say.folder(folder), say.folderRemedy(fault.code))]

  const [{ mode }, { bavail, bsize }, journal, { health }] = await Promise.all([
    stat(folder),
    statfs(folder),
    checkJournal(),
    askBridge(),
  ])
  const freeMb = Math.floor((bavail * bsize) / 2 ** 20)
  const [handOver] = await HandOver.waiting(folder).catch(() => []) // The folder has a check of its own.
  return [
    good(say.folder(folder)),
    process.platform !== 'win32' && (mode & 0o077) !== 0 && warning(say.exposed, say.exposedRemedy),
    freeMb < LEAST_FREE_MB ? warning(say.space(freeMb), say.spaceRemedy) : good(say.space(freeMb)),
    journal,
    ...health
      .filter(({ kind }) => kind !== 'gaps')
      .map(({ level, what, next }) => ({ level, what, next: next || undefined })),
    handOver !== undefined && warning(say.handOver, say.handOverRemedy(handOver.path)),
  ].filter((check) => check !== false)
}

async function checkJournal(): Promise<Check> {
  try {
    const { ledger, gaps } = await readState(folder)
    if (gaps > 0) return warning(...report.health.gaps(String(gaps)))
    return good(say.journal(Object.values(ledger.totals).reduce((sum, count) => sum + count, ledger.open.size)))
  } catch (error) {
    return bad(say.journalUnreadable, faultOf(error).message)
  }
}

function checkEnvironment(): Check[] {
  const token = process.env.DSH_WECHAT_QUEUE_TOKEN?.trim()
  if (!token) return []
  try {
    accountFromEnvironment(token)
    return [warning(say.environment, say.environmentRemedy)]
  } catch (error) {
    return [bad(say.environment, faultOf(error).message)]
  }
}

async function checkEnvFile(): Promise<Check[]> {
  const file = await readEnvFile(home)
  const { byAll, byOlder } = refusedNames(file)
  return [
    byAll.length > 0 && bad(say.envRefused(file.path, byAll.join(', ')), say.envRefusedRemedy),
    byOlder.length > 0 && warning(say.envRefusedByOlder(file.path, byOlder.join(', ')), say.envRefusedByOlderRemedy),
  ].filter((check) => check !== false)
}

async function checkProxy(): Promise<Check[]> {
  const proxy = await findProxy(home, process.env)
  if (!proxy) return []
  const { source, effect } = proxy
  return [effect === 'used' ? warning(say.proxy.used(source), say.proxyRemedy) : good(say.proxy[effect](source))]
}
