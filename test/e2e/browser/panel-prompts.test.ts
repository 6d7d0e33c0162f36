import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { closeBrowser, noBrowser, openGui, sees } from '../../support/browser.ts'
import { call, startRig } from '../../support/e2e.ts'
import { flawsOf, openPanel } from '../../support/panel-page.ts'
import { exchange, needsApproval, reportResults } from '../../support/remote.ts'

afterAll(closeBrowser)

test.skipIf(noBrowser)('the connection is tested, prompts are answered, and the switch is /away', async () => {
  const rig = await startRig({ config: { language: 'en', permission: 'read-only' } })
  const { phone, model, wechat } = rig
  let page = await openGui(rig.dsh)
  const { panel, button } = await openPanel(page)

  // A new bot may not speak first, which is not the send limit.
  await sees(page, 'No messages yet')
  await button('Test the connection').click()
  await sees(page, 'for a first message')
  await sees(page, 'Not sent yet')
  expect.soft(await flawsOf(page, 'test-held')).toEqual([])
  phone.say('/help')
  await sees(page, 'WeChat took all three')
  const files = phone.bubbles.filter(({ kind }) => kind !== 'text')
  expect(phone.texts.join()).toContain('Connection test')
  expect(files.map(({ kind, broken }) => [kind, Boolean(broken)])).toEqual([
    ['image', false],
    ['file', false],
  ])
  expect.soft(await flawsOf(page, 'test-sent')).toEqual([])
  wechat.switches.sendAnswer = 'ret-only'
  await button('Test the connection').click()
  await expect.poll(() => panel.getByText('Unconfirmed, so').count(), { timeout: 20_000 }).toBe(3)
  wechat.switches.sendAnswer = 'id'

  // A test that passes leaves no warning from those that failed.
  await exchange(phone, '/status')
  wechat.switches.uploadRefused = true
  await button('Test the connection').click()
  await sees(page, '2 files could not be sent')
  expect((await phone.waitFor('test.txt could not be sent')).text).not.toContain('on the computer')
  wechat.switches.uploadRefused = false
  await button('Test the connection').click()
  await sees(page, 'WeChat took all three')
  await sees(page, 'Connected to WeChat')
  expect(await exchange(phone, '/status', 'Idle')).not.toContain('/resend')
  await button('Close').click()

  model.on('make it', needsApproval('touch made.txt # <b>\u202e'), 'It is made.')
  await exchange(phone, 'make it', '🔐')
  await panel.getByRole('region').getByText('touch made.txt # <b>⟨U+202E⟩').waitFor()
  expect.soft(await flawsOf(page, 'approval')).toEqual([])
  expect(existsSync(join(rig.workspace, 'made.txt'))).toBe(false)
  await button('Approve').click()
  await phone.waitFor('It is made.')
  expect(existsSync(join(rig.workspace, 'made.txt'))).toBe(true)

  model.on('spoil it', needsApproval('touch spoilt.txt'), 'Left alone.')
  await exchange(phone, 'spoil it', '🔐')
  await panel.getByRole('region').getByText('touch spoilt.txt').waitFor()
  await button('Refuse').click()
  await phone.waitFor('Left alone.')
  expect(existsSync(join(rig.workspace, 'spoilt.txt'))).toBe(false)

  const options = [{ label: 'Red' }, { label: 'Blue', description: 'Like the sky' }]
  model.on(
    'ask me',
    call('ask_user_question', { questions: [{ id: 'c', question: 'Which colour?', options }] }),
    reportResults,
  )
  await exchange(phone, 'ask me', 'Which colour?')
  await panel.getByRole('radio', { name: 'Blue' }).check()
  expect.soft(await flawsOf(page, 'question')).toEqual([])
  await button('Answer').click()
  expect((await phone.waitFor('results:')).text).toContain('Blue')

  await exchange(phone, 'ask me again', 'Which colour?')
  await panel.getByRole('radio', { name: 'Red' }).check()
  await button('Answer').click({ trial: true })
  await panel.getByRole('textbox', { name: 'Your own answer' }).fill('No, green')
  await page.keyboard.press('Enter')
  expect((await phone.waitFor('No, green')).text).not.toContain('Red')

  model.on('the move', call('exit_plan_mode', { plan: '# Move\n\nPack first.' }), reportResults)
  await exchange(phone, '/plan the move', 'Pack first.')
  await panel.getByRole('textbox', { name: 'What to change' }).fill('Call a van first')
  expect.soft(await flawsOf(page, 'plan')).toEqual([])
  await button('Keep planning').click({ trial: true })
  expect(await button('Approve').isDisabled()).toBe(true)
  await button('Keep planning').click()
  await phone.waitFor('Call a van first')

  await panel.getByRole('switch', { name: 'Away' }).click()
  await panel.getByRole('switch', { name: 'Away', checked: true }).waitFor()
  expect(await rig.ask('/status')).toContain('until /back')
  await page.close()
  await rig.restart()
  page = await openGui(rig.dsh)
  await openPanel(page)
  await page.getByRole('switch', { name: 'Away', checked: true }).waitFor()
  phone.say('/back')
  await page.getByRole('switch', { name: 'Away', checked: false }).waitFor()
  await page.close()
})
