import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { inquire, lockFolder } from '../../lib/store/lock.ts'
import { fakeClock, tempFolder } from '../support/in-process.ts'
import { kernelLock } from '../support/macos-lock.ts'
import { until } from '../support/until.ts'

const MACOS_LOCK = new URL('../support/macos-lock.ts', import.meta.url).href
const HOLDER = `
  const [module, platform, folder] = process.argv.slice(1)
  Object.defineProperty(process, 'platform', { value: platform })
  const { lockFolder } = await import(module)
  await lockFolder(folder, { signal: new AbortController().signal, onKnock() {} })
  process.stdin.on('end', () => process.exit()).resume()
  console.log('held')`

function contend(folder: string, answer: () => unknown = () => undefined) {
  const abort = new AbortController()
  const onKnock = vi.fn(answer)
  const taken = lockFolder(folder, { signal: abort.signal, onKnock })
  const contender = { abort, onKnock, taken, holds: false, release: async () => {} }
  taken.then(
    (release) => Object.assign(contender, { holds: true, release: () => ((contender.holds = false), release()) }),
    () => undefined, // It gave up waiting.
  )
  onTestFinished(async () => {
    abort.abort()
    if (contender.holds) await contender.release()
  })
  return contender
}

describe.each(process.platform === 'linux' ? ['linux', 'darwin'] : [process.platform])('the lock on %s', (platform) => {
  function folderThere() {
    const real = process.platform
    const folder = tempFolder()
    Object.defineProperty(process, 'platform', { value: platform })
    onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }))
    return folder
  }

  it('keeps a second waiting, under any name of the folder and with no timer, until it is released', async () => {
    const [folder, link] = [folderThere(), join(tempFolder(), 'link')]
    symlinkSync(folder, link, 'junction')
    fakeClock()
    const first = contend(folder)
    await first.taken
    const second = contend(link)
    await until(() => first.onKnock.mock.calls.length)
    expect([second.holds, vi.getTimerCount()]).toEqual([false, 0])
    expect(existsSync(join(folder, 'lock.sock'))).toBe(platform === 'darwin')
    await first.release()
    await second.taken
  })

  it('dies with its process, and exactly one of those who wait takes over', async () => {
    const folder = folderThere()
    const module = new URL('../../lib/store/lock.ts', import.meta.url).href
    const holder = spawn(process.execPath, [
      '--import',
      MACOS_LOCK,
      '--input-type=module',
      '-e',
      HOLDER,
      module,
      platform,
      folder,
    ])
    onTestFinished(() => void holder.kill('SIGKILL'))
    await once(holder.stdout, 'data')
    const waiters = Array.from({ length: 8 }, () => contend(folder))
    expect(await inquire(folder, 20_000)).toBe(null)
    expect(waiters.filter(({ holds }) => holds)).toEqual([])
    holder.kill('SIGKILL')
    for (let left = waiters.length; left > 0; left--) {
      const next = await until(() => waiters.find(({ holds }) => holds))
      await inquire(folder, 20_000)
      expect(waiters.filter(({ holds }) => holds)).toHaveLength(1)
      await next.release()
    }
  })

  it('can be given up while waiting', async () => {
    const folder = folderThere()
    const first = contend(folder)
    await first.taken
    const second = contend(folder)
    await until(() => first.onKnock.mock.calls.length)
    second.abort.abort()
    await expect(second.taken).rejects.toThrow('aborted')
  })

  it('belongs to one folder, however long its path, and answers whoever asks', async () => {
    const [one, two] = ['一', '二'].map((name) => join(folderThere(), '很长的名字'.repeat(10), name))
    for (const folder of [one, two]) mkdirSync(folder, { recursive: true })
    expect(await inquire(one, 20_000)).toBe(undefined)
    await contend(one, () => ({ name: '一' })).taken
    await contend(two, () => Promise.reject(new Error('no answer'))).taken
    expect([await inquire(one, 20_000), await inquire(two, 20_000)]).toEqual([{ name: '一' }, null])
  })

  describe.runIf(platform === 'darwin')('whose socket is a file', () => {
    it('stays held when that file is deleted', async () => {
      const folder = folderThere()
      const first = contend(folder)
      await first.taken
      rmSync(join(folder, 'lock.sock'))
      const before = kernelLock.refusals
      const second = contend(folder)
      await until(() => second.holds || kernelLock.refusals > before + 1)
      expect([second.holds, await inquire(folder, 20_000)]).toEqual([false, null])
      await first.release()
      await second.taken
    })

    it('is found by a process with another TMPDIR', async () => {
      const folder = join(folderThere(), '很长的名字'.repeat(10))
      mkdirSync(folder)
      const first = contend(folder)
      await first.taken
      vi.stubEnv('TMPDIR', tempFolder())
      onTestFinished(() => void vi.unstubAllEnvs())
      const second = contend(folder)
      await until(() => second.holds || first.onKnock.mock.calls.length)
      expect(second.holds).toBe(false)
    })

    it('waits for release 0.1.0, which holds only the socket', async () => {
      const folder = folderThere()
      const visitors = []
      const old = createServer((socket) => visitors.push(socket)).listen(join(folder, 'lock.sock'))
      await once(old, 'listening')
      const second = contend(folder)
      await until(() => second.holds || visitors.length > 1)
      expect(second.holds).toBe(false)
      old.close()
      for (const socket of visitors) socket.destroy()
      await second.taken
    })
  })
})
