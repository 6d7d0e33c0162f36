import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, it, vi } from 'vitest'
import { WORDING } from '../../lib/text/wording/index.ts'
import { begin, CHAT_PLUGIN, endOf, exchange, holdInGui, lastRequest, logged, retry, said } from '../support/chat.ts'
import { call, gate, hang, hangMidStream, startRig } from '../support/e2e.ts'

const SILENCE_MS = 4000
const GIVEN_UP = WORDING.en.notice.abandoned

/** A DSH's first turn can be slow to start on a busy machine, so the short limits come after it. */
async function startWith(limits, plugins: URL[] = []) {
  const rig = await startRig({ config: { language: 'en' }, plugins })
  await rig.ask('hello')
  await rig.configure(limits)
  await rig.dsh.gui.open(lastRequest(rig).sessionId)
  return rig
}

/** Never silent, and longer than silence may be. */
const slowly = (text) => ({ reasoning: '.'.repeat(40), text, dripMs: SILENCE_MS / 30 })

describe.concurrent('timeouts', () => {
  it('gives up a conversation whose tool ignores cancellation, says so, and answers the next message', async () => {
    const rig = await startWith({ turnTimeoutMs: SILENCE_MS }, [CHAT_PLUGIN])
    rig.model.on('jam', call('stubborn'))
    const { id, request } = await begin(rig, 'jam')
    rig.phone.say('next')

    const end = await endOf(rig, id)
    expect(end).toMatchObject({ state: 'timeout', stage: 'turn' })
    await rig.phone.waitFor('echo: next')
    expect(said(rig).slice(1)).toEqual([expect.stringContaining('“jam” timed out'), GIVEN_UP, 'echo: next'])
    expect(lastRequest(rig).sessionId).not.toBe(request.sessionId)
    expect(lastRequest(rig).startedAt - Date.parse(end.at)).toBeGreaterThan(14_900)
  })

  it('gives it up too when a reload cut short the wait for that tool', async () => {
    const rig = await startRig({ config: { language: 'en' }, plugins: [CHAT_PLUGIN] })
    const sessionId = await holdInGui(rig)
    rig.model.on('jam', call('stubborn'))
    await begin(rig, 'jam')
    await vi.waitFor(async () => expect(await rig.ask('/status')).toContain('running stubborn'), 30_000)
    await rig.ask('/stop')
    await rig.configure({ deliverTimeoutMs: SILENCE_MS })

    const { text } = await exchange(rig, 'blocked')
    expect(text).toContain('“blocked” timed out')
    await rig.phone.waitFor(GIVEN_UP)
    await rig.configure({ deliverTimeoutMs: 600_000 })
    expect(await rig.ask('/retry')).toMatch(/1\. “jam”.*2\. “blocked”/s)
    expect((await retry(rig, '/retry 2'))[1]).toBe('echo: blocked')
    expect(lastRequest(rig).sessionId).not.toBe(sessionId)
  })

  it('cancels a silent turn, but not a slow one, one whose subagent works, or one that slept', async () => {
    const rig = await startWith({ turnTimeoutMs: SILENCE_MS })
    rig.model.on('silent', hang())
    rig.model.on('stalled', hangMidStream('half an answer'))
    for (const prompt of ['silent', 'stalled']) {
      const { id, text, end } = await exchange(rig, prompt)
      expect(text).toBe(`⏱ “${prompt}” timed out after 4 s without activity. Send /retry to try again.`)
      expect(end).toMatchObject({ state: 'timeout', stage: 'turn' })
      await rig.model.waitFor((request) => request.prompt === prompt && request.aborted)
      await logged(rig, new RegExp(`message timeout id=${id} ms=\\d+ stage=turn`))
    }

    rig.model.on('slow', slowly('ok'))
    expect(await rig.ask('slow')).toBe('ok')

    const task = { description: 'Dig', prompt: 'dig deep', run_in_background: false }
    rig.model.on('delegate', call('subagent', task), ({ toolResults }) => `found ${toolResults[0]}`)
    rig.model.on('dig deep', slowly('ore'))
    expect(await rig.ask('delegate')).toMatch(/^found .*ore/s)

    const awake = gate()
    rig.model.on('nap', { text: 'rested', before: awake })
    await begin(rig, 'nap')
    // Twice, as the first may be excused by the sign of life just before it.
    for (const ms of [SILENCE_MS / 5, SILENCE_MS * 1.2]) {
      process.kill(rig.dsh.pid, 'SIGSTOP')
      await sleep(ms)
      process.kill(rig.dsh.pid, 'SIGCONT')
      // When DSH answers this, its overdue timers have had their turn.
      await rig.dsh.gui.listSessions()
    }
    awake.open()
    await rig.phone.waitFor(() => true, { after: 5 })
    expect(said(rig).slice(5)).toEqual(['rested'])
  })

  it('caps a whole turn, and the wait behind a turn of the desktop', async () => {
    const rig = await startWith({ turnMaxMs: 6000, deliverTimeoutMs: SILENCE_MS, busyNoticeMs: 0 })
    const { sessionId } = lastRequest(rig)
    const endless = { reasoning: '.'.repeat(10_000), dripMs: 50 }

    rig.model.on('endless', endless)
    const capped = await exchange(rig, 'endless')
    expect(capped.text).toContain('timed out at the limit of 6 s')
    expect(capped.end).toMatchObject({ state: 'timeout', stage: 'turn-max' })
    await rig.model.waitFor(({ prompt, aborted }) => prompt === 'endless' && aborted)

    async function waitBehind(name, reply) {
      rig.model.on(name, reply)
      await rig.dsh.gui.prompt(sessionId, name)
      const desktop = await rig.model.waitFor(name)
      const { id, text, end } = await exchange(rig, 'me too')
      expect(text).toContain('timed out before the agent took it')
      expect(end).toMatchObject({ state: 'timeout', stage: 'deliver' })
      expect(desktop.aborted).toBe(false)
      return Date.parse(end.at) - Date.parse(rig.journal().find((line) => line.id === id).at)
    }
    expect(await waitBehind('busy at the desktop', endless)).toBeGreaterThan(5900)
    await rig.dsh.gui.cancel(sessionId)
    await rig.phone.waitFor('was stopped on the computer')
    await waitBehind('silent at the desktop', hang())
    expect(await rig.ask('/status')).toContain('“silent at the')
    expect(await rig.ask('/stop')).toContain('“silent at the')
    expect(said(rig)).not.toContain(GIVEN_UP)

    await rig.configure({ turnMaxMs: 600_000, deliverTimeoutMs: 600_000 })
    expect(await rig.ask('and now')).toBe('echo: and now')
    expect(lastRequest(rig).sessionId).toBe(sessionId)
    expect(rig.model.prompts).not.toContain('me too')
  })
})
