import { describe, expect, it } from 'vitest'
import { nextTurn } from '../../lib/queue/merge.ts'
import { History, idsOf } from './history.ts'

const PHOTO = { kind: 'attachment' }

function next({ ledger, now }: History, windowMs = 3000) {
  const turn = nextTurn(ledger.lane('ann'), windowMs, now)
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
    history.queue('2', PHOTO)
    expect(next(history)).toEqual(['1'])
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
    history.queue('photo', { ...PHOTO, lagMs: 60_000 })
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
