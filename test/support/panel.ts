// The panel's calls without a browser, and the packed command line.
import { spawn } from 'node:child_process'
import { join, relative } from 'node:path'
import type { Overview, Request } from '../../lib/panel/api.ts'
import type { Dsh } from './dsh.ts'
import { filesUnder, textAt } from './files.ts'
import { template } from './home.ts'
import { type Env, hostEnv } from './host.ts'
import type { Rig } from './rig.ts'
import { until } from './until.ts'

export function panelOf(rig: Rig, dsh?: Dsh) {
  const answer = (request: object) => (dsh ?? rig.dsh).gui.call('call', request, '/wechat-queue')
  async function call(request: Request) {
    const { value, refusal, detail } = await answer(request)
    if (refusal) throw new Error(`${refusal} ${detail}`.trim())
    return value
  }
  const overview = (): Promise<Overview> => call({ action: 'overview', language: 'en' })
  /** The first overview for which `holds`. */
  const shows = (holds: (overview: Overview) => unknown) =>
    rig.until(() => overview().then((now) => Boolean(holds(now)) && now), { what: `the panel to show ${holds}` })
  const headline = (kind: string) => shows(({ health }) => health[0]?.kind === kind)
  return {
    answer,
    call,
    overview,
    shows,
    headline,
    /** Scans and confirms a code, and waits until the panel has put it away. */
    async logIn(as?: string) {
      await call({ action: 'login' })
      await shows(({ login }) => login.scan?.step === 'scan')
      const account = await rig.wechat.scanner.confirm({ as })
      await shows(({ login }) => login.bot === account.botId && !login.scan)
      return account
    },
    /** Gives a guest full tools or takes them back, once the bridge runs. */
    async setFullTools(user: string, isGiven = true) {
      await shows(({ phase }) => phase === 'running')
      await call({ action: 'full-tools', user, isGiven })
    },
    /** Adds a guest by their scan, or renews their login. */
    async addGuest(name: string, as: string) {
      await call({ action: 'login', guest: name })
      await shows(({ guests }) => guests?.scan?.step === 'scan')
      const account = await rig.wechat.scanner.confirm({ as })
      await shows(({ guests }) => guests?.scan?.taken)
      return account
    },
    /** Someone else scans the owner's code, and the panel asks what is to become of them. */
    async scanAsOther(as: string) {
      await call({ action: 'login' })
      await shows(({ login }) => login.scan?.step === 'scan')
      const account = await rig.wechat.scanner.confirm({ as })
      await shows(({ login }) => login.undecided?.user === as && !login.scan)
      return account
    },
  }
}

/** Starts Node, and keeps what it prints. */
export function startNode(args: string[], env: Env) {
  const child = spawn(process.execPath, args, { env })
  const run = {
    child,
    stdout: '',
    stderr: '',
    ended: new Promise<number | null>((resolve) => child.on('close', resolve)),
    prints: (text: string) => until(() => run.stdout.includes(text), { what: `${text} to be printed` }),
  }
  child.stdout.setEncoding('utf8').on('data', (text) => (run.stdout += text))
  child.stderr.setEncoding('utf8').on('data', (text) => (run.stderr += text))
  return run
}

export async function startCli(home: string, args: string[], env: Env = {}) {
  const path = join((await template()).plugin, 'dist/cli.js')
  return startNode([path, ...args], hostEnv(home, { LC_ALL: 'en_US.UTF-8', FORCE_COLOR: undefined, ...env }))
}

/** Runs the command line to its end, with no input. */
export async function cli(home: string, args: string[], env: Env = {}) {
  const run = await startCli(home, args, env)
  run.child.stdin.end()
  const code = await run.ended
  return { code, stdout: run.stdout, stderr: run.stderr }
}

/** Which of the credential store and the plugin's own files hold `secret`, relative to the home. */
export function filesHolding(home: string, secret: string) {
  return [join(home, '.credentials.yaml'), ...filesUnder(join(home, 'wechat-queue'))]
    .filter((path) => textAt(path)?.includes(secret))
    .map((path) => relative(home, path).replaceAll('\\', '/'))
}
