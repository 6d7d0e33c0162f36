import fc from 'fast-check'
import { describe, expect, it, onTestFinished } from 'vitest'
import { isTerminal } from '../../lib/queue/machine.ts'
import { idsOf } from './history.ts'
import { ANSWER, SENDER, Workbench } from './workbench.ts'

async function startBench() {
  const bench = new Workbench()
  onTestFinished(() => bench.close())
  await bench.start()
  return bench
}

describe('the queue', () => {
  it('knows a repeat by its id or its fingerprint, after a restart too, and keeps senders apart', async () => {
    const bench = await startBench()
    bench.receive('1', 'text', { fingerprint: 'f' })
    await bench.unload()
    await bench.start()
    expect([bench.receive('1'), bench.receive('2', 'text', { fingerprint: 'f' })]).toEqual([undefined, undefined])
    expect(bench.receive('1', 'command', { from: 'bob' })?.id).toBe('1-bob')
    expect(bench.receive('1', 'command', { from: 'bob' })).toBeUndefined()
  })

  it('stops a whole merged turn while its conversation is still being opened', async () => {
    const bench = await startBench()
    const opened = Promise.withResolvers()
    bench.opening = opened.promise
    bench.receive('photo', 'attachment')
    bench.receive('caption')
    bench.receive('next')
    await bench.settle()
    bench.queue.stop(SENDER, { reason: 'user' })
    opened.resolve(undefined)
    await bench.settle()
    expect([idsOf(bench.queue.ledger.lastUnanswered(SENDER)), bench.asked]).toEqual([['photo', 'caption'], ['next']])
  })

  it('cancels a turn that outlived a reload and is stopped before recovery has found it', async () => {
    const bench = await startBench()
    bench.receive('1')
    bench.receive('2')
    await bench.settle()
    await bench.unload()
    const opened = Promise.withResolvers()
    bench.opening = opened.promise
    await bench.start()
    await bench.settle()
    bench.queue.stop(SENDER, { reason: 'user' })
    opened.resolve(undefined)
    await bench.settle()
    expect([bench.asked, bench.errors]).toEqual([['1', '2'], []])
  })
})

describe('any sequence of messages, stops, errors, crashes and reloads', { timeout: 120_000 }, () => {
  const actions = fc.constantFrom(
    ...(['text', 'text', 'attachment', 'command', 'replay', 'stop', 'stop all', 'answer', 'answer', 'error'] as const),
    ...(['crash', 'crash in a tool', 'reload'] as const),
  )
  /** How far the queue gets before the next action: nowhere, a few steps, or as far as it can. */
  const pauses = fc.constantFrom(0, 1, 2, Infinity, Infinity)

  async function play(bench: Workbench, script: [string, number][]) {
    const sent: [string, any][] = []
    const replay = () => sent.forEach(([id, kind]) => bench.receive(id, kind))
    for (const [action, pause] of script) {
      if (action === 'answer') bench.endTurn(ANSWER)
      else if (action === 'error') bench.endTurn({ kind: 'error', error: { code: 'SERVER', message: '' } })
      else if (action.startsWith('stop')) bench.queue.stop(SENDER, { reason: 'user', all: action === 'stop all' })
      else if (action === 'replay') replay()
      else if (action === 'reload' || action.startsWith('crash')) {
        await (action === 'reload' ? bench.unload() : bench.crash(action === 'crash' ? [] : ['bash: make']))
        await bench.start()
        // The cursor never moves past what is not on disk.
        replay()
      } else {
        sent.push([String(1000 + sent.length), action])
        bench.receive(...sent.at(-1)!)
      }
      if (pause === Infinity) await bench.settle()
      else for (let step = 0; step < pause; step++) await new Promise(setImmediate)
    }
    bench.receive('9999')
    for (let turn = 0; turn <= 2 * sent.length + 2 && bench.queue.ledger.open.size > 0; turn++) {
      bench.endTurn(ANSWER)
      await bench.settle()
    }
    return [...sent.map(([id]) => id), '9999']
  }

  it('ends each message once, with a word to its sender, and runs none twice, out of order or beside another', () =>
    fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(actions, pauses), { maxLength: 25, size: 'max' }), async (script) => {
        const bench = new Workbench()
        try {
          await bench.start()
          const ids = await play(bench, script)
          const lines = await bench.lines()
          const ends = lines.filter(({ state }) => isTerminal(state))
          const merged = new Set(lines.flatMap((line) => (line.with ? line.id : [])))
          expect(bench.errors).toEqual([])
          expect(idsOf(ends).sort()).toEqual(ids)
          expect(bench.asked).toEqual([...new Set(bench.asked)].sort())
          expect(ends.filter(({ id, state, told }) => !told && state !== 'stopped' && !merged.has(id))).toEqual([])
        } finally {
          await bench.close()
        }
      }),
      { seed: 2026, numRuns: 40 },
    ))
})
