import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, it } from 'vitest'
import { closeBrowser, noBrowser, openGui, sees, typeToAgent } from '../../support/browser.ts'
import { scratch, startRig } from '../../support/e2e.ts'
import { answerCard, cardsShown, exchange, needsApproval, turnFrom } from '../../support/remote.ts'

afterAll(closeBrowser)

it.skipIf(noBrowser)('hands a conversation from the GUI to WeChat and back, open or after a restart', async () => {
  const rig = await startRig({ config: { language: 'en' } })
  const { model, phone } = rig
  const cwd = scratch()
  for (const name of ['phone.txt', 'desk.txt', 'desk-again.txt']) {
    const command = needsApproval(`touch ${name}`, { sandbox_permissions: 'danger-full-access' })
    model.on(`make ${name}`, command, `${name} is made`)
  }
  async function approveAtDesktop(page, name, meanwhile = async () => {}) {
    await typeToAgent(page, `make ${name}`)
    await sees(page, 'Waiting for approval')
    await meanwhile()
    expect(existsSync(join(cwd, name))).toBe(false)
    await page.getByRole('button', { name: 'Allow once' }).click()
    await sees(page, `${name} is made`)
    expect(existsSync(join(cwd, name))).toBe(true)
  }

  await rig.dsh.gui.call('workspace.create', { path: cwd })
  let page = await openGui(rig.dsh)
  await typeToAgent(page, 'begun at the desk')
  await sees(page, 'echo: begun at the desk')
  await sees(page, 'A scripted title')
  expect(await rig.ask('/sessions')).toContain('1. A scripted title')
  await rig.ask('/sessions 1')
  await turnFrom(rig, 'from the bus')
  await sees(page, 'echo: from the bus')
  await exchange(phone, 'make phone.txt', '🔐')
  await answerCard(rig, '/yes', 'phone.txt is made')
  await sees(page, 'phone.txt is made')
  await approveAtDesktop(page, 'desk.txt')
  await page.close()

  await rig.restart()
  expect((await turnFrom(rig, 'next morning')).prompts.slice(0, 2)).toEqual(['begun at the desk', 'from the bus'])
  page = await openGui(rig.dsh)
  await page.getByRole('treeitem').filter({ hasText: 'A scripted title' }).last().click()
  await sees(page, 'echo: next morning')
  // Writing brings the card to the phone, but a /yes from before that approves nothing.
  await approveAtDesktop(page, 'desk-again.txt', async () => {
    await exchange(phone, '/yes', 'touch desk-again.txt')
    await phone.waitFor('you may not have seen it')
    await cardsShown(rig, 2)
  })
  await phone.waitFor('was answered at the desktop')
  await phone.waitFor('desk-again.txt is made')
  await page.close()
  expect(phone.texts.join()).not.toContain('desk.txt')
})
