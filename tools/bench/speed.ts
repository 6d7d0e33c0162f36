// How long things take. The two bridges take turns, so that both meet the same state of the machine.
import { setTimeout as sleep } from 'node:timers/promises'
import { hang, httpError } from '../../test/support/model.ts'
import type { Rig } from '../../test/support/rig.ts'
import { baseline, boot, median, medianOfFive, ours, PAUSE_MS, ROUND_TRIP_MS, timeAnswer } from './bridges.ts'
import { ms, ratio, type Row } from './rows.ts'

const WARM_UP = 4

/** The median of `measure` for each rig. */
async function inTurns(rigs: Rig[], rounds: number, measure: (rig: Rig, round: number) => Promise<number>) {
  const samples = rigs.map((): number[] => [])
  for (let round = 0; round < rounds; round++) {
    for (const [index, rig] of rigs.entries()) {
      samples[index]!.push(await measure(rig, round))
      await sleep(PAUSE_MS / rigs.length)
    }
  }
  return samples.map(median)
}

async function warmedUp(...rigs: Rig[]) {
  for (const rig of rigs) await boot(rig)
  await inTurns(rigs, WARM_UP, (rig) => timeAnswer(rig, ['warm up'], 'echo'))
  return rigs
}

export async function burst(): Promise<Row[]> {
  const rigs = await warmedUp(await baseline(), await ours())
  for (const { model } of rigs) model.on('burst', { delayMs: 50 })
  let mostSends = 0
  const [base, mine] = await inTurns(rigs, 5, async (rig, round) => {
    const texts = Array.from({ length: 20 }, (_, index) => `burst ${round}-${index}.`)
    const before = rig.phone.bubbles.length
    const elapsed = await timeAnswer(rig, texts, texts.at(-1)!)
    if (rig === rigs[1]) mostSends = Math.max(mostSends, rig.phone.bubbles.length - before)
    return elapsed
  })
  return [
    ratio('20 messages at once, 50 ms a turn', mine!, base!, 1.75),
    { measure: '… sends used', result: String(mostSends), target: '≤ 10', isMet: mostSends <= 10 },
  ]
}

export async function commands(): Promise<Row[]> {
  const rigs = await warmedUp(await baseline(), await ours())
  const [base, mine] = await inTurns(rigs, 15, async ({ model, phone }, round) => {
    model.on('hang', hang())
    phone.say(`hang ${round}.`)
    await model.waitFor(`hang ${round}.`)
    await sleep(300)
    const began = Date.now()
    phone.say('/stop')
    return (await model.waitFor(({ prompt, aborted }) => prompt === `hang ${round}.` && aborted)).endedAt! - began
  })
  const rows = [
    { ...ms('`/stop` until the model request is aborted', mine!, ROUND_TRIP_MS / 2 + 10), baseline: `${base} ms` },
  ]
  const replies = { '/status': '连接', '/help': '/stop', '/sessions': '1.', '/history': 'hang', '/new': '新对话' }
  for (const [command, awaited] of Object.entries(replies)) {
    const [elapsed] = await inTurns([rigs[1]!], 5, (rig) => timeAnswer(rig, [command], awaited))
    rows.push({ ...ms(`\`${command}\` to its reply`, elapsed!), baseline: '' })
  }
  return rows
}

/** The commands that act on a turn, each while there is a turn to act on. */
export async function turnCommands(): Promise<Row[]> {
  const [rig] = (await warmedUp(await ours())) as [Rig]
  const rows: Row[] = []
  async function time(measure: string, command: string, awaited: string, prepare?: () => Promise<unknown>) {
    const elapsed = await medianOfFive(async () => {
      await prepare?.()
      await sleep(PAUSE_MS)
      return timeAnswer(rig, [command], awaited)
    })
    rows.push(ms(measure, elapsed))
  }

  await time('`/retry` to the answer, which is paced behind its first reply', '/retry', 'echo: fail once', async () => {
    const forget = rig.model.on('fail once', httpError(402))
    await timeAnswer(rig, ['fail once'], '/retry').finally(forget)
  })
  rig.model.on('hang', hang())
  rig.phone.say('hang')
  await rig.model.waitFor('hang')
  await time('`/status` to its reply, while a turn runs', '/status', '连接')
  await time('`/steer` to its reply', '/steer use pnpm', '下一步')
  await time('`/away` to its reply', '/away', '/back')
  return rows
}

/** A fresh conversation every 50 messages keeps the growth of DSH's own history out of the figure. */
export async function backlog(): Promise<Row[]> {
  const [rig] = (await warmedUp(await ours())) as [Rig]
  const perMessage = async (count: number) => {
    const ids = Array.from({ length: count }, (_, index) => rig.phone.say(index % 50 ? `n${index}` : '/new'))
    const ended = (line: string) => line.includes(`message replied id=${ids.at(-1)}`)
    await rig.until(() => sleep(1000).then(() => ended(rig.log())), { timeoutMs: 600_000 })
    const lines = rig.journal()
    const timeOf = (id: string | undefined, state: string) =>
      Date.parse(lines.find((line) => line.id === id && line.state === state).at)
    // Over the first hundred, while all the others wait.
    return (timeOf(ids[99], 'replied') - timeOf(ids[0], 'replied')) / 99
  }
  await perMessage(200)
  const few = await perMessage(100)
  const many = await perMessage(1000)
  return [ms('Time a message, 100 waiting', few), ms('Time a message, 1,000 waiting', many, few * 1.25)]
}
