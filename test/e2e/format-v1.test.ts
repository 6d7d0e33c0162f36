// fixtures/data-v1 was left by the plugin when it was killed, with `/dsh-home` put in for its home. It stays as it is:
// every later release has to open it.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { said } from '../support/chat.ts'
import { startRig } from '../support/e2e.ts'
import { journalFiles } from '../support/in-process.ts'

it('opens a data folder of format 1 whole, and carries out what waits in it', async () => {
  const rig = await startRig({ boot: false, config: { language: 'en', retentionDays: 36_500 } })
  const { phone, model, dataDir } = rig
  cpSync(new URL('../fixtures/data-v1', import.meta.url), dataDir, { recursive: true })
  const path = join(dataDir, journalFiles(dataDir)[0])
  const journal = readFileSync(path, 'utf8').replaceAll('/dsh-home', JSON.stringify(rig.home).slice(1, -1))
  writeFileSync(path, journal)
  const cursor = readFileSync(join(dataDir, 'cursor.txt'), 'utf8')
  const idOf = (text: string) => rig.journal().find((line) => line.state === 'received' && line.text === text).id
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
  // The story that was stopped before these is left on the computer. A late answer begins with its time.
  expect(said(rig).map((text) => text.replace(/^\(Written .*\)\n\n/, ''))).toEqual([
    'Here is deliverables/报告.txt',
    'Compared.',
    'echo: This one waits',
  ])
  expect(await rig.ask('/retry')).toBe('echo: What is the weather?')
  expect(await rig.ask('/trustlist')).toContain('guest@im.wechat')

  // The sample's bot is another, whose cursor is kept and not used.
  expect(rig.wechat.requestsTo('getupdates')[0].body.get_updates_buf).toBe('')
  expect(readFileSync(join(dataDir, 'cursor.txt'), 'utf8')).toContain(cursor)
  expect(readFileSync(path, 'utf8').startsWith(journal)).toBe(true)
  expect(rig.log()).not.toMatch(/ERROR|journal has a gap|torn/)
  await rig.until(() => readdirSync(join(dataDir, 'outbox')).length === 0)
})
