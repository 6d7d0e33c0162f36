// One process of the real DSH.
import { fork } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { DSH_BIN, type Env, hostEnv, PROFILE } from './host.ts'
import { until } from './until.ts'

/** DSH gives its plugins five seconds to unload. */
const STOP_MS = 15_000

/** How a DSH ends that has sent itself SIGKILL. Windows reports no signal then. */
export const KILLED_ITSELF = process.platform === 'win32' ? 1 : 'SIGKILL'

/** The calls that DSH's own page makes. */
function guiOf(url: () => string) {
  /** Posts to an RPC channel, `/api` or a plugin's, and gives the value. */
  async function call(method: string, payload: object = {}, channel = '/api'): Promise<any> {
    const response = await fetch(`${url()}${channel}/${method}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method, payload }),
    })
    if (!response.ok) throw new Error(`${method}: HTTP ${response.status} ${await response.text()}`)
    const { result } = (await response.json()) as any
    if (!result.ok) throw new Error(`${method}: ${JSON.stringify(result.error)}`)
    return result.value
  }
  const history = async (sessionId: string): Promise<any[]> =>
    (await call('session.history', { sessionId })).events.map((entry: any) => entry.event)

  return {
    call,
    history,
    createSession: async (options: { cwd?: string; agentPreset?: string } = {}): Promise<string> =>
      (await call('session.create', options)).sessionId,
    listSessions: async (): Promise<any[]> => (await call('session.list')).items,
    /** Resolves once DSH has accepted the prompt, not when the turn ends. */
    prompt: (sessionId: string, text: string, mode: 'queue' | 'steer' = 'queue') =>
      call('session.prompt', { sessionId, mode, content: [{ type: 'text', text }] }),
    /** Like a click in the sidebar: a stored session becomes live, and the GUI owns its agent. */
    async open(sessionId: string) {
      await call('session.models', { sessionId })
      return history(sessionId)
    },
    cancel: (sessionId: string) => call('session.cancel', { sessionId }),
  }
}

export function spawnDsh(home: string, extraEnv: Env = {}) {
  const env = hostEnv(home, extraEnv)
  const args = [DSH_BIN, '--profile', PROFILE, '--no-open', '--port', '0']
  const child = fork(join(import.meta.dirname, 'dsh-main.mjs'), args, {
    cwd: env.HOME,
    env,
    execArgv: [],
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  })
  const reported: { booted?: boolean; revision?: number } = {}
  let deathExpected = false
  let askedToQuit = false

  const dsh = {
    pid: child.pid!,
    url: '',
    alive: true,
    /** Its stdout and stderr so far. */
    output: '',
    /** The exit code or the signal, once it has ended. */
    exit: undefined as number | string | undefined,
    gui: guiOf((): string => dsh.url),
    /** Whether it ended without being asked to, or badly when it was. */
    get crashed(): boolean {
      return !dsh.alive && !deathExpected && !(askedToQuit && dsh.exit === 0)
    },
    /** The revision of the patch file that it has applied. */
    get revision() {
      return reported.revision
    },

    /** Waits until every plugin is loaded, the web server listens and the patch file is watched. */
    async booted() {
      await until(() => !dsh.alive || (reported.booted && dsh.url), { what: 'DSH to boot' })
      if (!reported.booted) throw new Error(`DSH ended with ${dsh.exit} while booting:\n${dsh.output}`)
    },
    /** Waits for an end that the test has arranged, such as a plugin's own SIGKILL. */
    async died() {
      deathExpected = true
      await until(() => !dsh.alive, { what: 'DSH to end' })
    },
    async kill() {
      if (!dsh.alive) return
      child.kill('SIGKILL')
      await dsh.died()
    },
    async stop() {
      if (!dsh.alive) return
      // DSH quits cleanly only once its boot is under way.
      deathExpected ||= !reported.booted
      // A second order would make DSH give up its clean exit. A send fails only if DSH has just ended.
      if (!askedToQuit) child.send('quit', () => {})
      askedToQuit = true
      const overdue = setTimeout(() => child.kill('SIGKILL'), STOP_MS)
      await until(() => !dsh.alive, { what: 'DSH to stop' }).finally(() => clearTimeout(overdue))
    },
  }

  for (const stream of [child.stdout!, child.stderr!]) {
    stream.setEncoding('utf8').on('data', (text) => {
      dsh.output += text
      dsh.url ||= /^dsh web: (\S+)\s/m.exec(dsh.output)?.[1] ?? ''
    })
  }
  child.on('message', (message) => Object.assign(reported, message))
  child.on('error', (error) => (dsh.output += `${error}\n`))
  child.on('close', (code, signal) => Object.assign(dsh, { alive: false, exit: signal ?? code }))
  return dsh
}

export type Dsh = ReturnType<typeof spawnDsh>
