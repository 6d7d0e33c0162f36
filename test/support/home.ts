// DSH homes with the packed plugin in them.
import { cpSync, lstatSync, mkdirSync, mkdtempSync, readFileSync, realpathSync } from 'node:fs'
import { rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { unzipSync } from 'fflate'
import manifest from '../../package.json' with { type: 'json' }
import { DSH_BIN, dshPlugin, hostEnv, installHost, PROFILE, ROOT, runNode } from './host.ts'

/** Wine sets `TEMP` itself, so the run under Wine has a variable of its own. */
const TEMP = process.env.RIG_TEMP ?? tmpdir()

export const profileOf = (home: string) => join(home, 'profiles', PROFILE)
/** Only the native call turns a short name of Windows, such as `ADMINI~1`, into the one that DSH reports. */
export const tempDir = () => realpathSync.native(mkdtempSync(join(TEMP, 'wq-')))
export const remove = (path: string) => rmSync(path, { recursive: true, force: true, maxRetries: 5 })

/** Where the archives, the unpacked plugin and the home that has it installed lie in a template's folder. */
export function templateAt(dir: string) {
  const release = join(dir, `${manifest.name}-v${manifest.version}`)
  return {
    dir,
    zip: `${release}.zip`,
    tgz: `${release}.tgz`,
    plugin: join(dir, manifest.name),
    home: join(dir, 'home'),
  }
}

export function unzip(zip: string, into: string) {
  for (const [name, data] of Object.entries(unzipSync(readFileSync(zip)))) {
    mkdirSync(dirname(join(into, name)), { recursive: true })
    writeFileSync(join(into, name), data)
  }
}

/** The pinned DSH makes a `desktop` profile without the web app that Desktop's own has. */
export function addWebApp(home: string) {
  const path = join(profileOf(home), 'package.json')
  const profile = JSON.parse(readFileSync(path, 'utf8'))
  profile.dsh.profile.bundles.splice(1, 0, '@deepseek-ai/dsh-web-app')
  writeFileSync(path, JSON.stringify(profile, null, 2))
}

/** Packs the plugin, unzips it and installs it as a user would. */
export async function buildTemplate(dir: string) {
  const built = templateAt(dir)
  await Promise.all([installHost(), runNode([join(ROOT, 'pack.mjs'), '--out', dir])])
  unzip(built.zip, dir)
  await dshPlugin(built.home, ['add', built.plugin])
  addWebApp(built.home)
  // This makes DSH link its several hundred packages into the home, once for all copies.
  await runNode([DSH_BIN, '--profile', PROFILE, '--dump-config'], { env: hostEnv(built.home) })
  return built
}

let shared: ReturnType<typeof buildTemplate> | undefined

/** The template that the test run has built, or else one for this process, made on first use. */
export async function template() {
  if (process.env.RIG_TEMPLATE) return templateAt(process.env.RIG_TEMPLATE)
  if (!shared) {
    const dir = tempDir()
    process.once('exit', () => remove(dir))
    // Each boot of DSH leaves temporary folders behind. This way they go with the template.
    Object.assign(process.env, { TMPDIR: dir, TEMP: dir, TMP: dir })
    shared = buildTemplate(dir)
  }
  return shared
}

/** A filter for `cpSync` that makes a link to a folder anew, as a junction: a symbolic link needs a privilege on Windows. */
function relinkFolders(source: string, copy: string) {
  if (!lstatSync(source).isSymbolicLink() || !statSync(source).isDirectory()) return true
  symlinkSync(realpathSync(source), copy, 'junction')
  return false
}

/** A temporary copy of the template's home. */
export async function freshHome() {
  const source = (await template()).home
  const home = tempDir()
  cpSync(profileOf(source), profileOf(home), { recursive: true, filter: relinkFolders })
  symlinkSync(join(source, 'profiles/node_modules'), join(home, 'profiles/node_modules'), 'junction')
  return home
}
