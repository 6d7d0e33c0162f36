import { describe, expect, it } from 'vitest'
import { nextTurn } from '../../lib/queue/merge.ts'
import { History, idsOf } from './history.ts'

const PHOTO = { kind: 'attachment' }

function next({ ledger, now }: History, mergeWindowMs = 3000, followUps: 'queue' | 'merge' = 'queue') {
  const turn = nextTurn(ledger.lane('ann'), { mergeWindowMs, followUps }, now)
  return 'records' in turn ? idsOf(turn.records) : turn.waitMs
}

describe('the next turn', () => {
  it('is nothing until the head of the lane is ready, whatever waits behind it', () => {
    const history = new History()
    expect(next(history)).toBe(Infinity)
    history.receive('video', PHOTO)
    history.queue('text')
    expect(next(history)).toBe(Infinity)
  })

  it('is one text, at once', () => {
    const history = new History()
    history.queue('1')
    history.queue('2')
    expect(next(history)).toEqual(['1'])
  })

  it.each([
    ['a caption typed 8 s after its photo', 'photo 0, text 8', ['photo', 'text']],
    ['a file picked 10 s after its text', 'text 0, photo 10', ['text', 'photo']],
    ['a file sent long after a text', 'text 0, photo 40', ['text']],
    ['a photo that has a caption of its own', 'text 0, photo 6, words 8', ['text']],
    ['a photo that is far nearer to the text before it', 'text 0, photo 2, words 30', ['text', 'photo']],
  ])('takes what belongs together while both wait: %s', (_, script, ids) => {
    const history = new History()
    const start = history.now
    for (const [id, second] of script.split(', ').map((step) => step.split(' '))) {
      history.now = start + Number(second) * 1000
      history.queue(id, id === 'photo' ? PHOTO : {})
    }
    history.now += 5000
    expect(next(history)).toEqual(ids)
  })

  it('with followUps: merge, waits for more text, and takes all up to a command', () => {
    const history = new History()
    history.queue('1')
    history.now += 1000
    history.queue('2')
    expect(next(history, 3000, 'merge')).toBe(3000)
    history.queue('/new', { kind: 'command' })
    history.queue('3')
    expect(next(history, 3000, 'merge')).toEqual(['1', '2'])
  })

  it('waits out the window for a bare attachment’s caption, and then goes without', () => {
    const history = new History()
    history.queue('photo', PHOTO)
    history.now += 1000
    expect(next(history)).toBe(2000)
    history.now += 2000
    expect(next(history)).toEqual(['photo'])
  })

  it('joins attachments and the first text after them, waiting for each download', () => {
    const history = new History()
    history.queue('a', PHOTO)
    history.now += 2500
    history.receive('b', PHOTO)
    history.now += 2500
    history.queue('caption')
    history.queue('another')
    expect(next(history)).toBe(Infinity)
    history.line('b', 'queued')
    expect(next(history)).toEqual(['a', 'b', 'caption'])
  })

  it('goes by when messages were written, not by when a backlog brought them', () => {
    const history = new History()
    history.queue('photo', { ...PHOTO, lagMs: 120_000 })
    history.queue('unrelated', { lagMs: 5000 })
    expect(next(history)).toEqual(['photo'])
  })

  it.each(['command', 'slash'])('never takes a %s for a caption', (kind) => {
    const history = new History()
    history.queue('photo', PHOTO)
    history.queue('/new', { kind })
    expect(next(history)).toEqual(['photo'])
  })

  it('merges nothing and waits for nothing with a window of 0', () => {
    const history = new History()
    history.queue('photo', PHOTO)
    expect(next(history, 0)).toEqual(['photo'])
    history.queue('text')
    expect(next(history, 0)).toEqual(['photo'])
  })

  it('does not wait when the clock was set back', () => {
    const history = new History()
    history.queue('photo', PHOTO)
    history.now -= 3_600_000
    expect(next(history)).toEqual(['photo'])
  })

  it('is, after a crash, exactly the messages that were handed over together', () => {
    const history = new History()
    for (const id of ['a', 'b']) history.queue(id, PHOTO)
    history.deliver('a')
    history.deliver('b', { with: 'a' })
    history.queue('late caption')
    expect([next(history), next(history, 0)]).toEqual([
      ['a', 'b'],
      ['a', 'b'],
    ])
  })
})
