import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { closeBrowser, noBrowser, openGui, sees } from '../../support/browser.ts'
import { begin, endOf, UNRATIONED } from '../../support/chat.ts'
import { hang, httpError, startRig } from '../../support/e2e.ts'
import { place, png } from '../../support/media.ts'
import { flawsOf, openPanel } from '../../support/panel-page.ts'
import { cli } from '../../support/panel.ts'
import { exchange } from '../../support/remote.ts'

afterAll(closeBrowser)

test.skipIf(noBrowser)('history is searched, filtered and paged, and each row says what it is', async () => {
  const rig = await startRig({
    ...UNRATIONED,
    guests: ['Ann'],
    config: { ...UNRATIONED.config, language: 'en', mergeWindowMs: 60_000 },
  })
  const { phone, model } = rig
  model.on('华东区', 'Three refunds explain it.')
  const oldest = phone.say('华东区的 Report 为什么对不上')
  await endOf(rig, oldest)
  rig.guests.Ann!.say('from Ann')
  await rig.guests.Ann!.waitFor('echo: from Ann')
  for (let n = 1; n <= 22; n++) phone.say(`filler ${n}`)
  await phone.waitFor('echo: filler 22')
  phone.sendImage(png(0))
  await exchange(phone, 'what is this', 'what is this')
  phone.sendFile('budget.xlsx', 'figures')
  phone.sendVideo('frames', { fault: 'missing' })
  await endOf(rig, phone.say('and these'))
  await endOf(rig, phone.sendVoice({ transcript: 'spoken words' }))
  const solvent = model.on('costly', httpError(402))
  await exchange(phone, 'costly', 'balance')
  solvent()
  for (let n = 0; n < 21; n++) await exchange(phone, '/status')
  await rig.restart()

  await using page = await openGui(rig.dsh)
  const { panel, button, row, captions } = await openPanel(page)
  const lists = (expected: string[]) => expect.poll(captions, { timeout: 20_000 }).toEqual(expected)
  const search = (words: string) => panel.getByRole('searchbox').fill(words)
  await row(/filler 22/).waitFor()
  expect((await captions()).slice(0, 5)).toEqual([
    'costly',
    '[Voice] spoken words',
    '[File budget.xlsx] [Video, download failed] and these',
    '[Photo] what is this',
    'filler 22',
  ])
  expect(await row(/costly/).innerText()).toContain('The model account’s balance is empty')
  expect.soft(await flawsOf(page, 'rows')).toEqual([])
  expect(await captions()).not.toContain('filler 1')
  await button('Older messages').click()
  await row(/华东区/).waitFor()
  expect(await captions()).toHaveLength(28)
  expect(await button('Older messages').count()).toBe(0)

  await search('ｒｅｐｏｒｔ　华东')
  await lists(['华东区的 Report 为什么对不上'])
  await search('BUDGET')
  await lists(['[File budget.xlsx] [Video, download failed] and these'])
  await search('refunds')
  await lists(['华东区的 Report 为什么对不上'])
  expect.soft(await flawsOf(page, 'search')).toEqual([])
  await search('／status')
  await lists(Array(20).fill('/status'))
  await search('nowhere')
  await sees(page, 'No message matches')
  await search('')
  await panel.getByRole('combobox', { name: 'Sender' }).selectOption({ label: 'Ann' })
  await lists(['from Ann'])
  await panel.getByRole('combobox', { name: 'Sender' }).selectOption('')
  await button('Commands').click()
  await lists(Array(20).fill('/status'))
  await button('Commands').click()
  const { stdout } = await cli(rig.home, ['trace', '--search', 'REFUNDS', '--json'])
  expect(JSON.parse(stdout).map(({ id }) => id)).toEqual([oldest])

  // A retry says what it runs while it waits, and the two point to each other.
  await button('Needs attention 1').click()
  await lists(['costly'])
  await button('Needs attention 1').click()
  model.on('stuck', hang())
  await begin(rig, 'stuck')
  phone.sendImage(png(1))
  phone.say('a waiting caption')
  await exchange(phone, '/retry', 'costly')
  await button(/^Queued costly.*a retry/).click()
  await button('Show the original').click()
  await button(/^Failed costly/).waitFor()
  await button('Show the retry').waitFor()
  expect(await button('Resend answer').count()).toBe(0)
  expect.soft(await flawsOf(page, 'failed')).toEqual([])
  await button('Show the retry').click()
  await button(/^Queued costly/).waitFor()
  await search('')
  await button(/^Queued costly/).click()

  // The second click of a double click lands on the row that has moved up.
  const cancel = row(/^Queued \[Photo\] a waiting caption/).getByRole('button', { name: 'Cancel' })
  await cancel.hover()
  await page.mouse.down()
  await page.mouse.up()
  await row(/^Stopped \[Photo\] a waiting caption/).waitFor()
  await row(/^Queued costly/)
    .getByRole('button', { name: 'Cancel' })
    .hover()
  await page.mouse.down({ clickCount: 2 })
  await page.mouse.up({ clickCount: 2 })
  expect.soft(await flawsOf(page, 'running')).toEqual([])

  await button('Stop bridge').click()
  await sees(page, 'A running task goes on without the bridge')
  await panel.getByRole('alertdialog').getByRole('button', { name: 'Stop bridge' }).click()
  await button(/^Unfinished stuck [\d:]+$/).waitFor()
  await button(/^Unfinished costly/).waitFor()
  expect.soft(await flawsOf(page, 'stopped')).toEqual([])
})

test.skipIf(noBrowser)('an answer that is not whole on the phone stays marked until it is dealt with', async () => {
  const rig = await startRig({ config: { language: 'en', bubbleChars: 200, sendBudget: 4 } })
  const { phone, model, wechat } = rig
  model.on('chart', () => (place(rig, 'deliverables/chart.txt', 'bars'), 'See deliverables/chart.txt'))
  wechat.switches.uploadRefused = true
  phone.say('chart')
  await rig.until(() => phone.texts.length > 1, { timeoutMs: 60_000 })
  wechat.switches.uploadRefused = false
  wechat.switches.silentBlock = true
  const swallowed = phone.say('swallowed')
  await rig.until(() => rig.journal().some(({ outcome }) => outcome === 'unconfirmed'))
  await endOf(rig, swallowed)
  wechat.switches.silentBlock = false
  model.on('essay', Array.from({ length: 7 }, (_, n) => `Part ${n} ${'word '.repeat(20)}end.`).join('\n\n'))
  await exchange(phone, 'essay', 'send limit')
  await rig.restart()

  await using page = await openGui(rig.dsh)
  const { button, row } = await openPanel(page)
  const resend = (name: RegExp) => row(name).getByRole('button', { name: 'Resend answer' }).click()
  await button(/^Unsent essay.*\d{3} characters still to send/).waitFor()
  await button(/^Unconfirmed swallowed.*no receipt/).waitFor()
  await button(/^File missing chart.*chart\.txt/).waitFor()
  await button('Needs attention 3').waitFor()
  expect.soft(await flawsOf(page, 'undelivered')).toEqual([])

  phone.say('/stop')
  await button(/^Set aside essay/).waitFor()
  await resend(/^File missing chart/)
  await phone.waitFor(({ name }) => name === 'chart.txt')
  await button(/^Replied chart/).waitFor()
  await exchange(phone, '/status')
  await resend(/^Unconfirmed swallowed/)
  await phone.waitFor('echo: swallowed')
  await button(/^Replied swallowed/).waitFor()
  await button('Needs attention 1').waitFor()

  await exchange(phone, '/status')
  const after = phone.bubbles.length
  await button(/^Replied chart/).click()
  await resend(/^Replied chart/)
  await phone.waitFor('See deliverables', { after })
  expect(String((await phone.waitFor(({ name }) => name === 'chart.txt', { after })).bytes)).toBe('bars')
  expect.soft(await flawsOf(page, 'timeline')).toEqual([])

  rmSync(join(rig.workspace, 'deliverables', 'chart.txt'))
  await exchange(phone, '/status')
  await resend(/^Replied chart/)
  await phone.waitFor('it was not found')
})
