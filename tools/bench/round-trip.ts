// From a message to its answer, against the baseline. Rounds are added until each ratio is known well enough.
import { setTimeout as sleep } from 'node:timers/promises'
import { bash } from '../../test/support/model.ts'
import type { Rig } from '../../test/support/rig.ts'
import { baseline, boot, median, ours, timeAnswer } from './bridges.ts'
import { fillJournal } from './history.ts'
import type { Row } from './rows.ts'

const TARGET = 1.05
const LARGEST_ERROR = 0.02
/** Each block of rounds has a conversation of its own, so that DSH's growing history does not flatter the ratio. */
const BLOCK = 20
const [FEWEST_BLOCKS, MOST_BLOCKS] = [3, 12]
/** Lets one DSH finish what follows a turn before the next is timed. */
const GAP_MS = 150

const CASES = {
  'Message to answer': 'hello',
  '… with a shell call': 'use a tool',
  '… 4,000 characters in, 1,500 of Markdown out': '长文'.repeat(2000),
}

/** The median of the rounds' ratios, and half the width of its 95% confidence interval, by order statistics. */
function compare(times: number[], base: number[]) {
  const ratios = times.map((time, round) => time / base[round]!).sort((a, b) => a - b)
  const low = Math.floor(ratios.length / 2 - 0.98 * Math.sqrt(ratios.length))
  return { ratio: median(ratios), error: (ratios.at(-low - 1)! - ratios[low]!) / 2 }
}

async function timeBlock(rigs: Rig[], text: string, samples: number[][]) {
  for (const rig of rigs) await timeAnswer(rig, ['/new'], '新对话')
  for (let round = -2; round < BLOCK; round++) {
    // The order turns, so that no bridge always runs after the same other.
    for (const index of rigs.map((_, place) => (place + round + BLOCK) % rigs.length)) {
      await sleep(GAP_MS)
      const elapsed = await timeAnswer(rigs[index]!, [text], 'echo')
      if (round >= 0) samples[index]!.push(elapsed)
    }
  }
}

function row(measure: string, times: number[], base: number[], target?: number): Row {
  const { ratio, error } = compare(times, base)
  return {
    measure,
    result: `${median(times).toFixed(1)} ms, ${ratio.toFixed(3)}× ± ${error.toFixed(3)}`,
    baseline: `${median(base).toFixed(1)} ms`,
    ...(target && { target: `≤ ${target}×`, isMet: ratio <= target && error <= LARGEST_ERROR }),
  }
}

export async function roundTrip(): Promise<Row[]> {
  // Pacing is no part of a round trip, and would make each round take seconds.
  const unpaced = { config: { sendIntervalMs: 100 } }
  const rigs = [await baseline(), await ours(unpaced), await ours(unpaced), await baseline()]
  await fillJournal(rigs[2]!, 30_000)
  for (const rig of rigs) {
    await boot(rig)
    rig.model.on('use a tool', bash('true'), 'echo')
    rig.model.on(
      '长文',
      `echo\n\n${'## 小结\n\n这是**要点**，见 `a.ts` 和[文档](https://example.com)。\n\n'.repeat(30)}`,
    )
  }
  const rows: Row[] = []
  for (const [measure, text] of Object.entries(CASES)) {
    const samples = rigs.map((): number[] => [])
    const [base, fresh, seasoned, control] = samples as [number[], number[], number[], number[]]
    const isSettled = () => [fresh, seasoned].every((times) => compare(times, base).error <= LARGEST_ERROR)
    for (let blocks = 0; blocks < FEWEST_BLOCKS || (blocks < MOST_BLOCKS && !isSettled()); blocks++) {
      await timeBlock(rigs, text, samples)
    }
    rows.push(row(measure, fresh, base, TARGET))
    if (rows.length > 1) continue
    rows.push(row('… with 30,000 messages on disk', seasoned, base, TARGET))
    rows.push(row('… through a second baseline, as a control', control, base))
  }
  return rows
}
