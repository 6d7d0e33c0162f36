import { describe, expect, it } from 'vitest'
import { subjectOf, TurnDigest, turnOf } from '../../lib/dsh/turn-digest.ts'

const event = (type, data = {}) => ({ type, time: 0, data })
const step = event('step/start')
const says = (text, ...more) => event('assistant/message', { message: { content: [{ type: 'text', text }, ...more] } })
const narrates = (text) => says(text, { type: 'tool-call' })
const runs = (command) => event('tool/call', { callId: command, name: 'bash', arguments: JSON.stringify({ command }) })
const result = (code?) => event('tool/result', { error: code && { code } })
const ends = (kind, more = {}) => event('turn/end', { reason: { kind, ...more } })
const disposed = ends('aborted', { reason: { kind: 'disposed' } })

function digest(...events) {
  const turn = new TurnDigest()
  for (const each of events) turn.add(each)
  return turn
}

describe('the answer', () => {
  it.each([
    ['leaves out narration and reasoning', [narrates('Looking'), says('42', { type: 'reasoning', text: 'hm' })], '42'],
    ['joins the steps that called no tool', [says('Started'), narrates('Reading'), says('Done')], 'Started\n\nDone'],
    ['falls back on the last narration', [narrates('One'), narrates('Two'), says(' \n')], 'Two'],
    ['may be empty', [], ''],
  ])('%s', (_, events, text) => {
    expect(digest(...events, ends('completed')).result).toEqual({
      kind: 'answer',
      text,
      truncated: false,
      presented: [],
    })
  })

  it('carries the token limit and the presented files', () => {
    const presents = event('deliverables/presented', { files: [{ path: 'a.pdf' }] })
    expect(digest(presents, says('Half'), ends('max-tokens')).result).toMatchObject({
      truncated: true,
      presented: ['a.pdf'],
    })
  })
})

describe('a turn without an answer', () => {
  it('gives the error, or the kind of an ending that is not known', () => {
    const error = { code: 'AUTH', message: 'no' }
    expect(digest(says('Half'), ends('error', { error })).result).toEqual({ kind: 'error', error })
    expect(digest(ends('blocked')).result).toMatchObject({ error: { code: 'BLOCKED' } })
    expect(digest(ends('aborted', { reason: { kind: 'user' } })).result).toEqual({ kind: 'cancelled' })
  })

  it.each([
    [[runs('a'), result(), ends('interrupted')], []],
    [[runs('a'), result(), step, disposed], []],
    [[runs('a'), result(), step, runs('b'), result('TOOL_OUTCOME_UNKNOWN'), ends('interrupted')], ['bash: b']],
    [[runs('a'), result('ANY'), disposed], ['bash: a']],
  ])('names the calls whose outcome is unknown (%#)', (events, unknownCalls) => {
    expect(digest(step, ...events).result).toEqual({ kind: 'interrupted', unknownCalls })
  })
})

it('follows the step that a turn is at', () => {
  const chunk = (type) => event('assistant/chunk', { chunk: { type } })
  expect(digest(step, chunk('reasoning-delta')).step).toEqual({ kind: 'thinking' })
  expect(digest(step, chunk('text-delta')).step).toEqual({ kind: 'writing' })
  expect(digest(step, runs('a')).step).toEqual({ kind: 'tool', name: 'bash' })
  expect(digest(runs('a'), result(), step).step).toEqual({ kind: 'thinking' })
})

it('finds a turn by the id of a message that the model saw', () => {
  const asks = (turn, id) => [event('turn/start', { turn }), event('user/message', { id })]
  const log = [
    ...asks(1, 'a'),
    says('A'),
    ends('completed'),
    ...asks(2, 'b'),
    event('agent/inbox/spliced', { id: 'c' }),
  ]
  expect(turnOf(log, 'a')).toMatchObject({ number: 1, result: { text: 'A' } })
  expect(turnOf(log, 'b')).toEqual({ number: 2, step: { kind: 'thinking' } })
  expect(turnOf(log, 'c')).toBeUndefined()
})

it('gives what a call acts on, whatever the model wrote', () => {
  const given = ['{"file_path":"a.txt"}', { query: 'q' }, '{"comm', 'null']
  expect(given.map(subjectOf)).toEqual(['a.txt', '{"query":"q"}', '{"comm', 'null'])
})
