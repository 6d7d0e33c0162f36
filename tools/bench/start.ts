// What a long history costs a start and `status`, and how long DSH's event loop is held up.
import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { gate } from '../../test/support/model.ts'
import type { Rig } from '../../test/support/rig.ts'
import { boot, median, memoryOf, ours, timeAnswer } from './bridges.ts'
import { fillJournal } from './history.ts'
import { commandLine, time } from './inside.ts'
import { mib, ms, ratio, type Row } from './rows.ts'

const ROUNDS = 5
export const LONGEST_BLOCK_MS = 100

export const probed = () => ours({ plugins: [join(import.meta.dirname, 'block-probe.mjs')] })

/** The longest block that began after `since`; 0 if none reached the probe's 20 ms. */
export function longestBlock({ dsh }: Rig, since: number) {
  const blocks = Array.from(dsh.output.matchAll(/event loop blocked (\S+) ms until (\d+)/g), (match) =>
    match.map(Number),
  )
  return Math.max(0, ...blocks.map(([, length, end]) => (end! - length! >= since ? length! : 0)))
}

export async function start(count: number): Promise<Row[]> {
  const [empty, full] = [await ours(), await ours()]
  await fillJournal(full, count)
  const rigs = [empty, full]
  const firstStart = [await boot(empty), await boot(full)]
  const rows = [ms(`With ${count.toLocaleString('en')} messages: a start without a checkpoint`, firstStart[1]!)]
  for (const ending of ['stop', 'kill'] as const) {
    const samples = rigs.map(() => ({ start: [] as number[], peak: [] as number[], status: [] as number[] }))
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, rig] of rigs.entries()) {
        const { start, peak, status } = samples[index]!
        await timeAnswer(rig, [`round ${round}`], `echo: round ${round}`)
        status.push(await time(() => commandLine(rig, ['status'])))
        await rig[ending]()
        start.push(await boot(rig))
        peak.push(memoryOf(rig).peak)
      }
    }
    const medians = (field: 'start' | 'peak' | 'status') =>
      samples.map((each) => median(each[field])) as [number, number]
    const extra = (field: 'start' | 'peak') => medians(field)[1] - medians(field)[0]
    const after = ending === 'stop' ? 'a clean stop' : '`kill -9`'
    rows.push(
      ms(`… a start after ${after}: time over an empty start`, extra('start'), 100),
      mib('… peak memory over an empty start', extra('peak'), 10),
      ratio('… `dsh-wechat-queue status`, against an empty folder', medians('status')[1], medians('status')[0], 1.5),
    )
  }
  return rows
}

/** The bridge starts in a DSH that has booted already, so that the boot's own blocks stay out of the figure. */
export async function replayBlock(): Promise<Row[]> {
  const rig = await probed()
  await fillJournal(rig, 30_000)
  await boot(rig)
  await rig.configure({ enabled: false })
  await sleep(3000)
  for (const name of readdirSync(rig.dataDir)) if (name.startsWith('checkpoint')) rmSync(join(rig.dataDir, name))
  await rig.configure({ enabled: true })
  const since = Date.now()
  await rig.until(() => readdirSync(rig.dataDir).includes('checkpoint'), { timeoutMs: 600_000 })
  await sleep(500)
  const measure = "Longest block of DSH's event loop: a start on 30,000 messages without a checkpoint"
  return [ms(measure, longestBlock(rig, since), LONGEST_BLOCK_MS)]
}

/** DSH blocks too, as it stores such an answer. It does that while the bridge is off, so that each has its own figure. */
export async function answerBlock(): Promise<Row[]> {
  const rig = await probed()
  await boot(rig)
  await timeAnswer(rig, ['warm up'], 'echo')
  const paragraph = '## 小结\n\n这是**要点**，见 `a.ts` 和[文档](https://example.com)。\n\n'
  const before = gate()
  rig.model.on('at length', { text: paragraph.repeat(Math.ceil(5_000_000 / Buffer.byteLength(paragraph))), before })
  rig.phone.say('at length')
  await rig.model.waitFor('at length')
  await rig.configure({ enabled: false })
  await sleep(3000)

  const written = Date.now()
  before.open()
  await sleep(5000)
  const ofDsh = longestBlock(rig, written)

  await rig.configure({ enabled: true })
  const since = Date.now()
  await rig.phone.waitFor('小结')
  await sleep(5000)
  return [
    ms("Longest block of DSH's event loop: sending a 5 MB answer", longestBlock(rig, since), LONGEST_BLOCK_MS),
    ms('… DSH itself, reading and storing that answer', ofDsh),
  ]
}
