import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, it } from 'vitest'
import { retry } from '../support/chat.ts'
import {
  CARRY_ON,
  effectsOf,
  endOf,
  OBSTACLES,
  settle,
  startCrashRig,
  startWhileOpening,
} from '../support/crash-rig.ts'
import { bash, hang, hangMidStream, httpError } from '../support/e2e.ts'
import { atEvent, beforeState, crashAt } from '../support/tripwire.ts'

const SLOW_EFFECT = 'echo once >> effects.txt; sleep 5'
const carryOn = expect.stringMatching(CARRY_ON)

describe.concurrent('kill -9 during a turn', () => {
  it('asks the agent to carry on when every tool call has a known outcome', async () => {
    const rig = await startCrashRig({ boot: true })
    rig.model.on('tidy up', bash('echo once >> effects.txt'), hangMidStream())
    rig.model.on(CARRY_ON, 'Tidied.')
    rig.phone.say('tidy up')
    rig.phone.say('second')
    await rig.model.waitFor(({ step, streamingAt }) => step === 1 && streamingAt)
    await rig.kill()
    // A second crash, after recovery has journaled its new attempt and before the model sees it.
    await crashAt(rig, { at: '^written .*"attempt":2' })
    await rig.start()

    expect(await settle(rig)).toEqual(['Tidied.', 'echo: second'])
    expect(rig.model.requests.at(-1)?.prompts).toEqual(['tidy up', carryOn, 'second'])
    expect(rig.model.prompts[1]).not.toContain('tidy up')
    expect(effectsOf(rig)).toEqual(['once'])
  })

  it('carries on twice at most, then says so, and /retry carries on again', async () => {
    const rig = await startCrashRig()
    const id = rig.phone.say('heavy')
    for (let attempt = 1; attempt <= 3; attempt++) await crashAt(rig, { at: '^response completions .*"tools"' })
    await rig.start()

    expect(await settle(rig)).toEqual([expect.stringMatching(/“heavy”.*interrupted.*\/retry/)])
    expect(endOf(rig, id)).toMatchObject({ state: 'failed', stage: 'recover' })
    expect(rig.model.prompts).toEqual(['heavy', carryOn, carryOn])

    rig.model.on(CARRY_ON, 'At last.')
    expect(await retry(rig)).toEqual(['🔁 Retrying “heavy”.', 'At last.'])
    expect(rig.model.prompts.at(-1)).not.toContain('heavy')
    expect(rig.journal().findLast(({ kind }) => kind === 'retry').retryOf).toBe(id)
  })

  it.each(['kill', 'stop'] as const)('never reruns a tool whose outcome is unknown, and names it (%s)', async (end) => {
    const rig = await startCrashRig({ boot: true, config: { language: undefined } })
    rig.model.on('部署', bash(SLOW_EFFECT))
    const id = rig.phone.say('部署')
    rig.phone.say('几点了')
    await rig.until(() => effectsOf(rig).length)
    await rig[end]()
    await rig.start()

    const [notice, ...rest] = await settle(rig)
    expect(notice).toMatch(/部署.*中断.*echo once >> effects\.txt.*\/retry/s)
    expect(rest).toEqual(['echo: 几点了'])
    expect(endOf(rig, id)).toMatchObject({ state: 'failed', stage: 'recover' })

    // Another request has come between, so the agent must be told which one to carry on with.
    rig.model.on(CARRY_ON, '已部署')
    expect(await rig.ask('/retry')).toMatch(/^要重试哪一条？\n1\. 「部署」/)
    expect(await retry(rig, '/retry 1')).toEqual(['🔁 重试「部署」。', '已部署'])
    expect(rig.model.prompts).toEqual(['部署', '几点了', expect.stringMatching(/部署.*carry on/s)])
    expect(effectsOf(rig)).toEqual(['once'])
  })

  it('gives the usual notice for a turn that had failed or was blocked', async () => {
    const rig = await startCrashRig({ plugins: [OBSTACLES] })
    rig.model.on('costly', httpError(402))
    const ids = [rig.phone.say('costly'), rig.phone.say('forbidden')]
    rig.model.on('forbidden', bash('echo once >> effects.txt; echo BLOCK THE NEXT STEP'))
    await crashAt(rig, { at: beforeState('failed'), flush: true })
    await crashAt(rig, { at: atEvent('turn/end', 'blocked'), flush: true })
    await rig.start()

    expect(await settle(rig)).toEqual([
      expect.stringMatching(/“costly”.*balance/),
      expect.stringMatching(/“forbidden”.*blocked/),
    ])
    expect(ids.map((id) => endOf(rig, id).stage)).toEqual(['turn', 'turn'])
    expect([rig.model.prompts, effectsOf(rig)]).toEqual([['costly', 'forbidden'], ['once']])
  })

  it('does not repeat a command of DSH’s that was in flight', async () => {
    const rig = await startCrashRig()
    rig.phone.say('hello')
    const id = rig.phone.say('/compact')
    await crashAt(rig, { at: atEvent('command/run'), flush: true })
    await rig.start()

    expect(await settle(rig)).toEqual(['echo: hello', expect.stringMatching(/“\/compact”.*may or may not.*\/retry/)])
    expect(endOf(rig, id)).toMatchObject({ state: 'failed', stage: 'recover' })
    const events = await rig.dsh.gui.history(rig.model.requests[0]!.sessionId)
    expect(events.filter(({ type }) => type === 'command/run')).toHaveLength(1)
  })
})

describe.concurrent('kill -9 during a turn that the agent began', () => {
  const JOB_NOTICE = /^background job/

  /** The job ends once the turn that began it is over. */
  async function runJob(env = {}) {
    const rig = await startCrashRig({ plugins: [OBSTACLES] })
    rig.model.on('build', bash('until [ -e done ]; do sleep 0.05; done', { run_in_background: true }), 'Started.')
    rig.model.on(JOB_NOTICE, hang())
    rig.model.on(CARRY_ON, 'Built.')
    await rig.start(env)
    await rig.ask('build')
    writeFileSync(join(rig.workspace, 'done'), '')
    return rig
  }

  it('carries on with that turn ahead of the message that waited behind it', async () => {
    const rig = await runJob()
    await rig.model.waitFor(JOB_NOTICE)
    const id = rig.phone.say('next')
    await rig.until(() => rig.states(id).includes('delivered'))
    await rig.kill()
    await rig.start()

    expect(await settle(rig)).toEqual(['Started.', 'Built.', 'echo: next'])
    expect(rig.model.prompts.slice(2)).toEqual([carryOn, 'next'])
  })

  it('says that it was cut off if the agent had not read what began it', async () => {
    const rig = await runJob({
      HOLD_TURN: '2',
      TRIPWIRE: JSON.stringify({ at: '^written .*"kind":"turn"', flush: true }),
    })
    await rig.dsh.died()
    await rig.start()

    await rig.phone.waitFor(/Built|background task/)
    expect(await settle(rig)).toEqual(['Started.', expect.stringContaining('The background task did not finish')])
    expect(rig.model.prompts).toEqual(['build'])
  })
})

describe.concurrent('a job of which the agent will say nothing', () => {
  const JOB = bash('until [ -e done ]; do sleep 0.05; done', { run_in_background: true })

  it('is told of if a crash came before the turn that began it was journaled', async () => {
    const rig = await startCrashRig()
    rig.model.on('build', JOB, 'Started.')
    await crashAt(rig, { at: beforeState('replied'), flush: true }, () => rig.phone.say('build'))
    writeFileSync(join(rig.workspace, 'done'), '')
    await rig.start()

    await rig.phone.waitFor(/No result will come:\n· the background command `until/)
    expect(await settle(rig)).toContain('Started.')
  })

  it('is in the journal before DSH logs that it has started', async () => {
    const rig = await startCrashRig()
    rig.model.on('build', JOB, 'Started.')
    await crashAt(rig, { at: atEvent('tool/result') }, () => rig.phone.say('build'))
    writeFileSync(join(rig.workspace, 'done'), '')

    expect(rig.journal().at(-1)).toMatchObject({ type: 'background', work: [{ kind: 'job' }] })
  })

  it('is told of if a crash came after a turn had taken the news and before the agent read it', async () => {
    const rig = await startCrashRig({ plugins: [OBSTACLES] })
    rig.model.on('build', JOB, 'Started.')
    rig.model.on('ponder', hang())
    await rig.start({ HOLD_TURN: '3' })
    await rig.ask('build')
    rig.phone.say('ponder')
    const { sessionId } = await rig.model.waitFor('ponder')
    writeFileSync(join(rig.workspace, 'done'), '')
    await rig.until(async () => JSON.stringify(await rig.dsh.gui.history(sessionId)).includes('finished [status'))
    const next = rig.phone.say('next')
    rig.phone.say('/stop')
    await rig.until(() => rig.states(next).includes('running'))
    // The bridge looks at the job again after a second, which must change nothing and so leaves no sign to wait for.
    await sleep(1500)
    await rig.kill()
    await rig.start()

    await rig.phone.waitFor(/No result will come:\n· the background command `until/)
  })

  it('is told of if it ended during a turn that was then stopped, and is reported when asked', async () => {
    const rig = await startCrashRig({ boot: true })
    rig.model.on('build', JOB, 'Started.')
    rig.model.on('ponder', hang())
    await rig.ask('build')
    rig.phone.say('ponder')
    const { sessionId } = await rig.model.waitFor('ponder')
    writeFileSync(join(rig.workspace, 'done'), '')
    await rig.until(async () => JSON.stringify(await rig.dsh.gui.history(sessionId)).includes('finished [status'))
    rig.phone.say('/stop')

    await rig.phone.waitFor(/has not reported on it:\n· the background command `until/)
    expect(rig.model.prompts).toEqual(['build', 'ponder'])
    await rig.ask('report')
    expect(rig.model.requests.at(-1)?.prompts.join()).toContain('finished [status')
    expect((await settle(rig)).filter((text) => text.includes('has not reported'))).toHaveLength(1)
  })

  it('is left to the agent if a message waits behind the turn that was stopped', async () => {
    // The window keeps that message waiting for longer than the bridge takes to look at the job again.
    const rig = await startCrashRig({ boot: true, config: { followUps: 'merge', mergeWindowMs: 1800 } })
    rig.model.on('build', JOB, hang())
    rig.phone.say('build')
    await rig.until(() => rig.model.requests.length === 2)
    const { sessionId } = await rig.model.waitFor('build')
    writeFileSync(join(rig.workspace, 'done'), '')
    await rig.until(async () => JSON.stringify(await rig.dsh.gui.history(sessionId)).includes('finished [status'))
    rig.phone.say('next')
    rig.phone.say('/stop')

    expect((await rig.model.waitFor('next')).prompts.join()).toContain('finished [status')
    expect((await settle(rig)).join()).not.toContain('has not reported')
  })
})

describe('a restart while files are busy', () => {
  it('keeps the conversation, though DSH cannot read its preset at first', async () => {
    const rig = await startCrashRig({ boot: true })
    await rig.ask('remember me')
    await rig.stop()
    await rig.start({ BUSY_FILES: JSON.stringify({ at: '', forMs: 1000, only: 'agent.cordis.yml' }) })

    expect(await rig.ask('again')).toBe('echo: again')
    expect(rig.model.requests.at(-1)?.prompts).toEqual(['remember me', 'again'])
    expect(rig.dsh.output).toContain('a file was busy')
  })
})

describe.concurrent('SIGTERM', () => {
  it('stops cleanly under a silent model, and the turn is carried on with those behind it in order', async () => {
    const rig = await startCrashRig({ boot: true })
    rig.model.on('one', hang())
    rig.model.on(CARRY_ON, 'One is done.')
    for (const text of ['one', 'two', 'three']) rig.phone.say(text)
    await rig.model.waitFor('one')
    await rig.stop()
    expect([rig.dsh.exit, rig.phone.texts]).toEqual([0, []])
    expect(rig.log()).toContain('bridge stopped')
    await rig.start()

    expect(await settle(rig)).toEqual(['One is done.', 'echo: two', 'echo: three'])
    expect(rig.model.requests.at(-1)?.prompts).toEqual(['one', carryOn, 'two', 'three'])
  })

  it('keeps the conversation if it comes while that is being opened', async () => {
    const rig = await startWhileOpening('remember me', 'again')
    await rig.restart()

    expect(await settle(rig)).toEqual(['echo: remember me', 'echo: again'])
    expect(rig.model.requests.at(-1)?.prompts).toEqual(['remember me', 'again'])
  })
})
