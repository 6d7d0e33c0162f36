/** Every setting: its default, how it is checked, and how the panel's form shows it. */
import { isAbsolute } from 'node:path'
import * as v from 'valibot'
import { userIdIn } from './people/access.ts'
import { expandPath } from './store/typed-path.ts'
import { DEFAULT_BASE_URL, DEFAULT_CDN_BASE_URL, isSafeBaseUrl } from './protocol/origins.ts'
import { plain } from './text/format.ts'
import type { Language, Wording } from './text/wording/index.ts'

type Allowed = Wording['startup']['allowed']

/** What one of each unit is in the stored value. */
export const UNITS = { minutes: 60_000, seconds: 1000, megabytes: 1024 ** 2, days: 1, count: 1 }

export type Input =
  { kind: 'flag' | 'text' | 'choice' } | { kind: 'number'; unit: keyof typeof UNITS; least: number; most: number }

interface Setting<T> {
  standard: T
  input: Input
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
  return {
    standard,
    input: { kind: 'flag' },
    schema: v.union([v.boolean(), words]),
    allowed: (allowed) => allowed.flag,
  }
}

function whole(unit: keyof typeof UNITS, standard: number, least: number, most = LONGEST_MS): Setting<number> {
  const digits = v.pipe(
    halfWidth,
    v.regex(/^\d+([,_]\d{3})*$/),
    v.transform((typed) => Number(typed.replace(/\D/g, ''))),
  )
  const schema = v.pipe(v.union([v.number(), digits]), v.integer(), v.minValue(least), v.maxValue(most))
  return {
    standard,
    input: { kind: 'number', unit, least, most },
    schema,
    allowed: (allowed) => allowed.range(least, most),
  }
}

function name<T extends string | undefined>(standard: T): Setting<string | T> {
  return { standard, input: { kind: 'choice' }, schema: halfWidth, allowed: (allowed) => allowed.text }
}

function url(standard: string): Setting<string> {
  return text(standard, v.pipe(halfWidth, v.check(isSafeBaseUrl)), (allowed) => allowed.url)
}

function text<T>(standard: T, schema: v.GenericSchema<unknown, T>, allowed: Setting<T>['allowed']): Setting<T> {
  return { standard, input: { kind: 'text' }, schema, allowed }
}

function oneOf<T extends string>(names: readonly [T, ...T[]], cleaned: v.GenericSchema<string, string>): Setting<T> {
  const schema = v.pipe(cleaned, v.picklist(names))
  return { standard: names[0], input: { kind: 'choice' }, schema, allowed: () => names.join(', ') }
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
)

export const FOLLOW_UPS = ['queue', 'merge', 'steer'] as const
export const LANGUAGES = ['zh', 'en'] as const

export const SETTINGS = {
  enabled: flag(true),
  cwd: text<string>('', folder, (allowed) => allowed.folder),
  permission: name<string>('workspace-write'),
  agentPreset: name(undefined),
  provider: name(undefined),
  model: name(undefined),
  deliverTimeoutMs: whole('minutes', 600_000, 100),
  turnTimeoutMs: whole('minutes', 600_000, 100),
  turnMaxMs: whole('minutes', 14_400_000, 100),
  promptTimeoutMs: whole('minutes', 600_000, 100),
  staleAfterMs: whole('minutes', 7_200_000, 0),
  followUps: oneOf(FOLLOW_UPS, folded),
  waitNoticeMs: whole('seconds', 10_000, 0),
  queueAckText: text<string>('', v.pipe(v.string(), v.trim()), (allowed) => allowed.text),
  busyNoticeMs: whole('minutes', 90_000, 0),
  progressNoticeMs: whole('minutes', 300_000, 0),
  mergeWindowMs: whole('seconds', 3000, 0),
  sendIntervalMs: whole('seconds', 1500, 0),
  sendBudget: whole('count', 10, 2, 1_000_000),
  bubbleChars: whole('count', 2000, 200, 100_000),
  maxAttachmentBytes: whole('megabytes', 209_715_200, 1, 2 ** 32),
  retentionDays: whole('days', 30, 1, 36_500),
  owner: text<string | undefined>(undefined, user, (allowed) => allowed.user),
  allowFrom: text<string[]>([], users, (allowed) => allowed.users),
  language: oneOf<Language>(LANGUAGES, language),
  preventSleep: flag(false),
  baseUrl: url(DEFAULT_BASE_URL),
  cdnBaseUrl: url(DEFAULT_CDN_BASE_URL),
}

export type Config = { [Key in keyof typeof SETTINGS]: (typeof SETTINGS)[Key]['standard'] }
export type Key = keyof Config

export const KEYS = Object.keys(SETTINGS) as Key[]
