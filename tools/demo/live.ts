// `npm start -- --live`: the pinned DSH against the real WeChat, in a home that lasts.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Dsh, spawnDsh } from '../../test/support/dsh.ts'
import { buildTemplate, profileOf, templateAt, unzip } from '../../test/support/home.ts'
import { hostEnv, installHost, ROOT, runNode } from '../../test/support/host.ts'
import { until } from '../../test/support/until.ts'

export interface LiveOptions {
  dir: string
  language: string
  /** Stands in for both of Tencent's addresses. */
  baseUrl?: string
}

/** The home keeps its login and journal from run to run; only the plugin that it links to is built afresh. */
async function install(dir: string) {
  const built = templateAt(dir)
  if (!existsSync(profileOf(built.home))) return buildTemplate(dir)
  await Promise.all([installHost(), runNode([join(ROOT, 'pack.mjs'), '--out', dir])])
  unzip(built.zip, dir)
  return built
}

async function headline(dsh: Dsh, language: string): Promise<string> {
  return until(async () => {
    const { value } = await dsh.gui.call('call', { action: 'overview', language }, '/wechat-queue')
    const { kind } = value.health[0]
    return !['starting', 'connecting'].includes(kind) && kind
  })
}

export async function runLive({ dir, language, baseUrl }: LiveOptions) {
  const cwd = join(dir, 'workspace')
  mkdirSync(cwd, { recursive: true })
  const { home, plugin } = await install(join(dir, 'live'))
  const config = { cwd, language, baseUrl, cdnBaseUrl: baseUrl && `${baseUrl}/c2c` }
  writeFileSync(join(profileOf(home), 'cordis.patch.yml'), JSON.stringify([{ id: 'wechat-queue', config }], null, 2))

  const { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL, DEEPSEEK_SEARCH_BASE_URL } = process.env
  const dsh = spawnDsh(home, { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL, DEEPSEEK_SEARCH_BASE_URL, RIG_ONLINE: '1' })
  const leaving = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => leaving.abort())
  const command = async (...args: string[]) => {
    const env = hostEnv(home, { LC_ALL: language === 'zh' ? 'zh_CN.UTF-8' : 'en_US.UTF-8' })
    const options = { env, stdio: 'inherit', signal: leaving.signal } as const
    const [code] = await once(spawn(process.execPath, [join(plugin, 'dist/cli.js'), ...args], options), 'close')
    return code
  }

  try {
    await dsh.booted()
    console.log(`  DSH        ${dsh.url} (the panel is in Settings)\n  Home       ${home}\n  Workspace  ${cwd}`)
    if (!DEEPSEEK_API_KEY) console.log("  Model      set DEEPSEEK_API_KEY, or enter a key in DSH's settings")
    const needsLogin = ['login-none', 'login-dead', 'login-damaged'].includes(await headline(dsh, language))
    if (needsLogin && (await command('login', ...(baseUrl ? ['--base-url', baseUrl] : []))) !== 0) {
      throw new Error('Not logged in.')
    }
    await headline(dsh, language)
    await command('status')
    console.log('\nRunning. Ctrl+C leaves.')
    await until(() => leaving.signal.aborted || !dsh.alive, { timeoutMs: Infinity })
    if (!leaving.signal.aborted) throw new Error(`DSH ended with ${dsh.exit}:\n${dsh.output}`)
  } catch (error) {
    if (!leaving.signal.aborted) throw error
  } finally {
    await dsh.stop()
  }
}
