// Each fixtures/data-v* was left by the plugin when it was killed, with `/dsh-home` put in for its home. They stay as
// they are: every later release has to open them.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { retry, said } from '../support/chat.ts'
import { startRig } from '../support/e2e.ts'
import { journalFiles } from '../support/in-process.ts'

/** A rig, not yet booted, on a copy of a sample. The limits on age are lifted, as the samples only get older. */
async function rigOn(sample: string) {
  const rig = await startRig({ boot: false, config: { language: 'en', retentionDays: 36_500, staleAfterMs: 0 } })
  const { dataDir } = rig
  cpSync(new URL(`../fixtures/${sample}`, import.meta.url), dataDir, { recursive: true })
  const path = join(dataDir, journalFiles(dataDir)[0])
  const journal = readFileSync(path, 'utf8').replaceAll('/dsh-home', JSON.stringify(rig.home).slice(1, -1))
  writeFileSync(path, journal)
  const cursor = readFileSync(join(dataDir, 'cursor.txt'), 'utf8')
  const idOf = (text: string) => rig.journal().find((line) => line.state === 'received' && line.text === text).id
  function expectOpenedWhole() {
    // The sample's bot is another, whose cursor is kept and not used.
    expect(rig.wechat.requestsTo('getupdates')[0].body.get_updates_buf).toBe('')
    expect(readFileSync(join(dataDir, 'cursor.txt'), 'utf8')).toContain(cursor)
    expect(readFileSync(path, 'utf8').startsWith(journal)).toBe(true)
    expect(rig.log()).not.toMatch(/ERROR|journal has a gap|torn/)
  }
  /** A late text begins with its time, which is left out. */
  const texts = () => said(rig).map((text) => text.replace(/^\(Written .*\)\n\n/, ''))
  return { rig, idOf, texts, expectOpenedWhole }
}

it('opens a data folder of format 1 whole, and carries out what waits in it', async () => {
  const { rig, idOf, texts, expectOpenedWhole } = await rigOn('data-v1')
  const { phone, model, dataDir } = rig
  model.on('Compare', 'Compared.')
  await rig.start()

  // DSH's own log is not part of the sample, so the interrupted turn counts as never seen.
  await rig.until(() => rig.states(idOf('This one waits')).includes('replied'))
  expect(model.prompts).toEqual([expect.stringMatching(/notes\.txt.*\nCompare these notes$/), 'This one waits'])
  expect(readFileSync(/saved at (.*)\]/.exec(model.prompts[0])![1], 'utf8')).toBe('Some notes.\n')
  expect(rig.states(idOf('')).slice(3)).toEqual(['running', 'delivered', 'running', 'replied'])
  expect(model.requests[0].system).toContain('Answer briefly.')

  phone.say('/next')
  expect(String((await phone.waitFor(({ name }) => name === '报告.txt')).bytes)).toBe('The report.\n')
  // The story that was stopped before these is left on the computer.
  expect(texts()).toEqual(['Here is deliverables/报告.txt', 'Compared.', 'echo: This one waits'])
  expect(await rig.ask('/retry')).toMatch(/^Retry which\?\n1\. “What is the weather\?”/)
  expect(await retry(rig, '/retry 1')).toEqual(['🔁 Retrying “What is the weather?”.', 'echo: What is the weather?'])
  expect(await rig.ask('/trustlist')).toBe('Guests:\n1. guest')

  expectOpenedWhole()
  await rig.until(() => readdirSync(join(dataDir, 'outbox')).length === 0)
})

it('opens a data folder of format 2 whole, and carries out what waits in it', async () => {
  const { rig, idOf, texts, expectOpenedWhole } = await rigOn('data-v2')
  const { phone, model } = rig
  const stored = rig.journal()
  expect(new Set(stored.map(({ v }) => v))).toEqual(new Set([2]))
  expect(stored.map(({ type, kind }) => type ?? kind)).toEqual(
    expect.arrayContaining(['turn', 'background', 'retry', 'steer', 'prompt', 'downtime']),
  )
  await rig.start()

  await rig.until(() => rig.states(idOf('This one waits')).includes('replied'))
  await rig.until(() =>
    rig
      .journal()
      .slice(stored.length)
      .some(({ type }) => type === 'background'),
  )
  // Nothing that had ended runs again: not the retry, the steered message or the agent's own turn.
  expect(model.prompts).toEqual(['This one runs', 'This one waits'])

  phone.say('/next')
  await rig.until(() => texts().length >= 5)
  const isLostWork = (text: string) => /DSH was restarted.*\n· the background command/.test(text)
  expect(texts().filter(isLostWork)).toHaveLength(1)
  expect(texts().filter((text) => !isLostWork(text))).toEqual([
    expect.stringContaining('set aside. Send /next'),
    'echo: This one runs',
    'echo: This one waits',
    'echo: This answer is unsent',
  ])
  // The failed message was retried already.
  expect(await rig.ask('/retry')).toBe('There is nothing to retry.')
  expect(await rig.ask('/status')).toMatch(/^✅ Idle/)
  expectOpenedWhole()
})
