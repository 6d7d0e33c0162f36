// A Wine prefix of our own with Windows' Node in it, made from Debian's packages and conda-forge's.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const WINE = '/usr/lib/wine/wine64'
const WINE_SERVER = '/usr/lib/wine/wineserver64'
/** The oldest line of Node that DSH runs on. Node 24 does not start in Wine 8. */
const NODE = 'nodejs=22.22.2'
const ECHO_MS = 500

export function run(program: string, args: string[], cwd?: string, env = process.env) {
  execFileSync(program, args, { cwd, env, stdio: ['ignore', 'ignore', 'inherit'] })
}

function installPackages() {
  if (existsSync(WINE) && existsSync('/usr/bin/ld')) return
  console.log('Installing Wine from Debian’s packages. This happens once.')
  const asRoot = process.getuid?.() === 0 ? 'env' : 'sudo'
  const apt = (...args: string[]) => run(asRoot, ['DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args])
  apt('update')
  apt('install', '-y', '--no-install-recommends', 'wine', 'wine64', 'binutils')
}

export function openWine(prefix: string) {
  const drive = join(prefix, 'drive_c')
  const env = {
    PATH: process.env.PATH,
    HOME: prefix,
    LANG: 'C.UTF-8',
    WINEPREFIX: prefix,
    WINEDEBUG: '-all',
    // Or Wine offers to download .NET and a browser engine.
    WINEDLLOVERRIDES: 'mscoree=;mshtml=',
  }

  function createPrefix() {
    console.log(`Setting up Windows in ${prefix}. This happens once.`)
    mkdirSync(prefix, { recursive: true })
    run(WINE, ['wineboot', '--init'], prefix, env)
    run(WINE, ['winecfg', '-v', 'win10'], prefix, env)
    // Programs built with Go or Rust get random numbers from a library that Wine 8 lacks. An older call does the same.
    writeFileSync(
      join(prefix, 'random.def'),
      'LIBRARY bcryptprimitives\nEXPORTS ProcessPrng=advapi32.SystemFunction036\n',
    )
    const library = join(drive, 'windows/system32/bcryptprimitives.dll')
    run('ld', ['-m', 'i386pep', '--shared', '--entry=0', '-o', library, 'random.def'], prefix)
    const node = join(prefix, 'node')
    run('micromamba', ['create', '--yes', '--prefix', node, '--platform', 'win-64', '--channel', 'conda-forge', NODE])
    // Last, as it marks the prefix as complete.
    renameSync(join(node, 'node.exe'), join(drive, 'node.exe'))
  }

  installPackages()
  if (!existsSync(join(drive, 'node.exe'))) createPrefix()

  return {
    /** Where `C:\` is. */
    drive,
    /** Runs node.exe to its end and gives the exit code. It cannot write to a Unix pipe, so a file is passed on. */
    async node(args: string[], cwd: string, variables: Record<string, string>): Promise<number> {
      const path = join(prefix, 'output.txt')
      const output = openSync(path, 'w')
      let shown = 0
      const show = () => {
        const bytes = readFileSync(path)
        process.stdout.write(bytes.subarray(shown))
        shown = bytes.length
      }
      const echo = setInterval(show, ECHO_MS)
      try {
        const stdio = ['ignore' as const, output, output]
        const child = spawn(WINE, ['C:\\node.exe', ...args], { cwd, env: { ...env, ...variables }, stdio })
        return (await once(child, 'exit'))[0] ?? 1
      } finally {
        clearInterval(echo)
        closeSync(output)
        show()
      }
    },
    /** Ends whatever still runs in this prefix, and in no other. */
    close: () => once(spawn(WINE_SERVER, ['--kill'], { env, stdio: 'ignore' }), 'exit'),
  }
}
