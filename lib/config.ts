import { join } from 'node:path'
import * as v from 'valibot'
import { KEYS, SETTINGS, type Config, type Key } from './config-table.ts'
import { excerpt, plain } from './text/format.ts'
import { WORDING, type Language, type Wording } from './text/wording/index.ts'

export type { Config }

/** Keeps the bridge from starting. Each of its problems names a setting. */
export class ConfigError extends Error {
  readonly problemsIn: (language: Language) => string[]

  constructor(problemsIn: (language: Language) => string[]) {
    super('bad settings')
    this.problemsIn = problemsIn
  }
}

export function unusableFolder(cwd: string, code: string): ConfigError {
  return new ConfigError((language) => {
    const { badValue, allowed } = WORDING[language].startup
    return [badValue('cwd', `${JSON.stringify(cwd)} (${code})`, allowed.folder)]
  })
}

/** The settings in force, and one sentence for each that is wrong. A wrong one keeps its default here. */
export interface ConfigReading {
  config: Config
  problems: string[]
}

/** Settings as someone wrote them, before they are checked. */
export type Values = Partial<Record<Key, unknown>>

/**
 * Never throws: a schema that DSH itself checks would end all of DSH on a bad value. `overrides` take the place of what
 * is `given`, and the problems are in `language` or else in the configured one.
 */
export function readConfig(
  given: unknown,
  dataFolder: string,
  overrides: Values = {},
  language?: Language,
): ConfigReading {
  const config: Record<string, unknown> = Object.fromEntries(KEYS.map((key) => [key, SETTINGS[key].standard]))
  config.cwd = join(dataFolder, 'workspace')
  const faults: ((startup: Wording['startup']) => string)[] = []
  const isMapping = typeof (given ?? {}) === 'object' && !Array.isArray(given)
  if (!isMapping) {
    // With no key to go by, a secret is looked for in the text itself.
    faults.push((startup) => startup.badValue('config', shown(JSON.stringify(given), given), startup.allowed.mapping))
  }
  const written = Object.entries(isMapping ? (given ?? {}) : {})
  const standing = written.filter(([spelling]) => !Object.hasOwn(overrides, keyFor(spelling) ?? ''))
  for (const [spelling, value] of [...standing, ...Object.entries(overrides)]) {
    const key = keyFor(spelling)
    if (!key) {
      faults.push((startup) => startup.unknownKey(excerpt(spelling, 40), shown(spelling, value), keysLike(spelling)))
    } else if (!isBlank(value)) {
      const result = v.safeParse(SETTINGS[key].schema, value)
      if (result.success) config[key] = result.output
      else faults.push((startup) => startup.badValue(key, shown(key, value), SETTINGS[key].allowed(startup.allowed)))
    }
  }
  const { startup } = WORDING[language ?? (config as Config).language]
  return { config: config as Config, problems: faults.map((describe) => describe(startup)) }
}

/** The known settings to which `given` gives a value, cleaned. A bad value is `null`. */
export function valuesIn(given: unknown): Values {
  const values: Values = {}
  for (const [spelling, value] of Object.entries(given ?? {})) {
    const key = keyFor(spelling)
    if (!key || isBlank(value)) continue
    const result = v.safeParse(SETTINGS[key].schema, value)
    values[key] = result.success ? result.output : null
  }
  return values
}

function keyFor(spelling: string): Key | undefined {
  return KEYS.find((known) => known.toLowerCase() === plain(spelling))
}

/** An empty value stands for the default. */
export function isBlank(value: unknown): boolean {
  return value === null || value === undefined || (typeof value === 'string' && value.trim() === '')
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
export function matchHostNames(given: Config, names: HostNames, language = given.language): ConfigReading {
  const config = { ...given }
  const problems: string[] = []
  for (const key of ['permission', 'agentPreset', 'provider'] as const) {
    const [value, known] = [given[key], names[key]]
    if (!value || !known) continue
    const match = known.find((candidate) => candidate.toLowerCase() === value.toLowerCase())
    if (match) config[key] = match
    else problems.push(WORDING[language].startup.badValue(key, shown(key, value), known.join(', ')))
  }
  return { config, problems }
}

/** These sentences go into the log, so what looks like a secret stays out of them. */
function shown(key: string, value: unknown): string {
  if (/token|secret|password|key|account/i.test(key)) return '"…"'
  const text = typeof value === 'number' ? String(value) : JSON.stringify(value)
  return excerpt(text.replace(/\/\/[^/@]*@/, '//…@'), 120)
}
