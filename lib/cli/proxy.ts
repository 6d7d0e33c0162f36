// The rules by which DSH 0.1.3 and later choose a proxy, as far as they concern WeChat.
import { DEFAULT_BASE_URL, DEFAULT_CDN_BASE_URL } from '../protocol/origins.ts'
import { readEnvFile } from './env-file.ts'

const WECHAT_HOSTS = [DEFAULT_BASE_URL, DEFAULT_CDN_BASE_URL].map((url) => new URL(url).hostname)

export interface ProxySetting {
  /** The variable, and its file if it has one. Never the value, which may hold a password. */
  source: string
  effect: 'used' | 'bypassed' | 'unsupported'
}

/** The proxy for https addresses that a DSH started from this environment would find. */
export async function findProxy(dshHome: string, env: NodeJS.ProcessEnv): Promise<ProxySetting | undefined> {
  const { path, values: file } = await readEnvFile(dshHome)

  function lookUp(...names: string[]): { source: string; value: string } | undefined {
    for (const name of names.flatMap((each) => [each, each.toUpperCase()])) {
      const value = (env[name] ?? file[name])?.trim()
      if (value) return { source: env[name] ? name : `${name} (${path})`, value }
    }
    return undefined
  }

  const proxy = lookUp('https_proxy', 'all_proxy', 'http_proxy')
  if (!proxy) return undefined
  const { source, value } = proxy
  if (!/^https?:$/.test(URL.parse(value)?.protocol ?? '')) return { source, effect: 'unsupported' }
  const entries = (lookUp('no_proxy')?.value ?? '').toLowerCase().split(/[\s,]+/)
  const isBypassed = WECHAT_HOSTS.every((host) => entries.some((entry) => covers(entry, host)))
  return { source, effect: isBypassed ? 'bypassed' : 'used' }
}

/** An entry of `NO_PROXY` stands for a host and all its subdomains. */
function covers(entry: string, host: string): boolean {
  return entry === '*' || `.${host}`.endsWith(`.${entry.replace(/^\*?\.|:443$/g, '')}`)
}
