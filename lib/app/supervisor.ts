import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import pTimeout from 'p-timeout'
import { Accounts } from '../wechat/accounts.ts'
import { startBridge, type Bridge } from './bridge.ts'
import type { Key } from '../config-table.ts'
import { ConfigError, matchHostNames, readConfig, type Config, type HostNames, type Values } from '../config.ts'
import type { Catalog } from '../dsh/catalog.ts'
import type { Host } from '../dsh/host.ts'
import { readAccess } from '../people/access-file.ts'
import { promptRegistry } from '../prompts/registry.ts'
import { isPassing } from '../store/retry.ts'
import { healthOf, type BridgeControl, type Phase } from './control.ts'
import { SavedSettings } from './saved-settings.ts'
import { STARTUP_ERROR_FILE, type Finding } from '../report/health.ts'
import { ensureFolder } from '../store/ensure-folder.ts'
import { faultOf, StoredDataError } from '../store/errors.ts'
import { FOLDER_MODE, removeTemporaryCopies, replaceFile } from '../store/files.ts'
import { lockFolder } from '../store/lock.ts'
import type { Log } from '../store/log.ts'
import { lines } from '../text/format.ts'
import { WORDING, type Language } from '../text/wording/index.ts'

/** On a reload the bridge before this one holds the lock a moment longer, which is not worth reporting. */
const LOCK_PATIENCE_MS = 1000

/** How long to wait before trying again after a start that failed in a way that may pass. */
const RESTART_MS = 5000

/**
 * The bridge reads these once, so a change restarts it, and it takes up the turns that have gone on meanwhile. It reads
 * all others at the moment of use.
 */
const READ_AT_START: Key[] = ['language', 'preventSleep', 'staleAfterMs', 'owner', 'allowFrom', 'baseUrl', 'cdnBaseUrl']

type Explanation = (language: Language) => string

/** Starts and stops the bridge, and says why when it does not run. Nothing that it does throws into DSH. */
export class Supervisor implements BridgeControl {
  readonly folder: string
  readonly accounts: Accounts
  /** Stays one object, which the parts of a running bridge share. */
  readonly config: Config
  readonly saved: SavedSettings
  phase: Phase = 'stopped'

  readonly #givenConfig: unknown
  #explanation: Explanation | undefined
  readonly #host: Host
  readonly #log: Log
  #bridge: Bridge | undefined
  #run: { stopping: AbortController; settled: Promise<unknown>; ended: Promise<void> } | undefined
  #restartTimer: NodeJS.Timeout | undefined
  #isDisposed = false

  constructor(folder: string, givenConfig: unknown, host: Host, log: Log) {
    this.folder = folder
    this.config = readConfig(givenConfig, folder).config
    this.saved = new SavedSettings(folder, givenConfig)
    this.#givenConfig = givenConfig
    this.#host = host
    this.#log = log
    this.accounts = new Accounts({
      folder,
      credentials: host.credentials,
      guestCredentials: host.guestCredentials,
      log,
      configuredOwner: () => this.config.owner,
      latestOwner: async () => (await readAccess(folder)).latestOwner?.id,
      use: () => this.#bridge?.followLogin(),
    })
  }

  get bridge(): Bridge | undefined {
    return this.#bridge
  }

  get catalog(): Catalog {
    return this.#host.catalog
  }

  problemIn(language = this.config.language): string | undefined {
    return this.#explanation?.(language)
  }

  async changeSettings(change: Values): Promise<void> {
    await this.saved.save(change)
    if (this.phase === 'stopped') return this.#readSettings()
    if (this.phase !== 'running' || READ_AT_START.some((key) => key in change)) return this.restart()
    await this.#applySettings()
    await this.#outrankChatChoices()
  }

  /** Resolves once the bridge runs, or it is known why it does not. */
  async start(): Promise<void> {
    if (this.#isDisposed) return
    clearTimeout(this.#restartTimer)
    if (!this.#run || this.#run.stopping.signal.aborted) {
      const stopping = new AbortController()
      const { promise: settled, resolve } = Promise.withResolvers<undefined>()
      const before = this.#run?.ended ?? Promise.resolve()
      const ended = before
        .then(() => this.#live(stopping.signal, () => resolve(undefined)))
        .finally(() => {
          stopping.abort()
          resolve(undefined)
        })
      this.#run = { stopping, settled, ended }
    }
    await this.#run.settled
  }

  async stop(): Promise<void> {
    this.#run?.stopping.abort()
    await this.#run?.ended
    clearTimeout(this.#restartTimer)
  }

  async restart(): Promise<void> {
    await this.stop()
    await this.start()
  }

  async dispose(): Promise<void> {
    this.#isDisposed = true
    await this.stop()
    await this.#log.flushed()
  }

  /** One run of the bridge, from taking the lock to giving it back. */
  async #live(stopping: AbortSignal, onSettled: () => void): Promise<void> {
    let unlock: (() => Promise<void>) | undefined
    this.phase = 'starting'
    this.#explanation = undefined
    try {
      await ensureFolder(this.folder, FOLDER_MODE)
      await this.saved.load()
      this.#readSettings()
      await pTimeout(this.#host.ready(), { milliseconds: Infinity, signal: stopping })
      // Even a bridge that does not start shows in the panel who is logged in.
      await this.accounts.load()
      if (!this.config.enabled) return await this.#report('disabled')
      await pTimeout(this.#applySettings(), { milliseconds: Infinity, signal: stopping })
      unlock = await this.#lock(stopping, onSettled)
      const { folder, config, accounts } = this
      await removeTemporaryCopies(folder).catch((error: unknown) =>
        this.#log.error('temporary copy not removed', error),
      )
      await accounts.collect('starting')
      await accounts.load()
      this.#bridge = await startBridge({
        folder,
        config,
        host: this.#host,
        registry: promptRegistry,
        log: this.#log,
        accounts,
        restart: () => void this.restart(),
        stopping,
      })
      // At once and not after an `await`: when DSH quits, its agents go in this same moment.
      const closed = whenAborted(stopping, this.#bridge.close)
      void this.#host.catalog.prepare()
      await this.#outrankChatChoices()
      await this.#report('running')
      onSettled()
      await closed
      await this.#report('stopped')
    } catch (error) {
      await (stopping.aborted
        ? this.#report('stopped')
        : this.#report('failed', (language) => explain(error, language)))
      if (isPassing(error) && !stopping.aborted) this.#restartTimer = setTimeout(() => void this.start(), RESTART_MS)
    } finally {
      this.#bridge = undefined
      await unlock?.()
    }
  }

  #readSettings(): void {
    Object.assign(this.config, readConfig(this.#givenConfig, this.folder, this.saved.values).config)
  }

  /** Checks the settings, also against the host's names, and puts them into force. */
  async #applySettings(): Promise<void> {
    const { catalog, folder, saved } = this
    const presets = (saved.values.agentPreset ?? saved.inConfigFile.agentPreset) ? await catalog.presets() : []
    const names: HostNames = {
      permission: catalog.permissions(),
      agentPreset: presets.length > 0 ? presets : undefined,
      provider: catalog.providers(),
    }
    const read = (language?: Language): ReturnType<typeof readConfig> => {
      const reading = readConfig(this.#givenConfig, folder, saved.values, language)
      return reading.problems.length > 0 ? reading : matchHostNames(reading.config, names, language)
    }
    const { config, problems } = read()
    Object.assign(this.config, config)
    if (problems.length > 0) throw new ConfigError((language) => read(language).problems)
  }

  /** The later change wins. On a disk that cannot be written, the next start sees to it. */
  async #outrankChatChoices(): Promise<void> {
    await this.saved
      .takeChanged(async (keys) => (await this.#bridge?.desktop.dropChoices(keys)) ?? false)
      .catch((error: unknown) => this.#log.error('settings.json not updated', error))
  }

  async #lock(signal: AbortSignal, onSettled: () => void): Promise<() => Promise<void>> {
    let reported: Promise<void> | undefined
    const patience = setTimeout(() => {
      reported = this.#report('locked', (language) => WORDING[language].startup.locked).then(onSettled)
    }, LOCK_PATIENCE_MS)
    try {
      return await lockFolder(this.folder, { signal, onKnock: () => this.#answerKnock() })
    } finally {
      clearTimeout(patience)
      await reported
    }
  }

  /** Another process may have left a login, and wants to know how the bridge is. */
  async #answerKnock(): Promise<{ health: Finding[]; guests: object[] }> {
    await this.accounts.collect('running')
    return { health: healthOf(this), guests: this.#bridge?.view.guests().trusted ?? [] }
  }

  async #report(phase: Phase, explanation?: Explanation): Promise<void> {
    const path = join(this.folder, STARTUP_ERROR_FILE)
    this.phase = phase
    this.#explanation = explanation
    const problem = this.problemIn()
    if (problem) this.#log.warn('bridge not started', { reason: problem })
    else this.#log.info(`bridge ${phase}`, { loggedIn: this.accounts.current !== undefined })
    await (problem ? replaceFile(path, `${problem}\n`) : rm(path, { force: true })).catch((error: unknown) => {
      this.#log.error('startup-error.txt not updated', error)
    })
  }
}

function explain(error: unknown, language: Language): string {
  const words = WORDING[language].startup
  if (error instanceof ConfigError) return lines(...error.problemsIn(language), words.mendConfig)
  if (error instanceof StoredDataError)
    return (error.code === 'NEWER_FORMAT' ? words.newerFormat : words.damagedFile)(error.path)
  return words.other(faultOf(error).message)
}

function whenAborted(signal: AbortSignal, action: () => Promise<void>): Promise<void> {
  if (signal.aborted) return action()
  return new Promise((resolve) => signal.addEventListener('abort', () => resolve(action())))
}
