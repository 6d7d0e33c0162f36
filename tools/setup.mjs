// Installs the development tools if they are missing or out of date. Plain JavaScript, so that an old Node gets as far
// as being told that it is too old.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const root = new URL('..', import.meta.url)
const readJson = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8'))
const { devDependencies, devEngines } = readJson('package.json')
const { packages } = readJson('package-lock.json')

// npm only warns of this, as it must let a git install build the plugin with DSH's older Node.
const oldestNode = Number(devEngines.runtime.version.replace('>=', ''))
if (parseInt(process.versions.node) < oldestNode) {
  console.error(`This needs Node ${oldestNode} or later, and found ${process.versions.node}.`)
  process.exit(1)
}

function isInstalled(name) {
  const path = `node_modules/${name}/package.json`
  return existsSync(new URL(path, root)) && readJson(path).version === packages[`node_modules/${name}`].version
}

// npm writes this file last, so an installation that was interrupted lacks it.
const isComplete = existsSync(new URL('node_modules/.package-lock.json', root))

if (!isComplete || !Object.keys(devDependencies).every(isInstalled)) {
  console.error('Installing the development tools. This happens once.')
  const command = 'npm ci --include=dev --no-audit --no-fund'
  // The input is left unread, for the demo.
  process.exitCode = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] }).status ?? 1
}
