import { readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, it, vi } from 'vitest'
import { clearOrphanedLock } from '../../lib/dsh/orphaned-lock.ts'
import { tempFolder } from '../support/in-process.ts'
import { deadPid } from '../support/processes.ts'

vi.mock('node:timers/promises', () => ({ setTimeout: vi.fn(() => new Promise(setImmediate)) }))

const KEPT = ['other.0123456789ab.tmp', 'store']
const ALL = [...KEPT, 'store.0123456789ab.tmp', 'store.lock']
const BEFORE_BOOT = 1000

function locked(text: string, at = Date.now()) {
  const folder = tempFolder()
  for (const name of ALL) writeFileSync(join(folder, name), text)
  const file = join(folder, 'store')
  utimesSync(`${file}.lock`, new Date(at), new Date(at))
  return { file, left: () => readdirSync(folder).sort() }
}

it.each([
  ['a process that has ended', () => locked(`${deadPid()}\n`), KEPT],
  ['an earlier process with our id', () => locked(`${process.pid}\n`, performance.timeOrigin - 100), KEPT],
  ['a live id, from before the computer started', () => locked(`${process.ppid}\n`, BEFORE_BOOT), KEPT],
  ['nobody, from before the computer started', () => locked('', BEFORE_BOOT), KEPT],
  ['a live process', () => locked(`${process.ppid}\n`), ALL],
  ['this process', () => locked(`${process.pid}\n`), ALL],
  ['a process that has yet to write its id', () => locked(''), ALL],
  ['an unknown form', () => locked(`${deadPid()} elsewhere\n`), ALL],
])('clears a lock only if its owner is dead: %s', async (_, lock, expected) => {
  const { file, left } = lock()
  await Promise.all([clearOrphanedLock(file), clearOrphanedLock(file)])
  expect(left()).toEqual(expected)
})

it('leaves the lock that another writer has taken meanwhile', async () => {
  const { file, left } = locked(`${deadPid()}\n`)
  vi.mocked(sleep).mockImplementationOnce(async () => {
    rmSync(`${file}.lock`)
    writeFileSync(`${file}.lock`, `${process.ppid}\n`)
  })
  await clearOrphanedLock(file)
  expect(left()).toEqual(ALL)
})
