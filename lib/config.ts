import { isAbsolute, join } from 'node:path'
import * as v from 'valibot'
import { userIdIn } from './people/access.ts'
import { expandPath } from './store/typed-path.ts'
import { DEFAULT_BASE_URL, DEFAULT_CDN_BASE_URL, isSafeBaseUrl } from './protocol/origins.ts'
import { excerpt, plain } from './text/format.ts'
import { WORDING, type Language, type Wording } from './text/wording/index.ts'

type Allowed = Wording['startup']['allowed']

interface Setting<T> {
  standard: T
  schema: v.GenericSchema<unknown, T>
  allowed(words: Allowed): string
}

/** The longest delay that a timer takes. */
const LONGEST_MS = 2 ** 31 - 1

const halfWidth = v.pipe(v.string(), v.normalize('NFKC'), v.trim())
const folded = v.pipe(v.string(), v.transform(plain))
const user = v.pipe(halfWidth, v.transform(userIdIn), v.string())

function flag(standard: boolean): Setting<boolean> {
  const words = v.pipe(
    folded,
    v.picklist(['true', 'false', 'yes', 'no', 'on', 'off']),
    v.transform((word) => ['true', 'yes', 'on'].includes(word)),
  )
  return { standard, schema: v.union([v.boolean(), words]), allowed: (allowed) => allowed.flag }
}

function whole(standard: number, least: number, most = LONGEST_MS): Setting<number> {
  const digits = v.pipe(
    halfWidth,
    v.regex(/^\d+([,_]\d{3})*$/),
    v.transform((text) => Number(text.replace(/\D/g, ''))),
  )
  const schema = v.pipe(v.union([v.number(), digits]), v.integer(), v.minValue(least), v.maxValue(most))
  return { standard, schema, allowed: (allowed) => allowed.range(least, most) }
}

function name<T extends string | undefined>(standard: T): Setting<string | T> {
  return { standard, schema: halfWidth, allowed: (allowed) => allowed.text }
}

function url(standard: string): Setting<string> {
  return { standard, schema: v.pipe(halfWidth, v.check(isSafeBaseUrl)), allowed: (allowed) => allowed.url }
}

function setting<T>(standard: T, schema: v.GenericSchema<unknown, T>, allowed: Setting<T>['allowed']): Setting<T> {
  return { standard, schema, allowed }
}

// In double quotes, YAML reads the `\n` of `D:\notes` as a line break.
const folder = v.pipe(v.string(), v.regex(/^\P{Cc}*$/u), v.transform(expandPath), v.check(isAbsolute))
const users = v.pipe(
  v.union([v.array(v.nullable(halfWidth)), halfWidth]),
  v.transform(
    (given) =>
      [given]
        .flat()
        .join()
        .match(/[^\s,;、[\]【】]+/g) ?? [],
  ),
  v.array(user),
)
const language = v.pipe(
  folded,
  v.transform((tag) => tag.replace(/[-_].*/, '')),
  v.transform((tag) => tag.replace(/^(cn|chinese|(简体)?中文)$/, 'zh').replace(/^(english|英文|英语)$/, 'en')),
  v.picklist(['zh', 'en']),
)

const FOLLOW_UPS = ['queue', 'merge', 'steer'] as const
type FollowUps = (typeof FOLLOW_UPS)[number]

const SETTINGS = {
  enabled: flag(true),
  cwd: setting<string>('', folder, (allowed) => allowed.folder),
  permission: name<string>('workspace-write'),
  agentPreset: name(undefined),
  provider: name(undefined),
  model: name(undefined),
  deliverTimeoutMs: whole(600_000, 100),
  turnTimeoutMs: whole(600_000, 100),
  turnMaxMs: whole(14_400_000, 100),
  promptTimeoutMs: whole(600_000, 100),
  staleAfterMs: whole(7_200_000, 0),
  followUps: setting<FollowUps>('queue', v.pipe(folded, v.picklist(FOLLOW_UPS)), () => FOLLOW_UPS.join(', ')),
  waitNoticeMs: whole(10_000, 0),
  queueAckText: setting<string>('', v.pipe(v.string(), v.trim()), (allowed) => allowed.text),
  busyNoticeMs: whole(90_000, 0),
  progressNoticeMs: whole(300_000, 0),
  mergeWindowMs: whole(3000, 0),
  sendIntervalMs: whole(1500, 0),
  sendBudget: whole(10, 2, 1_000_000),
  bubbleChars: whole(2000, 200, 100_000),
  maxAttachmentBytes: whole(209_715_200, 1, 2 ** 32),
  retentionDays: whole(30, 1, 36_500),
  owner: setting<string | undefined>(undefined, user, (allowed) => allowed.user),
  allowFrom: setting<string[]>([], users, (allowed) => allowed.users),
  language: setting<Language>('zh', language, () => 'zh, en'),
  preventSleep: flag(false),
  baseUrl: url(DEFAULT_BASE_URL),
  cdnBaseUrl: url(DEFAULT_CDN_BASE_URL),
}

export type Config = { [Key in keyof typeof SETTINGS]: (typeof SETTINGS)[Key]['standard'] }
type Key = keyof Config

const KEYS = Object.keys(SETTINGS) as Key[]

/** Keeps the bridge from starting. Its message is in the configured language, and names the setting. */
export class ConfigError extends Error {}

/** The settings in force, and one sentence for each that is wrong. A wrong one keeps its default here. */
export interface ConfigReading {
  config: Config
  problems: string[]
}

/** Never throws: a schema that DSH itself checks would end all of DSH on a bad value. */
export function readConfig(given: unknown, dataFolder: string): ConfigReading {
  const config: Record<string, unknown> = Object.fromEntries(KEYS.map((key) => [key, SETTINGS[key].standard]))
  config.cwd = join(dataFolder, 'workspace')
  const faults: ((startup: Wording['startup']) => string)[] = []
  const isMapping = typeof (given ?? {}) === 'object' && !Array.isArray(given)
  if (!isMapping) {
    // With no key to go by, a secret is looked for in the text itself.
    faults.push((startup) => startup.badValue('config', shown(JSON.stringify(given), given), startup.allowed.mapping))
  }
  for (const [spelling, value] of Object.entries(isMapping ? (given ?? {}) : {})) {
    const key = KEYS.find((known) => known.toLowerCase() === plain(spelling))
    if (!key) {
      faults.push((startup) => startup.unknownKey(excerpt(spelling, 40), shown(spelling, value), keysLike(spelling)))
    } else if (value !== null && value !== undefined && !(typeof value === 'string' && value.trim() === '')) {
      const result = v.safeParse(SETTINGS[key].schema, value)
      if (result.success) config[key] = result.output
      else faults.push((startup) => startup.badValue(key, shown(key, value), SETTINGS[key].allowed(startup.allowed)))
    }
  }
  const { startup } = WORDING[(config as Config).language]
  return { config: config as Config, problems: faults.map((describe) => describe(startup)) }
}

/** The keys that a misspelling may stand for: those that begin with the same letters, else all. */
function keysLike(spelling: string): Key[] {
  const start = plain(spelling)
    .replace(/[\s_-]/g, '')
    .slice(0, 5)
  const alike = KEYS.filter((key) => key.toLowerCase().startsWith(start))
  return alike.length > 0 ? alike : KEYS
}

/** The names that only the running DSH can check. A list that is missing allows anything. */
export type HostNames = Partial<Record<'permission' | 'agentPreset' | 'provider', readonly string[]>>

/** Checks those settings against the host's names, and spells them as the host does. */
export function matchHostNames(given: Config, names: HostNames): ConfigReading {
  const config = { ...given }
  const problems: string[] = []
  for (const key of ['permission', 'agentPreset', 'provider'] as const) {
    const [value, known] = [given[key], names[key]]
    if (!value || !known) continue
    const match = known.find((candidate) => candidate.toLowerCase() === value.toLowerCase())
    if (match) config[key] = match
    else problems.push(WORDING[given.language].startup.badValue(key, shown(key, value), known.join(', ')))
  }
  return { config, problems }
}

/** These sentences go into the log, so what looks like a secret stays out of them. */
function shown(key: string, value: unknown): string {
  if (/token|secret|password|key|account/i.test(key)) return '"…"'
  const text = typeof value === 'number' ? String(value) : JSON.stringify(value)
  return excerpt(text.replace(/\/\/[^/@]*@/, '//…@'), 120)
}
