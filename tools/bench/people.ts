// What other people's logins cost, busy and idle.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { guestId, type Rig } from '../../test/support/rig.ts'
import { baseline, boot, median, memoryOf, ours, PAUSE_MS, timeAnswer } from './bridges.ts'
import { SETTLE_MS } from './memory.ts'
import { ratio, type Row } from './rows.ts'

const BUSY = 10
const IDLE = 50
const BLOCKS = 4
const SAMPLES_A_BLOCK = 8
/** An answer that streams for about two seconds. */
const STREAMING = { text: `done ${'.'.repeat(35)}`, dripMs: 50 }

const namesOf = (count: number) => Array.from({ length: count }, (_, index) => `Guest ${index + 1}`)

/** Runs `measure` while each of these people writes again as soon as they have their answer. */
async function underLoad(rig: Rig, names: string[], measure: () => Promise<number[]>) {
  let isOver = false
  const chats = names.map(async (name, index) => {
    const phone = rig.wechat.phoneOf(guestId(name))
    await sleep((index * 2000) / names.length)
    while (!isOver) await timeAnswer({ phone }, ['keep busy'], 'done')
  })
  await sleep(2000)
  const samples = await measure().finally(() => (isOver = true))
  await Promise.all(chats)
  return samples
}

/** The bridges take turns, and only the one that is measured has the load. The first block warms up. */
export async function busyPeople(): Promise<Row[]> {
  const names = namesOf(BUSY)
  const [base, mine] = [await baseline(), await ours({ guests: names })]
  base.env.BASELINE_MORE_TOKENS = names.map((name) => base.wechat.rebind(guestId(name)).token).join()
  const samples = new Map([base, mine].map((rig) => [rig, [] as number[]]))
  for (const rig of samples.keys()) {
    rig.model.on('keep busy', STREAMING)
    await boot(rig)
  }
  for (let block = 0; block <= BLOCKS; block++) {
    for (const [rig, kept] of samples) {
      const times = await underLoad(rig, names, async () => {
        const times: number[] = []
        while (times.length < SAMPLES_A_BLOCK)
          times.push(await sleep(PAUSE_MS).then(() => timeAnswer(rig, ['hello'], 'echo')))
        return times
      })
      if (block > 0) kept.push(...times)
    }
  }
  return [
    ratio(`Message to answer, beside ${BUSY} busy people`, median(samples.get(mine)!), median(samples.get(base)!), 1.1),
  ]
}

/** Many logins at once, as the memory of two DSH processes differs by more than one login takes. */
export async function idleLogins(): Promise<Row[]> {
  const guests = namesOf(IDLE)
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(join(import.meta.dirname, 'timer-probe.mjs'))}` }
  const rigs = [await ours({ env }), await ours({ guests, env })]
  for (const rig of rigs) {
    await boot(rig)
    // A command starts the login's sender, but no agent, whose memory would be DSH's.
    for (const phone of [rig.phone, ...Object.values(rig.guests)]) await timeAnswer({ phone }, ['/help'], '/stop')
  }
  await sleep(SETTLE_MS)
  const fired = ({ dsh }: Rig) => dsh.output.split('plugin timer fired').length - 1
  if (rigs.some((rig) => fired(rig) === 0))
    throw new Error('The probe saw none of the timers of a reply, so it would see none now')
  const perLogin = (read: (rig: Rig) => number) => (read(rigs[1]!) - read(rigs[0]!)) / IDLE
  const polled = ({ wechat }: Rig) => wechat.requestsTo('getupdates').length
  const before = { timers: perLogin(fired), polls: perLogin(polled) }
  await sleep(60_000)
  const [timers, polls] = [perLogin(fired) - before.timers, perLogin(polled) - before.polls]
  const memory = perLogin((rig) => memoryOf(rig).now)
  return [
    {
      measure: `Each of ${IDLE} further idle logins: memory`,
      result: `${memory.toFixed(2)} MiB`,
      target: '≤ 1 MiB',
      isMet: memory <= 1,
    },
    {
      measure: '… timers that go off in a minute',
      result: timers.toFixed(1),
      target: `≤ ${polls.toFixed(1)}, its polls`,
      isMet: timers <= polls,
    },
  ]
}
