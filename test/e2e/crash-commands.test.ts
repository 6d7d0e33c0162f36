import { appendFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { CARRY_ON, endOf, settle, startCrashRig } from '../support/crash-rig.ts'
import { gate, hang } from '../support/e2e.ts'
import { afterState, beforeState, crashAt } from '../support/tripwire.ts'

describe.concurrent('commands across a crash', () => {
  it('never runs a stopped message that still lies in the agent’s inbox', async () => {
    const rig = await startCrashRig()
    rig.model.on('desk work', hang())
    let session = ''
    await crashAt(rig, { at: afterState('stopped'), flush: true }, async () => {
      await rig.ask('hello')
      session = rig.model.requests[0]!.sessionId
      await rig.dsh.gui.prompt(session, 'desk work')
      await rig.model.waitFor('desk work')
      rig.phone.say('delete everything')
      await rig.until(async () => JSON.stringify(await rig.dsh.gui.history(session)).includes('delete everything'))
      rig.phone.say('/stop')
    })
    await rig.start()
    const splices = (await rig.dsh.gui.history(session)).filter(({ type }) => type === 'agent/inbox/spliced')
    expect(JSON.stringify(splices.at(-1))).toContain('delete everything')
    rig.phone.say('next')

    expect(await settle(rig)).toEqual([
      'echo: hello',
      expect.stringMatching(/^Withdrew “delete everything”.\nStill running: the desktop task/),
      expect.stringMatching(/desktop task “desk work” did not finish.*interrupted/),
      'echo: next',
    ])
    expect(rig.model.requests.at(-1)?.prompts).toEqual(['hello', 'desk work', 'next'])
  })

  it('finishes a /stop found in the journal, and spares the message after it', async () => {
    const rig = await startCrashRig()
    rig.model.on('old', hang())
    const old = rig.phone.say('old')
    await crashAt(rig, { at: afterState('running') })
    // The journal is made to hold both, as a power cut in the middle of their write could leave it.
    const { v, n, at } = rig.journal().at(-1)
    const from = rig.phone.userId
    const lines = [
      { v, n: n + 1, at, id: '1', state: 'received', from, kind: 'control', text: '/stop all', raw: {} },
      { v, n: n + 2, at, id: '2', state: 'received', from, kind: 'text', text: 'new', raw: {} },
    ]
    const file = readdirSync(rig.dataDir)
      .filter((name) => name.endsWith('.jsonl'))
      .sort()
      .at(-1)!
    appendFileSync(join(rig.dataDir, file), lines.map((line) => `${JSON.stringify(line)}\n`).join(''))
    await rig.start()

    expect(await settle(rig)).toEqual([expect.stringContaining('Stopped everything: 1 message'), 'echo: new'])
    expect(endOf(rig, old)).toMatchObject({ state: 'stopped' })
    expect(rig.model.prompts.join()).not.toMatch(CARRY_ON)
  })

  it('lets a /stop that the server replays stop nothing newer', async () => {
    const rig = await startCrashRig()
    const finish = gate()
    rig.model.on('precious', { text: 'Kept.', before: finish })
    const stop = rig.phone.say('/stop')
    await crashAt(rig, { at: afterState('replied') })
    const precious = rig.phone.say('precious')
    await rig.start()
    await rig.model.waitFor('precious')

    for (const id of ['same', 'new', 'none'] as const) rig.wechat.repeat(stop, { id, newToken: true })
    // Nothing but its age shows that this one is a replay.
    const late = rig.phone.say('/stop', { ageMs: 5 * 60_000 })
    await rig.until(() => rig.states(late).includes('replied'))
    finish.open()

    expect(await settle(rig)).toEqual(['Nothing is running.', 'Nothing is running.', 'Kept.'])
    expect(endOf(rig, precious).state).toBe('replied')
  })

  it('begins one fresh conversation for a /new whose end was lost', async () => {
    const rig = await startCrashRig()
    await crashAt(rig, { after: 'echo: before', at: `${beforeState('replied')}.*new conversation` }, async () => {
      await rig.ask('before')
      rig.phone.say('/new')
      rig.phone.say('after')
    })
    await rig.start()

    expect(await settle(rig)).toEqual(['echo: before', 'Started a new conversation.', 'echo: after'])
    expect(rig.model.requests.map(({ prompts }) => prompts)).toEqual([['before'], ['after']])
  })
})
