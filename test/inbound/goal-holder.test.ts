import { expect, it } from 'vitest'
import { goalHolder } from '../../lib/inbound/goal-holder.ts'

it.each([
  [{ here: 'none', old: 'stopped' }, false, 'old'],
  [{ here: 'stopped', old: 'running' }, false, undefined],
  [{ here: 'stopped', old: 'running' }, true, 'old'],
  [{ here: 'running', old: 'running' }, true, undefined],
  [{ here: 'none', gone: 'lost', done: 'none', old: 'stopped' }, false, 'old'],
  [{ here: 'none', done: 'none' }, true, undefined],
])('among the goals %j, a command (pause: %s) goes to %s', async (goals, isPause, expected) => {
  const reach = async (_, { session: id }) => {
    if (goals[id] === 'lost') throw new Error('deleted')
    return {
      id,
      goal: goals[id] === 'none' ? undefined : '写周报',
      backgroundWork: () => (goals[id] === 'running' ? [{ kind: 'goal' }] : []),
    }
  }
  const parts: any = {
    conversations: { currentId: () => 'here', reach },
    background: { goalSessions: () => Object.keys(goals).slice(1) },
  }
  expect(await goalHolder(parts, 'lin', isPause)).toBe(expected)
})
