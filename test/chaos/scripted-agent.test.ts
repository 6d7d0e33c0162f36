// The audit counts a label that shows twice, so the model must write it twice only if the bridge asks twice.
import { describe, expect, it } from 'vitest'
import { factsIn, scriptedAgent } from '../../tools/chaos/agent.ts'
import { taskAt } from '../../tools/chaos/tasks.ts'
import type { ModelRequest, WireMessage } from '../support/model.ts'

const [TASK, NEXT_TASK, NOTE] = ['task00000', 'task00001', 'note00000']
const JOB_ENDED = 'background job bash-1 (bash: echo job00000) finished'
const CARRY_ON = '[Your work on my last request was cut off when DSH restarted.]'
const sessionId = 'session'

function conversation() {
  const journal: object[] = []
  const messages: WireMessage[] = []
  let process = 1
  const { reply } = scriptedAgent([taskAt(0, 'text'), taskAt(1, 'text')], {
    ...factsIn(() => journal),
    effectsPath: 'effects.txt',
    process: () => process,
    onWorking() {},
    noticed: async () => {},
  })
  /** Gives the answer, which stays out of the conversation. */
  function askInVain(...added: string[]) {
    messages.push(...added.map((content) => ({ role: 'user' as const, content })))
    const prompts = messages.filter(({ role }) => role === 'user').map(({ content }) => content)
    return reply({ prompt: prompts.at(-1), prompts, messages, sessionId, step: 0 } as ModelRequest).text!
  }
  function ask(...added: string[]) {
    const content = askInVain(...added)
    messages.push({ role: 'assistant', content })
    return content
  }
  function restart(text: string) {
    process++
    journal.push({ id: text, state: 'received', text }, { id: text, session: sessionId, carryOn: true })
  }
  return { journal, ask, askInVain, restart }
}

describe('the model of a chaos run', () => {
  it('mentions a job once that ends twice in one turn', () => {
    const { ask } = conversation()
    expect(ask(JOB_ENDED, TASK)).toBe('(task00000 part 0) Finished.\n\n(job00000 part 0) Noted.')
    expect(ask(JOB_ENDED)).not.toContain('job00000')
  })

  it('gives the whole answer again after a kill', () => {
    const { ask, restart } = conversation()
    const answer = ask(TASK, NOTE)
    restart(TASK)
    expect(ask(CARRY_ON)).toBe(answer)
  })

  it('carries on with a note that had a turn of its own, and not with the task before it', () => {
    const { ask, askInVain, restart } = conversation()
    ask(TASK)
    askInVain(NOTE)
    restart(NOTE)
    expect(ask(CARRY_ON)).toBe('(note00000 part 0) Noted.')
  })

  it('leaves a stopped note alone, unless the bridge puts it in again', () => {
    const { ask, askInVain, journal } = conversation()
    askInVain(NOTE)
    journal.push({ id: '1', state: 'received', text: NOTE }, { id: '1', state: 'stopped' })
    expect(ask(TASK)).toBe('(task00000 part 0) Finished.')
    expect(ask(NOTE, NEXT_TASK)).toContain('(note00000 part 0)')
  })

  it('answers a task again that the bridge carries on with after its answer', () => {
    const { ask, journal, restart } = conversation()
    const text = ask(TASK)
    journal.push({ id: TASK, state: 'replied', out: [{ text }] })
    restart(TASK)
    expect(ask(CARRY_ON)).toBe(text)
  })
})
