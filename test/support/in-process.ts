// For tests that run the bridge's parts in this process, on a real folder and a fake clock.
import { createHook } from 'node:async_hooks'
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { onTestFinished, vi } from 'vitest'

export const MINUTE = 60_000
export const HOUR = 60 * MINUTE
export const DAY = 24 * HOUR

/** What every open file inherits from: the place to watch or to break the journal's writes. */
export const fileHandle = await open(import.meta.filename).then(async (handle) => {
  await handle.close()
  return Object.getPrototypeOf(handle)
})

export const diskFull = () => Object.assign(new Error('no space left on device'), { code: 'ENOSPC' })

export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'wq-')))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
  return folder
}

/** Stops the clock at noon of 10 March 2026, local time, until the test ends. */
export function fakeClock() {
  const toFake = ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'performance'] as const
  vi.useFakeTimers({ toFake: [...toFake], now: new Date(2026, 2, 10, 12) })
  onTestFinished(() => {
    vi.useRealTimers()
    vi.restoreAllMocks()
  })
}

/** Node reads or writes a whole file as one job, which it does not list among its active resources. */
const fileJobs = new Set<number>()
createHook({
  init(id, type, _trigger, resource) {
    if (type === 'FSREQCALLBACK' && resource.constructor.name.endsWith('Job')) fileJobs.add(id)
  },
  after: (id) => void fileJobs.delete(id),
}).enable()

const isDiskBusy = () =>
  fileJobs.size > 0 || process.getActiveResourcesInfo().some((name) => /FSReq|CloseReq/.test(name))

/** Resolves when nothing is left to happen but what waits for a timer. */
export async function settle() {
  for (let quietTurns = 0; quietTurns < 3; quietTurns++) {
    await setImmediate()
    if (isDiskBusy()) quietTurns = -1
  }
}

/** Moves the fake clock from timer to timer, and lets the disk finish its work after each. */
export async function pass(ms: number) {
  let isOver = false
  await settle()
  setTimeout(() => (isOver = true), ms)
  while (!isOver) {
    vi.advanceTimersToNextTimer()
    await settle()
  }
}

export const journalFiles = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name.startsWith('queue-'))
    .sort()

export const journalLines = (folder: string): any[] =>
  journalFiles(folder)
    .flatMap((name) => readFileSync(join(folder, name), 'utf8').split('\n'))
    .flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []))

/** Overwrites the first line that matches, as a bad sector or a careless edit would. */
export function damaged(text: string, matches: (line: any) => unknown) {
  const rows = text.split('\n')
  const index = rows.findIndex((row) => row.startsWith('{') && matches(JSON.parse(row)))
  if (index < 0) throw new Error(`No line matches ${matches}`)
  return rows.with(index, '\0'.repeat(40)).join('\n')
}
