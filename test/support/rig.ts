// The packed plugin in the real DSH, between a fake WeChat and a scripted model. Tests take it from e2e.ts.
import { renameSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { HandOver } from '../../lib/store/hand-over.ts'
import { knock } from '../../lib/store/lock.ts'
import { type Dsh, spawnDsh } from './dsh.ts'
import { namesIn, textAt } from './files.ts'
import { freshHome, profileOf, remove } from './home.ts'
import type { Env } from './host.ts'
import { startModel } from './model.ts'
import { until } from './until.ts'
import { startWeChat } from './wechat/index.ts'

type Config = Record<string, unknown>
type PluginPath = string | URL

export interface RigOptions {
  /** The plugin's configuration, over the rig's own. `undefined` leaves a key out. */
  config?: Config
  /** DSH's environment, over the rig's own. `undefined` leaves a variable out. */
  env?: Env
  wechat?: Parameters<typeof startWeChat>[0]
  /** Further entries for the profile's patch file, such as `{ id: 'llm-deepseek', config }`. */
  patches?: object[]
  /** Test-only plugins. */
  plugins?: (PluginPath | { path: PluginPath; config: Config })[]
  /** `false` leaves out the environment login and `owner`. */
  login?: boolean
  /** Guests with a login of their own, by name. See `rig.guests`. */
  guests?: string[]
  /** `false` leaves the first boot to `start()`. */
  boot?: boolean
  /** A home that has the plugin already, in place of a temporary one. It is not removed. */
  home?: string
  /** Lets DSH reach hosts other than loopback. Never for a test. */
  online?: boolean
}

/** How long DSH may take to notice a new patch file. Its watcher drops a change that closely follows another. */
const REWRITE_MS = 250

/** Saves a quarter of each boot. A test that needs that adapter patches it with `disabled: false`. */
const NO_OTHER_PROVIDERS = { id: 'llm-pi-ai', disabled: true }

const PROBE = join(import.meta.dirname, 'reload-probe.mjs')

export const guestId = (name: string) => `o9${Buffer.from(name).toString('hex')}@im.wechat`

const urlOf = (path: PluginPath) => (path instanceof URL ? path : pathToFileURL(resolve(path))).href

function pluginRows(plugins: RigOptions['plugins'] = []) {
  return plugins.map((plugin, index) => {
    const { path, config } = typeof plugin === 'string' || plugin instanceof URL ? { path: plugin, config: {} } : plugin
    return { id: `test-plugin-${index}`, name: urlOf(path), config }
  })
}

/** The day files whose names match, oldest first. */
function readDays(dir: string, pattern: RegExp) {
  const names = namesIn(dir).filter((name) => pattern.test(name))
  return names.sort().flatMap((name) => textAt(join(dir, name)) ?? [])
}

function parseLine(line: string) {
  try {
    return [JSON.parse(line)]
  } catch {
    // The line is empty, still being written, or damaged by the test.
    return []
  }
}

export async function createRig(options: RigOptions = {}) {
  const home = options.home ?? (await freshHome())
  const [wechat, model] = await Promise.all([startWeChat(options.wechat), startModel()])
  const { phone, account } = wechat
  const login = options.login ?? true
  const dataDir = join(home, 'wechat-queue')
  const processes: Dsh[] = []
  let current: Dsh | undefined
  let revision = 0

  const config: Config = {
    baseUrl: wechat.baseUrl,
    cdnBaseUrl: wechat.cdnBaseUrl,
    owner: login ? account.userId : undefined,
    sendIntervalMs: 10,
    // On a busy machine any message may wait long enough for this notice.
    waitNoticeMs: 0,
    ...options.config,
  }
  const env: Env = {
    DEEPSEEK_API_KEY: 'scripted',
    DEEPSEEK_BASE_URL: model.baseUrl,
    DEEPSEEK_SEARCH_BASE_URL: model.baseUrl,
    DSH_WECHAT_QUEUE_TOKEN: login ? `${account.botId}:${account.token}` : undefined,
    RIG_ONLINE: options.online ? '1' : undefined,
    ...options.env,
  }
  const patches = [...(options.home ? [] : [NO_OTHER_PROVIDERS]), ...(options.patches ?? [])]

  function writePatch() {
    const probe = { id: 'reload-probe', name: urlOf(PROBE), config: { revision } }
    const rows = [...patches, { id: 'wechat-queue', config }, { insert: [...pluginRows(options.plugins), probe] }]
    const path = join(profileOf(home), 'cordis.patch.yml')
    // JSON is YAML too. The rename keeps a running DSH from reading half a file.
    writeFileSync(`${path}.new`, JSON.stringify(rows, null, 2))
    renameSync(`${path}.new`, path)
  }
  writePatch()

  /** As `login --guest` leaves it. The next boot takes it in, or a running bridge when it is knocked at. */
  async function leaveLogin(name: string) {
    const userId = guestId(name)
    await HandOver.of(dataDir, userId).leave({ ...wechat.rebind(userId), guest: name })
    return wechat.phoneOf(userId)
  }
  const guests: Record<string, typeof phone> = {}
  for (const name of options.guests ?? []) guests[name] = await leaveLogin(name)

  function spawn(extraEnv?: Env) {
    const dsh = spawnDsh(home, { ...env, ...extraEnv })
    processes.push(dsh)
    return dsh
  }

  const journalText = () => readDays(dataDir, /^queue-.*\.jsonl$/).join('\n')
  const stopAll = () => Promise.all(processes.map((dsh) => dsh.stop()))

  const rig = {
    wechat,
    phone,
    /** The phones of the guests with a login, by name. */
    guests,
    /** A guest scans a code, for the first time or again. This works whether or not DSH runs. */
    async logInGuest(name: string) {
      guests[name] = await leaveLogin(name)
      await knock(dataDir)
      return guests[name]
    },
    model,
    home,
    dataDir,
    /** What each later boot gets as its environment; a test may change it. */
    env,
    /** Every DSH that was booted, oldest first. */
    processes,
    get workspace() {
      return typeof config.cwd === 'string' ? config.cwd : join(dataDir, 'workspace')
    },
    /** The DSH of the latest `start()`. */
    get dsh() {
      if (!current) throw new Error('DSH has not been started')
      return current
    },

    async start(extraEnv?: Env) {
      if (current?.alive) throw new Error('DSH is running already; startAnother() boots a second one')
      current = spawn(extraEnv)
      await current.booted()
    },
    /** A second DSH on the same home. */
    async startAnother(extraEnv?: Env) {
      const dsh = spawn(extraEnv)
      await dsh.booted()
      return dsh
    },
    kill: (): Promise<void> => rig.dsh.kill(),
    stop: (): Promise<void> => rig.dsh.stop(),
    /** A clean stop if DSH is running, and a start. */
    async restart() {
      await rig.stop()
      await rig.start()
    },

    /** Merges `change` into the configuration, adds patch entries, and waits until a running DSH has reloaded. */
    async configure(change: Config, morePatches: object[] = []) {
      Object.assign(config, change)
      patches.push(...morePatches)
      revision += 1
      writePatch()
      const again = setInterval(writePatch, REWRITE_MS)
      const applied = () => processes.every((dsh) => !dsh.alive || dsh.revision === revision)
      await rig.until(applied, { what: 'DSH to reload' }).finally(() => clearInterval(again))
    },

    journal: (): any[] => journalText().split('\n').flatMap(parseLine),
    /** The states that the journal shows for a WeChat message id, in order. */
    states: (id: string | bigint): string[] =>
      rig.journal().flatMap((line) => (line.id === String(id) && line.state ? [line.state] : [])),
    log: () => readDays(dataDir, /^wechat-queue-.*\.log$/).join(''),

    /** Resolves with the first truthy value of `check`. Gives up at once if DSH has crashed. */
    until<T>(check: () => T | Promise<T>, limits: Parameters<typeof until>[1] = {}) {
      const checked = async () => (await check()) || rig.assertHealthy()
      return until(checked, { what: String(check), ...limits }) as ReturnType<typeof until<T>>
    },
    /** Says `text` and gives the text of the next bubble. */
    async ask(text: string): Promise<string> {
      const seen = phone.texts.length
      phone.say(text)
      return rig.until(() => phone.texts[seen], { what: `an answer to ${JSON.stringify(text)}` })
    },

    assertHealthy() {
      const crashed = processes.find((dsh) => dsh.crashed)
      if (crashed) throw new Error(`DSH crashed (${crashed.exit}):\n${crashed.output}`)
      if (model.errors.length > 0) throw model.errors[0]
    },
    /** All that helps to explain a failure. */
    report() {
      const sections = {
        'startup-error.txt': readDays(dataDir, /^startup-error\.txt$/).join(''),
        Log: rig.log(),
        Journal: journalText(),
        Phone: phone.texts.map((text) => JSON.stringify(text)).join('\n'),
        Model: model.requests.map(({ step, aborted, prompt }) => JSON.stringify({ step, aborted, prompt })).join('\n'),
        ...Object.fromEntries(processes.map((dsh) => [`DSH ${dsh.pid} (${dsh.exit ?? 'running'})`, dsh.output])),
      }
      const clip = (text: string) =>
        text
          .trimEnd()
          .split('\n')
          .slice(-80)
          .map((line) => line.slice(0, 400))
      return Object.entries(sections)
        .flatMap(([title, text]) => (text ? [`── ${title}`, ...clip(text)] : []))
        .join('\n')
    },

    stopAll,
    async close() {
      await stopAll()
      await Promise.all([wechat.close(), model.close()])
      if (!options.home) remove(home)
    },
  }
  return rig
}

export type Rig = Awaited<ReturnType<typeof createRig>>

/** For scripts: the caller closes the rig. */
export async function startRig(options: RigOptions = {}) {
  const rig = await createRig(options)
  try {
    if (options.boot ?? true) await rig.start()
  } catch (error) {
    await rig.close()
    throw error
  }
  return rig
}
