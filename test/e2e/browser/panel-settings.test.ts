import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { closeBrowser, noBrowser, openGui, sees, typeToAgent } from '../../support/browser.ts'
import { begin } from '../../support/chat.ts'
import { gate, scratch, startRig } from '../../support/e2e.ts'
import { flawsOf, openPanel } from '../../support/panel-page.ts'
import { exchange, turnFrom } from '../../support/remote.ts'

afterAll(closeBrowser)

test.skipIf(noBrowser)('the form checks, asks, applies without interrupting, and says what is in force', async () => {
  const rig = await startRig({ config: { language: 'en', turnMaxMs: 7_200_000 } })
  const { model, phone } = rig
  const saved = () => JSON.parse(readFileSync(join(rig.dataDir, 'settings.json'), 'utf8')).values
  const folder = join(scratch(), '我的 文件')
  const release = gate()
  model.on('slow', { text: 'Slow and whole.', before: release })
  const { request } = await begin(rig, 'slow')

  let page = await openGui(rig.dsh)
  let view = await openPanel(page)
  const { panel, button } = view
  const setting = (name: string) => view.setting(name)
  const type = async (name: string, text: string) => {
    await setting(name).getByRole('textbox').fill(text)
    await page.keyboard.press('Enter')
  }
  const says = (name: string, text: string | RegExp) => setting(name).getByText(text).waitFor()
  const answer = (name: string) => page.getByRole('alertdialog').getByRole('button', { name }).click()
  await view.tab('Settings')
  await says('Folder', 'Default')
  expect(await panel.locator('form label:visible').allInnerTexts()).toEqual([
    'Folder',
    'Permission',
    'Model',
    'Language',
    'Keep awake',
    'Follow-ups',
  ])

  await type('Folder', 'Documents')
  await says('Folder', /^Not saved.*full path/)
  expect.soft(await flawsOf(page, 'settings-refused')).toEqual([])
  await type('Folder', folder)
  await sees(page, 'This folder does not exist')
  expect.soft(await flawsOf(page, 'settings-question')).toEqual([])
  await answer('Cancel')
  expect(existsSync(folder)).toBe(false)
  await view.tab('Help')
  await view.tab('Settings')
  expect(await setting('Folder').getByRole('textbox').inputValue()).toBe(folder)
  await button('Save').click()
  await answer('Yes')
  await says('Folder', /still uses .*workspace/)
  expect.soft(await flawsOf(page, 'settings-kept')).toEqual([])

  await setting('Permission').getByRole('combobox').selectOption('danger-full-access')
  await sees(page, 'whoever holds your phone')
  await answer('Cancel')
  expect(await setting('Permission').getByRole('combobox').inputValue()).toBe('workspace-write')
  await setting('Permission').getByRole('combobox').selectOption('read-only')
  await says('Permission', 'Set here')
  const models = await setting('Model').getByRole('option').allInnerTexts()
  const other = models.slice(1).find((name) => !name.endsWith(`/${request.model}`))!
  await setting('Model').getByRole('combobox').selectOption(other)
  await says('Model', 'Set here')

  await panel.getByText('More settings').click()
  await says('Longest task', 'From cordis.patch.yml')
  expect(await setting('Longest task').getByRole('textbox').inputValue()).toBe('120')
  await type('Longest silence', 'soon')
  await says('Longest silence', 'It must be a number from')
  await type('Longest silence', ' １２。５')
  await says('Longest silence', /^Saved/)
  await type('Largest file', '20 MB')
  await says('Largest file', /^Saved/)
  expect(saved()).toMatchObject({ cwd: folder, turnTimeoutMs: 750_000, maxAttachmentBytes: 20 * 1024 ** 2 })
  expect.soft(await flawsOf(page, 'settings-more')).toEqual([])
  await setting('Largest file').getByRole('button', { name: 'Reset' }).click()
  await says('Largest file', 'Default')
  expect(await setting('Largest file').getByRole('textbox').inputValue()).toBe('200')

  // This one restarts the bridge.
  await setting('Language').getByRole('combobox').selectOption('zh')
  await says('Language', /^Saved/)
  release.open()
  await phone.waitFor('Slow and whole.')
  expect(model.requests.map(({ prompt, aborted }) => [prompt, aborted])).toEqual([['slow', false]])
  expect(phone.texts).toEqual(['Slow and whole.'])

  await button('Start a new conversation').click()
  await button('Start a new conversation').waitFor({ state: 'detached' })
  const next = await turnFrom(rig, 'where are you')
  expect([next.prompts, next.model]).toEqual([['where are you'], other.split('/')[1]])
  expect(await rig.ask('/status')).toMatch(/文件夹：.*我的 文件[^]*权限：只读/)
  await page.close()

  await rig.restart()
  page = await openGui(rig.dsh)
  view = await openPanel(page)
  await view.tab('Settings')
  await says('Folder', 'Set here')
  expect(await setting('Folder').getByRole('textbox').inputValue()).toBe(folder)

  // The later change wins, wherever it is made.
  await exchange(phone, '/permission workspace-write', '权限已改为')
  await says('Permission', 'Set in the conversation')
  expect(await setting('Permission').getByRole('combobox').inputValue()).toBe('workspace-write')
  await setting('Permission').getByRole('combobox').selectOption('read-only')
  await says('Permission', 'Set here')
  expect(await rig.ask('/status')).toContain('权限：只读')
  await exchange(phone, `/cwd ${scratch()}`, '文件夹已改为')
  await says('Folder', 'Set in the conversation')
  const fromFile = scratch()
  await rig.configure({ cwd: fromFile })
  await says('Folder', 'From cordis.patch.yml')
  expect(await setting('Folder').getByRole('textbox').inputValue()).toBe(fromFile)
  await says('Permission', 'Set here')

  // A bad value in the file is explained in the panel's language, and can be mended in the form.
  await rig.configure({ sendBudget: 'many' })
  await sees(page, 'The setting sendBudget cannot be "many"')
  await says('Sends in a row', 'is not allowed')
  expect.soft(await flawsOf(page, 'settings-bad-file')).toEqual([])
  await type('Sends in a row', '9')
  await sees(page, 'Connected to WeChat')
  await turnFrom(rig, 'mended')
  await page.close()
})

test.skipIf(noBrowser)('the WeChat conversation that is open in DSH’s page stays usable through a reload', async () => {
  const rig = await startRig({ config: { language: 'en' } })
  await turnFrom(rig, 'from the bus')
  await using page = await openGui(rig.dsh)
  const session = page.getByRole('treeitem', { name: /WeChat \d\d-\d\d/ }).last()
  await session.click()
  await sees(page, 'echo: from the bus')

  await rig.configure({ busyNoticeMs: 0 })
  await typeToAgent(page, 'from the desk')
  await sees(page, 'echo: from the desk')
  expect((await turnFrom(rig, 'from the train')).prompts).toEqual(['from the bus', 'from the desk', 'from the train'])
  await sees(page, 'echo: from the train')
})
