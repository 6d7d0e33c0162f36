// How much memory things take.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import type { Rig } from '../../test/support/rig.ts'
import { baseline, boot, memoryOf, ours, PAUSE_MS, resetPeak, timeAnswer } from './bridges.ts'
import { mib, ms, type Row } from './rows.ts'

const MIB = 1024 * 1024

/** V8 gives back what a boot has left over within about this time. */
export const SETTLE_MS = 30_000

async function settled(...rigs: Rig[]) {
  for (const rig of rigs) {
    await boot(rig)
    await timeAnswer(rig, ['hello'], 'echo')
  }
  await sleep(SETTLE_MS)
}

/** Each transfer gets a DSH of its own, so that none inherits memory that another has made it claim. */
export async function files(): Promise<Row[]> {
  const rows: Row[] = []
  const cases = [90, 180, 720].flatMap((size) => ['in', 'out'].map((way) => ({ size, way })))
  const rigs = await Promise.all(cases.map(() => ours({ config: { maxAttachmentBytes: 720 * MIB } })))
  await settled(...rigs)
  let slowestStatus = 0
  for (const [index, { size, way }] of cases.entries()) {
    const rig = rigs[index]!
    const { model, phone, workspace } = rig
    mkdirSync(join(workspace, 'deliverables'))
    if (way === 'out') writeFileSync(join(workspace, 'deliverables/big.bin'), Buffer.alloc(size * MIB, 'data'))
    model.on('the file', ({ prompt }) => (way === 'out' ? 'Here is big.bin' : `done: ${prompt.includes('saved at')}`))
    resetPeak(rig)
    const before = memoryOf(rig).now
    if (way === 'in') phone.sendFile('big.bin', { size: size * MIB })
    const began = performance.now()
    phone.say('the file')
    const arrived = phone.waitFor(way === 'in' ? 'done: true' : (bubble) => bubble.size === size * MIB, {
      timeout: 120_000,
    })
    await rig.wechat.waitForRequest(way === 'in' ? 'download' : 'getuploadurl')
    const status = phone.say('/status')
    await arrived
    const elapsed = performance.now() - began
    const [received, replied] = rig.journal().filter((line) => line.id === status)
    slowestStatus = Math.max(slowestStatus, Date.parse(replied.at) - received.raw.create_time_ms)
    const row = mib(`${size} MiB file ${way}: growth of peak memory`, memoryOf(rig).peak - before, 96)
    rows.push({ ...row, result: `${row.result}, in ${(elapsed / 1000).toFixed(1)} s` })
    await sleep(PAUSE_MS)
  }
  return [...rows, ms('`/status` meanwhile, until its reply is in the outbox; the slowest', slowestStatus, 250)]
}

export async function idle(): Promise<Row[]> {
  const probe = pathToFileURL(join(import.meta.dirname, 'timer-probe.mjs'))
  const [base, mine, probed] = [
    await baseline(),
    await ours(),
    await ours({ env: { NODE_OPTIONS: `--import ${probe}` } }),
  ]
  await settled(base, mine, probed)
  const fired = () => probed.dsh.output.split('plugin timer fired').length - 1
  const before = fired()
  if (before === 0) throw new Error('The probe saw none of the timers of a turn, so it would see none now')
  await sleep(60_000)
  return [
    {
      ...mib('Idle: memory over the baseline', memoryOf(mine).now - memoryOf(base).now, 15),
      baseline: mib('', memoryOf(base).now).result,
    },
    {
      measure: 'Idle: timers that go off in a minute',
      result: String(fired() - before),
      // One a second watches for sleep, and one every four seconds keeps the poll's deadline.
      target: '≤ 80',
      isMet: fired() - before <= 80,
    },
  ]
}
