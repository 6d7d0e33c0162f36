import { exec, execFile } from 'node:child_process'
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { describe, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { scratch, startRig } from '../support/e2e.ts'
import { addWebApp, profileOf, template, unzip } from '../support/home.ts'
import { dshPlugin, hostEnv, ROOT } from '../support/host.ts'

const NAME = 'dsh-wechat-queue'
const { zip, tgz } = await template()

/** Boots a home that has just had the plugin added, and has one message answered. */
async function expectAnswer(home: string) {
  addWebApp(home)
  const rig = await startRig({ home })
  expect(await rig.ask('你好')).toBe('echo: 你好')
  return rig
}

/** A git repository of the checkout as it is now, with nothing built or installed. */
async function repository() {
  const dir = scratch()
  const filter = (path: string) => !['node_modules', '.git', 'dist', '.demo'].includes(basename(path))
  cpSync(ROOT, dir, { recursive: true, filter })
  const git = (...args: string[]) => promisify(execFile)('git', args, { cwd: dir, env: hostEnv(scratch()) })
  await git('init')
  await git('add', '.')
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'Snapshot')
  return `git+${pathToFileURL(dir)}`
}

describe.concurrent('into a fresh home', () => {
  test('a git address builds once it is approved', { timeout: 300_000 }, async () => {
    const [home, url] = [scratch(), await repository()]
    // The build installs its tools with npm, which gets the user's own settings and cache.
    const npm = {
      npm_config_registry: process.env.npm_config_registry,
      npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), '.npmrc'),
      npm_config_cache: process.env.npm_config_cache ?? join(homedir(), '.npm'),
      npm_config_prefer_offline: 'true',
    }

    await expect(dshPlugin(home, ['add', url], npm)).rejects.toThrow('ERR_PNPM_GIT_DEP_PREPARE_NOT_ALLOWED')
    await dshPlugin(home, ['add', `--allow-build=${NAME}@${url}`, url], npm)
    await expectAnswer(home)
  })

  test('the unpacked zip works from a path with spaces and Chinese, with no registry', async () => {
    const [home, folder] = [scratch(), join(scratch(), '我的 插件 (1)')]
    unzip(zip, folder)

    await dshPlugin(home, ['add', join(folder, NAME)])
    await expectAnswer(home)
  })

  test('the tarball works with no registry, and the download may then be deleted', async () => {
    const [home, download] = [scratch(), join(scratch(), '下载 文件', basename(tgz))]
    cpSync(tgz, download)

    await dshPlugin(home, ['add', download])
    rmSync(download)
    await expectAnswer(home)
    const command = join(profileOf(home), 'node_modules/.bin', NAME)
    const { stdout } = await promisify(exec)(`"${command}" --version`, { env: hostEnv(home) })
    expect(stdout.trim()).toBe(manifest.version)
  })

  test('removing the plugin and adding it again keeps the journal and the conversation', async () => {
    const home = scratch()
    await dshPlugin(home, ['add', tgz])
    const rig = await expectAnswer(home)
    await rig.stop()
    const journal = rig.journal()
    expect(journal.map(({ state }) => state)).toContain('replied')

    await dshPlugin(home, ['remove', NAME])
    expect(existsSync(join(profileOf(home), 'node_modules', NAME))).toBe(false)
    expect(readFileSync(join(profileOf(home), 'package.json'), 'utf8')).not.toContain(NAME)
    rig.phone.say('sent meanwhile')
    await dshPlugin(home, ['add', tgz])
    await rig.start()

    await rig.phone.waitFor('echo: sent meanwhile')
    expect(rig.phone.texts).toEqual(['echo: 你好', 'echo: sent meanwhile'])
    expect(rig.model.requests.map(({ prompts }) => prompts)).toEqual([['你好'], ['你好', 'sent meanwhile']])
    expect(rig.journal().slice(0, journal.length)).toEqual(journal)
  })
})
