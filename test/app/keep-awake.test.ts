import { spawn } from 'node:child_process'
import { symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, describe, expect, it, vi } from 'vitest'
import { keepAwake } from '../../lib/app/keep-awake.ts'
import { remove, tempDir } from '../support/home.ts'
import { noStandIns, sleepInhibitors } from '../support/sleep-inhibitors.ts'
import { until } from '../support/until.ts'

const MODULE = new URL('../../lib/app/keep-awake.ts', import.meta.url).href

let folder
let log
let onFailure
beforeEach(() => {
  folder = tempDir()
  log = { warn: vi.fn() }
  onFailure = vi.fn()
  return () => {
    vi.unstubAllEnvs()
    remove(folder)
  }
})

describe.skipIf(noStandIns).each([
  ['darwin', /^caffeinate -i cat$/],
  ['linux', /^systemd-inhibit --what=sleep .* cat$/],
  ['win32', /^powershell\.exe -NoProfile -NonInteractive -Command (?!.*(Add-Type|")).*SetThreadExecutionState/],
] as const)('on %s', (platform, command) => {
  it('runs the system’s own program until it is released', async () => {
    const programs = sleepInhibitors(folder)
    vi.stubEnv('PATH', programs.PATH)
    const release = keepAwake(log, onFailure, platform)
    await until(() => programs.holding() === 1)
    expect(programs.started()).toEqual([expect.stringMatching(command)])
    release()
    await until(() => programs.holding() === 0)
    expect(log.warn).not.toHaveBeenCalled()
    expect(onFailure).not.toHaveBeenCalled()
  })

  it('lets go when its process is killed', async ({ onTestFinished }) => {
    const { PATH, holding } = sleepInhibitors(folder)
    const code = `import(${JSON.stringify(MODULE)}).then(({ keepAwake }) => keepAwake(console, undefined, '${platform}'))`
    const holder = spawn(process.execPath, ['-e', code], { env: { PATH }, stdio: 'ignore' })
    onTestFinished(() => void holder.kill('SIGKILL'))
    await until(() => holding() === 1)
    holder.kill('SIGKILL')
    await until(() => holding() === 0)
  })
})

it.skipIf(noStandIns).each([
  ['is missing', 'ENOENT', () => {}],
  ['refuses', '1', (path) => writeFileSync(path, '#!/bin/sh\nexit 1\n', { mode: 0o755 })],
  ['cannot even be tried', 'ELOOP', (path) => symlinkSync(path, path)],
])('tells its caller and logs one line if the program %s', async (_, code, prepare) => {
  prepare(join(folder, 'caffeinate'))
  vi.stubEnv('PATH', folder)
  const release = keepAwake(log, onFailure, 'darwin')
  await until(() => log.warn.mock.calls.length > 0)
  release()
  expect(log.warn.mock.calls).toEqual([['preventSleep is not available here', { platform: 'darwin', code }]])
  expect(onFailure.mock.calls).toEqual([[code]])
})

it('tells its caller and logs one line on a system that has no such program', () => {
  keepAwake(log, onFailure, 'aix')()
  expect(log.warn).toHaveBeenCalledOnce()
  expect(onFailure.mock.calls).toEqual([['ENOTSUP']])
})
