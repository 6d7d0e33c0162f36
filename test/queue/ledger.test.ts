import { describe, expect, it } from 'vitest'
import { precedes } from '../../lib/journal/records.ts'
import { IllegalTransitionError } from '../../lib/queue/machine.ts'
import { History, idsOf } from './history.ts'

const FAILURE = { stage: 'turn', error: { code: 'SERVER', message: '' } }

describe('the ledger', () => {
  it('keeps each sender’s unfinished messages in order, and at-once commands out of the lane', () => {
    const history = new History()
    const { ledger } = history
    history.queue('1')
    history.receive('2', { from: 'bob' })
    history.receive('3', { kind: 'control' })
    history.receive('4')
    expect([idsOf(ledger.lane('ann')), idsOf(ledger.lane('bob'))]).toEqual([['1', '4'], ['2']])

    history.line('1', 'replied')
    expect([idsOf(ledger.lane('ann')), [...ledger.open.keys()]]).toEqual([['4'], ['2', '3', '4']])
    expect(ledger.totals.replied).toBe(1)
  })

  it('refuses a line that cannot follow, and is left as it was', () => {
    const history = new History()
    const record = history.receive('1')
    expect(() => history.line('1', 'running')).toThrow(IllegalTransitionError)
    expect(() => history.receive('1')).toThrow(IllegalTransitionError)
    expect(() => history.receive('2', { text: undefined })).toThrow(TypeError)
    expect(() => history.line('2', 'Received')).toThrow('no state')
    expect([record.state, history.ledger.open.size]).toEqual(['received', 1])
    history.line('1', 'stopped', { reason: 'user' })
    expect(() => history.line('1', 'replied')).toThrow('has ended')
  })

  it('remembers only the latest hundred finished messages whole', () => {
    const history = new History()
    for (let id = 0; id < 150; id++) history.line(history.receive(String(id)).id, 'replied')
    const { ledger } = history
    expect([ledger.recent.length, ledger.recent[0]?.id]).toEqual([100, '50'])
  })
})

describe('the unanswered requests', () => {
  const unansweredIn = ({ ledger }: History) => ledger.of('ann').unanswered

  it('are whole turns, which a later answer supersedes and a retry takes over', () => {
    const history = new History()
    const listed = () =>
      unansweredIn(history).map(({ id, sources, isSuperseded }) => [id, idsOf(sources), isSuperseded])
    history.line(history.queue('old').id, 'timeout', { stage: 'deliver' })
    history.deliver(history.queue('answered').id)
    for (const state of ['running', 'replied']) history.line('answered', state)
    history.queue('photo', { kind: 'attachment' })
    history.queue('caption')
    history.line('photo', 'failed', FAILURE)
    history.line('caption', 'failed', { ...FAILURE, with: 'photo' })
    history.line(history.queue('/model x', { kind: 'command' }).id, 'failed', FAILURE)
    expect(listed()).toEqual([
      ['old', ['old'], true],
      ['photo', ['photo', 'caption'], false],
    ])

    history.queue('retry', { kind: 'retry', retryOf: 'photo' })
    expect(listed()).toEqual([['old', ['old'], true]])
    history.line('retry', 'failed', FAILURE)
    expect(listed().at(-1)).toEqual(['retry', ['photo', 'caption'], false])
  })

  it('are meant for the conversation that the commands ahead of them lead to', () => {
    const history = new History()
    const withdraw = (id) => history.line(id, 'stopped', { reason: 'user', target: { session: 'old' } })
    for (const [id, kind] of [['before'], ['/cwd', 'command'], ['after']]) history.queue(id, { kind: kind ?? 'text' })
    withdraw('before')
    withdraw('after')
    history.line('/cwd', 'replied', { target: { session: 'new' } })
    expect(unansweredIn(history).map(({ target }) => target?.session)).toEqual(['old', 'new'])
  })
})

describe('after a gap in the journal', () => {
  it('doubts what was unfinished, and nothing that came later', () => {
    const history = new History()
    const before = history.queue('1')
    history.ledger.gap()
    expect([before.inDoubt, history.queue('2').inDoubt]).toEqual([true, false])
  })

  it('believes an ending, though the steps to it are missing', () => {
    const history = new History()
    const record = history.queue('1')
    history.deliver('1')
    history.ledger.gap()
    history.line('1', 'replied')
    expect(record).toMatchObject({ state: 'replied', inDoubt: false })
  })

  it('is sure again once a legal step says all there is to know', () => {
    const history = new History()
    const [first, second] = [history.receive('1'), history.queue('2')]
    history.ledger.gap()
    history.line('1', 'queued')
    history.deliver('2')
    expect([first.inDoubt, second.inDoubt]).toEqual([false, false])
  })

  it('stays in doubt when a turn runs whose attempt may be the missing line', () => {
    const history = new History()
    const [unattempted, attempted] = [history.queue('1'), history.queue('2', { from: 'bob' })]
    history.deliver('2')
    history.ledger.gap()
    for (const id of ['1', '2']) history.line(id, 'running')
    expect([unattempted.inDoubt, attempted.inDoubt]).toEqual([true, true])
  })
})

describe('expiry', () => {
  it('ignores the later lines of a message whose first has expired', () => {
    const history = new History()
    history.deliver('gone')
    history.line('gone', 'replied')
    expect([history.ledger.open.size, history.ledger.totals.replied]).toEqual([0, 0])
  })

  it('needs the files from the day of the oldest unfinished message', () => {
    const history = new History()
    history.queue('1')
    history.day = '2026-06-05'
    history.queue('2')
    expect(history.ledger.oldestDay()).toBe('2026-06-01')
    history.line('1', 'replied')
    expect(history.ledger.oldestDay()).toBe('2026-06-05')
    history.line('2', 'replied')
    expect(history.ledger.oldestDay()).toBeUndefined()
  })
})

describe('what precedes a command', () => {
  it('is what arrived before it, even if the clock was set back between them', () => {
    const history = new History()
    const message = history.queue('1')
    history.now -= 3_600_000
    const command = history.receive('/stop', { lagMs: 900 })
    expect([precedes(message, command), precedes(history.queue('2'), command)]).toEqual([true, false])
  })

  it('is only what was written before it, if WeChat delivered it late', () => {
    const history = new History()
    const older = history.queue('1', { lagMs: 600_000 })
    const together = history.queue('2', { lagMs: 299_100 })
    const newer = history.queue('3')
    const command = history.receive('/stop', { lagMs: 300_000 })
    expect([older, together, newer].map((record) => precedes(record, command))).toEqual([true, true, false])
  })
})
