// Installs the development tools if they are missing or out of date. They include the Node 24 that the scripts run on,
// so this file is plain JavaScript for Node 20.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'

const root = new URL('..', import.meta.url)
const manifestAt = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8'))

function isInstalled([name, version]) {
  const path = `node_modules/${name}/package.json`
  return existsSync(new URL(path, root)) && manifestAt(path).version === version
}

// npm writes this file last, so an installation that was interrupted lacks it.
const isComplete = existsSync(new URL('node_modules/.package-lock.json', root))

if (!isComplete || !Object.entries(manifestAt('package.json').devDependencies).every(isInstalled)) {
  console.error('Installing the development tools. This happens once.')
  // Not `npm ci`: it deletes node_modules first, and Windows cannot delete the Node there that may be running this.
  const command = 'npm install --no-save --include=dev --no-audit --no-fund'
  // The input is left unread, for the demo.
  process.exitCode = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] }).status ?? 1
}
