import { homedir } from 'node:os'
import { isAbsolute } from 'node:path'
import * as v from 'valibot'

const MAX_ID_BYTES = 128

const trimmed = v.pipe(v.string(), v.trim())
const between = (min: number, max: number, fallback: number): v.GenericSchema<number | undefined, number> =>
  v.optional(v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max)), fallback)

function isBareOrigin(text: string): boolean {
  const url = URL.parse(text)
  return url !== null && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`
}

const schema = v.strictObject({
  baseUrl: v.pipe(
    trimmed,
    v.check(isBareOrigin),
    v.transform((text) => new URL(text).origin),
  ),
  tokenFile: v.pipe(
    trimmed,
    v.transform((path) => path.replace(/^~(?=[/\\])/, homedir)),
    v.check(isAbsolute),
  ),
  allowedConversations: v.optional(
    v.pipe(v.array(v.pipe(trimmed, v.nonEmpty(), v.maxBytes(MAX_ID_BYTES))), v.maxLength(100)),
    [],
  ),
  allowMessages: v.optional(v.boolean(), false),
  allowedHttpHosts: v.optional(v.pipe(v.array(v.pipe(trimmed, v.toLowerCase(), v.nonEmpty())), v.maxLength(10)), []),
  maxItems: between(1, 100, 30),
  maxContentChars: between(20, 2000, 500),
  maxResponseBytes: between(1024, 5 * 2 ** 20, 2 * 2 ** 20),
  timeoutMs: between(1000, 60_000, 15_000),
})

export type Settings = v.InferOutput<typeof schema>

const RULES: Record<keyof Settings, string> = {
  baseUrl: "WeLink's address with no path, such as http://127.0.0.1:8088",
  tokenFile: 'the absolute path of the file that holds the agent token',
  allowedConversations: `a list of up to 100 conversation IDs of up to ${MAX_ID_BYTES} bytes, such as ["wxid_abc"]`,
  allowMessages: 'true or false (1 or 0 in the environment)',
  allowedHttpHosts: 'a list of up to 10 host names, such as ["nas.local"]',
  maxItems: 'a whole number from 1 to 100',
  maxContentChars: 'a whole number from 20 to 2000',
  maxResponseBytes: 'a whole number from 1024 to 5242880',
  timeoutMs: 'a whole number from 1000 to 60000',
}

function parseList(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    // As it is no list, the schema refuses it and names the variable.
    return text
  }
}

const parseSwitch = (text: string): unknown =>
  /^(1|true)$/i.test(text) ? true : /^(0|false)$/i.test(text) ? false : text

const VARIABLES: Partial<Record<string, { name: string; parse: (text: string) => unknown }>> = {
  baseUrl: { name: 'WELINK_URL', parse: String },
  tokenFile: { name: 'WELINK_TOKEN_FILE', parse: String },
  allowedConversations: { name: 'WELINK_ALLOWED_CONVERSATIONS', parse: parseList },
  allowMessages: { name: 'WELINK_ALLOW_MESSAGES', parse: parseSwitch },
  allowedHttpHosts: { name: 'WELINK_ALLOWED_HTTP_HOSTS', parse: parseList },
}

/** Never quotes the value: it may be the token, pasted in the wrong place. */
function problemWith(key: string): string {
  if (!Object.hasOwn(RULES, key)) {
    return `${JSON.stringify(key.slice(0, 30))} is not a setting; the settings are ${Object.keys(RULES).join(', ')}.`
  }
  const variable = VARIABLES[key]
  return `${key}${variable ? ` (or ${variable.name})` : ''} must be ${RULES[key as keyof Settings]}.`
}

function mayCarryToken({ baseUrl, allowedHttpHosts }: Settings): boolean {
  const { protocol, hostname, host } = new URL(baseUrl)
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)
  return protocol === 'https:' || isLoopback || allowedHttpHosts.some((each) => each === hostname || each === host)
}

export type Setup = { settings: Settings } | { problem: string }

/** The row's configuration over the environment; undefined if neither says anything about WeLink. */
export function readSetup(config: unknown, env: NodeJS.ProcessEnv): Setup | undefined {
  const row = config ?? {}
  if (typeof row !== 'object' || Array.isArray(row)) return { problem: 'config must be a map of settings.' }
  const fromEnv = Object.entries(VARIABLES).flatMap(([key, variable]): [string, unknown][] => {
    const text = variable && env[variable.name]?.trim()
    return text ? [[key, variable.parse(text)]] : []
  })
  const given = [...fromEnv, ...Object.entries(row)].filter(([, value]) => (value ?? '') !== '')
  if (given.length === 0) return undefined

  const result = v.safeParse(schema, Object.fromEntries(given))
  if (!result.success) {
    const keys = new Set(result.issues.map((issue) => String(issue.path?.[0].key)))
    return { problem: [...keys].map(problemWith).join(' ') }
  }
  if (mayCarryToken(result.output)) return { settings: result.output }
  return {
    problem:
      'baseUrl is plain HTTP to another computer, so the token would travel unencrypted. Use https, or list the ' +
      'host in allowedHttpHosts (or WELINK_ALLOWED_HTTP_HOSTS).',
  }
}
