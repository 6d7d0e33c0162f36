import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, it, vi } from 'vitest'
import { startBridge } from '../../lib/app/bridge.ts'
import { Outbox } from '../../lib/outbox/outbox.ts'
import { WORDING } from '../../lib/text/wording/index.ts'
import { fakeClock, journalLines, MINUTE, pass, settle, tempFolder } from '../support/in-process.ts'
import { setupIn } from '../support/simulated-bridge.ts'
import { GUEST, OWNER, QUOTA, STRANGER, wordsFor, World } from '../support/simulation.ts'

vi.mock('../../lib/wechat/link.ts', async () => ({ Link: (await import('../support/simulation.ts')).SimulatedLink }))

const BUBBLE_CHARS = 300
const SETTINGS = {
  language: 'en',
  allowFrom: [GUEST],
  bubbleChars: BUBBLE_CHARS,
  sendBudget: QUOTA,
  turnTimeoutMs: 50_000,
  progressNoticeMs: 30_000,
  queueAckText: 'Queued.',
}

const sender = fc.constantFrom(OWNER, OWNER, OWNER, OWNER, GUEST, STRANGER)
const job = fc.constantFrom('short', 'short', 'long', 'long', 'slow', 'tool', 'error', 'hang')
const command = fc.constantFrom(
  '/stop',
  '/stop all',
  '/next',
  '/new',
  '/retry',
  '/retry all',
  '/steer',
  '/queue',
  '/cancel 1',
)
const event = fc.oneof(
  { weight: 6, arbitrary: fc.record({ from: sender, job }) },
  { weight: 2, arbitrary: fc.record({ from: sender, command }) },
  { weight: 5, arbitrary: fc.record({ waitMs: fc.constantFrom(0, 1, 1600, 5000, 40_000) }) },
  { weight: 3, arbitrary: fc.record({ fuse: fc.nat(14), kept: fc.constantFrom(0, 0.3, 0.7, 1) }) },
  { weight: 2, arbitrary: fc.record({ network: fc.constantFrom('up', 'up', 'down', 'receipts-lost', 'refusing') }) },
  { weight: 1, arbitrary: fc.record({ isDiskFull: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ replay: fc.nat() }) },
  { weight: 1, arbitrary: fc.constant({ reload: true }) },
)

/** Plays the events, then mends everything and lets each person ask for what is held. */
async function play(folder: string, events: any[]) {
  const world = new World(folder)
  // A command may run into its deadline while the disk is full, and then ends in a notice.
  const error = (what, cause) =>
    world.isDead || cause.name === 'TimeoutError' || world.violations.push(`${what}: ${cause.stack}`)
  const setup = setupIn(world, folder, SETTINGS, error)
  const woken = vi.spyOn(Outbox.prototype, 'wake')
  let bridge = await startBridge(setup)
  let kept = 0
  async function restart() {
    await bridge.close()
    await settle()
    world.reboot(kept)
    bridge = await startBridge(setup)
  }
  async function wait(ms: number) {
    await pass(ms)
    if (world.isDead) await restart()
  }

  try {
    for (const [index, { from, job, command, waitMs, replay, reload, ...fault }] of events.entries()) {
      if (from) world.write(from, command ?? `${job} ${index}`)
      else if (waitMs !== undefined) await wait(waitMs)
      else if (reload) await restart()
      else if (replay !== undefined) world.inbox.slice(replay % world.inbox.length).forEach((raw) => world.hand(raw))
      else kept = Object.assign(world, fault).kept ?? 0
    }
    await wait(0)
    Object.assign(world, { network: 'up', isDiskFull: false, fuse: Infinity })
    const { length } = events
    await pass(length * MINUTE)
    for (let round = 0; round < length; round++) {
      const outbox: any = woken.mock.contexts.at(-1)
      // What /next no longer continues is resent from the panel.
      for (const { id, from } of journalLines(folder)) if (from && from !== STRANGER) outbox.resend(from, id)
      const waiting = [OWNER, GUEST].filter((user) => {
        const { held, aside } = outbox.status(user)
        return held + aside > 0
      })
      for (const user of waiting) world.write(user, '/next')
      if (waiting.length > 0) await pass(MINUTE)
      else break
    }
    expect(vi.getTimerCount(), 'timers while idle').toBe(0)
  } finally {
    await bridge.close()
    vi.clearAllTimers()
    vi.restoreAllMocks()
  }
  return world
}

function expectPromisesKept(world: World, lines: any[]) {
  expect(world.violations).toEqual([])
  expect(lines.map(({ n }) => n)).toEqual(lines.map((_, i) => i + 1))
  expect(JSON.stringify([lines, world.phone, [...world.runs]]), 'only admitted people').not.toContain(STRANGER)
  for (const { text } of world.phone) expect(text.length).toBeLessThanOrEqual(BUBBLE_CHARS)

  for (const user of [OWNER, GUEST]) {
    const written = new Set(world.inbox.filter((raw) => raw.from_user_id === user).map((raw) => raw.message_id))
    const received = lines.filter(({ state, from }) => state === 'received' && from === user)
    expect(
      received.filter(({ kind }) => kind !== 'retry').map(({ id }) => id),
      'nothing received is lost',
    ).toEqual([...written])

    const runs = [...world.runs].filter(([, run]) => run.sender === user)
    const attemptOf = (dshId: string) => lines.find((line) => line.dshId === dshId)
    const placeOf = (dshId: string) => received.findIndex(({ id }) => id === attemptOf(dshId).id)
    const begun = runs.filter(([, run]) => !run.isCarriedOn && !run.joins).map(([dshId]) => placeOf(dshId))
    const seen = runs.filter(([, run]) => !run.isCarriedOn).map(([dshId]) => placeOf(dshId))
    expect(new Set(seen).size, 'nothing twice').toBe(seen.length)
    expect(begun, 'in order').toEqual(begun.toSorted((a, b) => a - b))
    for (const [dshId, { text, isCarriedOn }] of runs) {
      if (isCarriedOn && attemptOf(dshId).attempt > 1) expect(text, 'no tool call is repeated').not.toMatch(/^tool/)
    }

    const screen = world.phone.flatMap(({ to, text }) => (to === user ? text : [])).join('\n')
    const bare = (text: string) => text.replaceAll(WORDING.en.outbox.budgetSpent, '').replace(/\s/g, '')
    const answered: string[] = []
    for (const { id, text } of received) {
      const endings = lines.filter((line) => line.id === id && /replied|failed|timeout|stopped/.test(line.state))
      expect(endings, `nothing jams: ${text}`).toHaveLength(1)
      const [{ state, reason, out }] = endings
      const run = runs.findLast(([dshId]) => attemptOf(dshId).id === id)?.[1]
      if (state === 'replied' && !text.startsWith('/')) expect(run?.text).toBe(text)
      // The turn that a message was steered into speaks for it.
      if (run?.joins || endings[0].with) continue
      if (state === 'replied' && run) answered.push(...wordsFor(run.text))
      // The command's own reply speaks for what it stopped, and what /next releases is its reply.
      else if (reason !== 'user' && text !== '/next') expect(bare(screen), 'no silence').toContain(bare(out[0].text))
    }
    const words = screen.match(/w\d+\.\d+/g) ?? []
    const wasSetAside = lines.some(
      ({ to, type, outcome }) => to === user && (type === 'set-aside' || outcome === 'aside'),
    )
    if (wasSetAside) expect(words.sort(), 'every word once').toEqual(answered.sort())
    else expect(words, 'every word once and in order').toEqual(answered)
  }
}

it('keeps its promises through any sequence of messages, commands, faults and restarts', async () => {
  fakeClock()
  const root = tempFolder()
  const noon = Date.now()
  const property = fc.property(fc.array(event, { minLength: 1, maxLength: 40, size: 'max' }), async (events) => {
    vi.setSystemTime(noon)
    const folder = mkdtempSync(join(root, 'run-'))
    expectPromisesKept(await play(folder, events), journalLines(folder))
  })
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 60),
    endOnFailure: !process.env.SEED,
  })
}, 240_000)
