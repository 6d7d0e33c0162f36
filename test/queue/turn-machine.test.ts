import { describe, expect, it, vi } from 'vitest'
import { createActor } from 'xstate'
import { turnMachine } from '../../lib/queue/turn-machine.ts'
import { AwakeClock } from '../../lib/store/clock.ts'
import { fakeClock, HOUR, MINUTE } from '../support/in-process.ts'

const LIMITS = {
  deliverTimeoutMs: 10 * MINUTE,
  turnTimeoutMs: 20 * MINUTE,
  turnMaxMs: 4 * HOUR,
  progressNoticeMs: 5 * MINUTE,
  busyNoticeMs: MINUTE,
}
const ANSWER = { kind: 'answer', text: 'done' }
const STOP = { type: 'stop', conclusion: { outcome: { state: 'stopped', reason: 'user' } } }
const never = () => new Promise(() => {})

/** Runs the machine on a fake clock. `seen` has what it did to the world, each with its minute. */
async function startTurn(overrides = {}, limits = {}) {
  fakeClock()
  const seen: string[] = []
  const note = (what: string) => void seen.push(`${Math.round(performance.now() / MINUTE)} ${what}`)
  const effects: any = {
    open: async () => ({ kind: 'start', start() {} }),
    handOver: () => note('hand over'),
    follow: () => () => {},
    attend: () => () => {},
    claim() {},
    join: () => note('join'),
    isWaitingAtDesktop: () => false,
    tellProgress: () => note('progress'),
    tellDesktopBusy: () => note('busy'),
    conclude: async () => ({ outcome: { state: 'replied' } }),
    finish: ({ outcome }) => note(Object.values(outcome).join(' ')),
    fail: (error) => note(`failed: ${error.message}`),
    cancel: async (isStalled) => (note(isStalled ? 'cancel stalled' : 'cancel'), true),
    abandon: async () => note('abandon'),
    release: () => note('release'),
    ...overrides,
  }
  const input = { effects, limits: { ...LIMITS, progressNoticeMs: 0, busyNoticeMs: 0, ...limits } }
  const actor = createActor(turnMachine, { input, clock: new AwakeClock() }).start()
  /** Each step is an event, its type, or minutes to let pass. */
  async function play(...steps: (number | string | object)[]) {
    for (const step of [0, ...steps, 0]) {
      if (typeof step === 'number') await vi.advanceTimersByTimeAsync(step * MINUTE)
      else if (actor.getSnapshot().status === 'active')
        actor.send((typeof step === 'string' ? { type: step } : step) as any)
    }
    return seen.filter((what) => what !== '0 hand over')
  }
  const expectDone = () => expect([actor.getSnapshot().status, vi.getTimerCount()]).toEqual(['done', 0])
  return { play, expectDone }
}

describe('a turn', () => {
  it('ends with its answer, and leaves no timer', async () => {
    const turn = await startTurn({}, LIMITS)
    expect(await turn.play('claim', 3, { type: 'end', result: ANSWER })).toEqual(['3 replied'])
    turn.expectDone()
  })

  it('times out if its conversation does not open', async () => {
    const turn = await startTurn({ open: never })
    expect(await turn.play(60)).toEqual(['10 timeout deliver', '10 cancel stalled'])
    turn.expectDone()
  })

  it('waits to be taken while the session shows life, and says once that it is busy', async () => {
    const turn = await startTurn({}, { busyNoticeMs: MINUTE })
    expect(await turn.play(9, 'life', 9, 'life', 60)).toEqual(['1 busy', '28 timeout deliver', '28 cancel stalled'])
  })

  it('waits behind a prompt at the desktop, up to the limit of a whole turn', async () => {
    const turn = await startTurn({ isWaitingAtDesktop: () => true })
    expect(await turn.play(300)).toEqual(['240 timeout deliver', '240 cancel'])
  })

  it('times out after silence, counted from the last sign of life', async () => {
    const turn = await startTurn()
    expect(await turn.play('claim', 19, 'life', 60)).toEqual(['39 timeout turn', '39 cancel'])
    turn.expectDone()
  })

  it('does not count the wait for a person as silence, nor report progress during it', async () => {
    const turn = await startTurn({}, { progressNoticeMs: 25 * MINUTE })
    const seen = await turn.play('claim', 1, 'prompt', 99, 'answered', 60)
    expect(seen).toEqual(['120 timeout turn', '120 cancel'])
  })

  it('reports progress at doubling intervals, and ends at its limit however lively', async () => {
    const turn = await startTurn({}, { progressNoticeMs: 5 * MINUTE })
    const seen = await turn.play('claim', ...Array(30).fill([10, 'life']).flat())
    const progress = [5, 15, 35, 75, 155].map((minute) => `${minute} progress`)
    expect(seen).toEqual([...progress, '240 timeout turn-max', '240 cancel'])
  })

  it('has no deadline where the limits are infinite, as for a desktop turn', async () => {
    const turn = await startTurn({}, { deliverTimeoutMs: Infinity, turnTimeoutMs: Infinity, turnMaxMs: Infinity })
    expect(await turn.play('claim', 1440, { type: 'end', result: ANSWER })).toEqual(['1440 replied'])
  })

  it('takes a steered message only while it runs', async () => {
    const turn = await startTurn()
    expect(await turn.play('join', 1, 'claim', 'join', 1, STOP, 'join')).toEqual([
      '1 join',
      '2 stopped user',
      '2 cancel',
    ])
  })

  it('opens again after its agent was disposed, unless the bridge lets go first', async () => {
    const turn = await startTurn()
    const interrupted = { type: 'end', result: { kind: 'interrupted' } }
    const seen = await turn.play('claim', 1, interrupted, 1, 'claim', interrupted, 'release', 60)
    expect(seen).toEqual(['1 hand over', '2 release'])
    turn.expectDone()
  })

  it.each(['open', 'conclude'])('fails if %s throws', async (effect) => {
    const turn = await startTurn({ [effect]: () => Promise.reject(new Error('no')) })
    expect(await turn.play('claim', { type: 'end', result: ANSWER })).toEqual(['0 failed: no'])
    turn.expectDone()
  })
})

describe('a stopped turn', () => {
  it.each([
    ['opening', { open: never }, []],
    ['delivering', {}, []],
    ['running', {}, ['claim']],
    ['waiting for a person', {}, ['claim', 'prompt']],
    ['concluding', { conclude: never }, ['claim', { type: 'end', result: ANSWER }]],
  ])('ends once and is then cancelled, while %s', async (_, effects, steps) => {
    const turn = await startTurn(effects)
    const seen = await turn.play(...steps, STOP, STOP, { type: 'end', result: ANSWER }, 300)
    expect(seen).toEqual(['0 stopped user', '0 cancel'])
    turn.expectDone()
  })

  it.each([
    ['ignores the cancel', never],
    ['is found stuck', async () => false],
  ])('gives up a conversation that %s', async (_, cancel) => {
    const turn = await startTurn({ cancel })
    expect(await turn.play('claim', STOP, 1)).toEqual(['0 stopped user', '0 abandon'])
    turn.expectDone()
  })
})
