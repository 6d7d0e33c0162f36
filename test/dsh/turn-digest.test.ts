import { describe, expect, it } from 'vitest'
import { TurnDigest } from '../../lib/dsh/turn-digest.ts'
import { digestOf, originOf, turnsNewestFirst } from '../../lib/dsh/turn-log.ts'

const event = (type, data = {}) => ({ type, time: 0, data })
const step = event('step/start')
const says = (text, ...more) => event('assistant/message', { message: { content: [{ type: 'text', text }, ...more] } })
const narrates = (text) => says(text, { type: 'tool-call' })
const runs = (command) => event('tool/call', { callId: command, name: 'bash', arguments: JSON.stringify({ command }) })
const result = (code?) => event('tool/result', { error: code && { code } })
const ends = (kind, more = {}) => event('turn/end', { reason: { kind, ...more } })
const asked = (callId) => event('approval/asked', { id: `for ${callId}`, callId })
const decided = (callId, outcome) => event('approval/decided', { id: `for ${callId}`, outcome })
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
    [[runs('a'), asked('a'), decided('a', 'cancelled'), result('ANY'), disposed], []],
    [[runs('a'), asked('a'), decided('a', 'rejected'), ends('interrupted')], []],
    [[runs('a'), asked('a'), decided('a', 'allowed-once'), ends('interrupted')], ['bash: a']],
    [[runs('a'), asked('a call inside a'), ends('interrupted')], ['bash: a']],
    [
      [runs('a'), runs('b'), asked('b'), ends('interrupted')],
      ['bash: a', 'bash: b'],
    ],
  ])('names the calls whose outcome is unknown (%#)', (events, unknownCalls) => {
    expect(digest(step, ...events).result).toEqual({ kind: 'interrupted', unknownCalls })
  })

  it('tells apart a call that was still waiting for approval', () => {
    const events = [runs('a'), result(), runs('b'), asked('b'), result('TOOL_OUTCOME_UNKNOWN'), ends('interrupted')]
    expect(digest(step, ...events).result).toEqual({
      kind: 'interrupted',
      unknownCalls: ['bash: b'],
      awaitedApproval: true,
    })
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
  const turns = [...turnsNewestFirst(log)]
  expect(turns.map(({ number, messages }) => [number, messages.map(({ id }) => id)])).toEqual([
    [2, ['b']],
    [1, ['a']],
  ])
  expect(turns.map((turn) => digestOf(turn).result)).toMatchObject([undefined, { text: 'A' }])
})

it.each([
  ['wechat', [{ kind: 'goal' }, { kind: 'user', id: 'wechat-queue-1-1' }]],
  ['desktop', [{ kind: 'plugin', plugin: 'tool-jobs' }, { kind: 'user' }]],
  ['job', [{ kind: 'plugin', plugin: 'tool-jobs' }]],
  ['job', [{ kind: 'tool-jobs' }]],
  ['reminder', [{ kind: 'plugin', plugin: 'schedule' }]],
  ['reminder', [{ kind: 'schedule' }]],
  ['agent', [{ kind: 'webhook' }]],
])('takes a turn for one of origin %s, on older and newer hosts: %j', (origin, sources) => {
  expect(originOf(sources.map(({ id = 'theirs', ...source }: any): any => ({ id, source })))).toBe(origin)
})

it('names what an interrupted call acts on, whatever the model wrote', () => {
  const calls = ['{"file_path":"a.txt"}', '{"query":"q"}', '{"comm', 'null'].map((text) =>
    event('tool/call', { name: 't', arguments: text }),
  )
  expect(digest(...calls, disposed).result).toMatchObject({
    unknownCalls: ['t: a.txt', 't: {"query":"q"}', 't: {"comm', 't: null'],
  })
})

describe('text beside a tool call', () => {
  const answerOf = (...events) => (digest(...events, ends('completed')).result as any).text
  const report = '三季度结果：\n- 收入 120 万\n- 利润 18 万'

  it.each([
    ['a report', report, '见上。', `${report}\n\n见上。`],
    ['one long paragraph', '收入增长。'.repeat(30), '完成。', `${'收入增长。'.repeat(30)}\n\n完成。`],
    ['a short result that the end refers back to', '答案是 42', 'See above.', '答案是 42\n\nSee above.'],
    ['a report that the end repeats', report, `${report}\n以上。`, `${report}\n以上。`],
    ['narration', '我先看一下文件。', '改好了。', '改好了。'],
    ['two short lines of narration', 'OK.\nLet me look.', 'Done.', 'Done.'],
  ])('is in the answer once if it is substantial: %s', (_, beside, last, answer) => {
    expect(answerOf(narrates(beside), runs('a'), result(), step, says(last))).toBe(answer)
  })
})

it('reports a sign-out of DSH’s account as an error, not as a stop at the desktop', () => {
  const signedOut = ends('aborted', { reason: { kind: 'hook', reason: 'deepseek-account/signed-out' } })
  expect(digest(signedOut).result).toMatchObject({ kind: 'error', error: { code: 'ACCOUNT_SIGN_IN_REQUIRED' } })
})
