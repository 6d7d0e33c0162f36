import { expect, it } from 'vitest'
import { said, UNRATIONED } from '../support/chat.ts'
import { call, startRig } from '../support/e2e.ts'
import { atEvent, crashAt, TRIPWIRE, type Wire } from '../support/tripwire.ts'
import { hears, idle, reload, reply, told } from '../support/two-screens.ts'

const FIRST_ROUND = atEvent('assistant/message', '第 1 轮')
const COMPLETION = atEvent('goal/change', '"complete"')
const RESUME = /整理照片.*\/goal resume/s

/** Each moment, and what the phone is then told. */
const STEPS: [string, Wire, RegExp][] = [
  ['as it is set', { at: atEvent('goal/change') }, RESUME],
  ['as a round ends', { after: FIRST_ROUND, at: atEvent('turn/end') }, RESUME],
  ['as the next begins', { after: FIRST_ROUND, at: atEvent('turn/start') }, RESUME],
  ['in a tool call', { at: atEvent('tool/call', 'get_goal') }, RESUME],
  ['before its closing words', { at: '^request completions .*<goal_complete>' }, /^⚠️.*已.*目标.*汇报/s],
  ['as its last round ends', { after: COMPLETION, at: atEvent('turn/end') }, /^目标达成$/],
]

/** A first round of words alone, and a second that completes the goal. */
function goalStep({ prompt, prompts, step, toolResults }) {
  if (prompt.includes('<goal_complete>')) return '目标达成'
  if (prompts.length === 1) return '第 1 轮'
  if (step === 0) return call('get_goal')
  const { id, revision } = JSON.parse(toolResults[0]).goal
  return call('update_goal', { goal_id: id, revision, action: 'complete' })
}

it.concurrent('a goal ends in one answer after a reload within each step, and across the end of each', async () => {
  const rig = await startRig(UNRATIONED)
  const unloads = () => rig.log().split('bridge stopped').length - 1
  let reloading = Promise.resolve()
  let isWithin = true
  rig.model.on(/<goal_(round|complete)>/, async (request) => {
    await reloading
    const before = unloads()
    reloading = reload(rig)
    await (isWithin ? reloading : rig.until(() => unloads() > before))
    return goalStep(request)
  })
  for (const goals of [1, 2]) {
    await reply(rig, '/new', '新对话')
    rig.phone.say('/goal 整理照片')
    await hears(rig, '目标达成', goals)
    await reloading
    await idle(rig)
    isWithin = false
  }
  expect(told(rig, /目标达成|^第 \d 轮|⚠️/)).toEqual(['目标达成', '目标达成'])
  expect(rig.model.requests).toHaveLength(8)
})

it.concurrent.each(['SIGKILL', 'SIGTERM'] as const)(
  'a goal ends in one answer or one notice after a %s',
  async (signal) => {
    const rig = await startRig({ ...UNRATIONED, boot: false, plugins: [TRIPWIRE] })
    rig.model.on(/<goal_(round|complete)>/, goalStep)

    for (const [step, wire, ending] of STEPS) {
      let before = 0
      await crashAt(rig, { ...wire, flush: true, ...(signal === 'SIGTERM' && { signal }) }, async () => {
        await reply(rig, '/new', '新对话')
        before = said(rig).length
        rig.phone.say('/goal 整理照片')
      })
      await rig.start()
      // A round that had ended before the crash may still be passed on.
      const endings = () =>
        said(rig)
          .slice(before)
          .filter((text) => !/连接：|^🎯|^第 1 轮$/.test(text))
      await rig.until(() => endings().length > 0, { what: `the end of a goal that was cut off ${step}` })
      await idle(rig)
      expect(endings(), step).toEqual([expect.stringMatching(ending)])
      await rig.stop()
    }
  },
)
