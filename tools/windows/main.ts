// `npm run test:windows`: the tests under Windows' Node in Wine, on a copy of this checkout.
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, relative, resolve, win32 } from 'node:path'
import { parseArgs } from 'node:util'
import manifest from '../../package.json' with { type: 'json' }
import { buildTemplate, profileOf, remove } from '../../test/support/home.ts'
import { ROOT } from '../../test/support/host.ts'
import { JUDGED_BY_WINE } from './beyond-wine.ts'
import { openWine, run } from './wine.ts'

/** File operations take several times as long under Wine, so the unit tests get as long as those in DSH. */
const TIMEOUTS = ['--testTimeout=180000', '--hookTimeout=60000']

const USAGE = `Usage: npm run test:windows [-- [--dir <folder>] [test files]]

Runs the unit tests and test/windows under Windows' Node in Wine. Needs Debian on x64 and micromamba, and
installs Wine if it is missing.

  --dir <folder>  where the Wine prefix is kept (default: ~/.cache/dsh-wechat-queue-wine)`

/** Replaces the copy's files with the checkout's, committed or not. What is installed in the copy stays. */
function copyCheckout(copy: string) {
  for (const folder of [copy, join(copy, 'test'), join(copy, 'test/host')]) {
    mkdirSync(folder, { recursive: true })
    const stale = readdirSync(folder).filter((name) => !['node_modules', 'test', 'host'].includes(name))
    for (const name of stale) remove(join(folder, name))
  }
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard']
  for (const path of execFileSync('git', list, { cwd: ROOT, encoding: 'utf8' }).split('\0')) {
    if (path && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(copy, path))
  }
}

/** Installs the Windows builds of a folder's packages, unless they are there for this lockfile. */
function installForWindows(folder: string) {
  const lockfile = readFileSync(join(folder, 'package-lock.json'), 'utf8')
  const installed = join(folder, 'node_modules/.installed-lock.json')
  if (existsSync(installed) && readFileSync(installed, 'utf8') === lockfile) return
  console.log(`Installing packages for Windows in ${folder}.`)
  const options = ['--os=win32', '--cpu=x64', '--ignore-scripts', '--include=dev', '--no-audit', '--loglevel=error']
  run('npm', ['ci', '--prefix', '.', ...options], folder)
  writeFileSync(installed, lockfile)
}

/** The rig's template, built on this side and with copies for links, which Wine 8 cannot read. */
async function buildUnlinkedTemplate(dir: string) {
  const { home, plugin } = await buildTemplate(dir)
  const installed = join(profileOf(home), 'node_modules', manifest.name)
  rmSync(installed)
  cpSync(plugin, installed, { recursive: true })
  remove(join(home, 'profiles/node_modules'))
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      dir: { type: 'string', default: join(homedir(), '.cache/dsh-wechat-queue-wine') },
      help: { type: 'boolean' },
    },
  })
  if (values.help) return console.log(USAGE)
  if (process.platform !== 'linux') throw new Error('This needs Linux. On Windows itself, run npm test.')

  const wine = openWine(resolve(values.dir))
  const onDrive = (path: string) => win32.join('C:\\', relative(wine.drive, path))
  const copy = join(wine.drive, '我的 项目')
  // Below test/host, so that each DSH home finds DSH's packages without links.
  const temp = join(copy, 'test/host/临时 文件')
  const template = join(temp, 'template')
  const preload = join(wine.drive, 'preload.cjs')
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, wine.close)
  try {
    copyCheckout(copy)
    for (const folder of [copy, join(copy, 'test/host')]) installForWindows(folder)
    await buildUnlinkedTemplate(template)
    cpSync(join(import.meta.dirname, 'preload.cjs'), preload)

    const selection = ['--project=unit', '--project=windows', `--testNamePattern=${JUDGED_BY_WINE}`, ...positionals]
    process.exitCode = await wine.node(
      ['node_modules/vitest/vitest.mjs', 'run', '--maxWorkers=1', ...TIMEOUTS, ...selection],
      copy,
      {
        NO_COLOR: '1',
        NODE_OPTIONS: '--require C:/preload.cjs',
        RIG_NODE_OPTIONS: '--require C:/preload.cjs',
        RIG_TEMPLATE: onDrive(template),
        RIG_TEMP: onDrive(temp),
      },
    )
  } finally {
    await wine.close()
  }
}

await main().catch((error) => {
  console.error(error.message)
  if (error.code?.startsWith('ERR_PARSE_ARGS')) console.error(`\n${USAGE}`)
  process.exitCode = 1
})
