// How long it takes to look inside a bridge that has a long history.
import { setTimeout as sleep } from 'node:timers/promises'
import { closeBrowser, noBrowser, openGui, settingsButton } from '../../test/support/browser.ts'
import { cli } from '../../test/support/panel.ts'
import type { Rig } from '../../test/support/rig.ts'
import { boot, medianOfFive, ours, PAUSE_MS, timeAnswer } from './bridges.ts'
import { fillJournal, QUESTION } from './history.ts'
import { ms, type Row } from './rows.ts'

const ABOUT_A_SECOND_MS = 1100

export async function time(action: () => Promise<unknown>) {
  const began = performance.now()
  await action()
  return performance.now() - began
}

export async function commandLine({ home }: Rig, args: string[]) {
  const { code, stdout, stderr } = await cli(home, args)
  if (code !== 0) throw new Error(`${args.join(' ')} ended with ${code}: ${stdout}${stderr}`)
}

async function panel(rig: Rig): Promise<Row[]> {
  const page = await openGui(rig.dsh)
  await settingsButton(page).click()
  const message = page.locator('.wq').getByText(QUESTION).first()
  const opening = await time(async () => {
    await page.getByRole('dialog').getByRole('button', { name: 'WeChat', exact: true }).click()
    await message.waitFor()
  })
  const timeline = await time(async () => {
    await message.click()
    await page.getByText('Accepted by WeChat').waitFor()
  })
  return [ms('… the panel opens', opening, ABOUT_A_SECOND_MS), ms('… a timeline opens', timeline, ABOUT_A_SECOND_MS)]
}

export async function inside(): Promise<Row[]> {
  const rig = await ours()
  const id = await fillJournal(rig, 30_000)
  await boot(rig)
  const trace = await medianOfFive(() => time(() => commandLine(rig, ['trace', id])))
  const inBrowser = noBrowser ? [] : await panel(rig).finally(closeBrowser)
  await timeAnswer(rig, ['warm up'], 'echo')
  const quote = await medianOfFive(async () => {
    await sleep(PAUSE_MS)
    const after = rig.phone.bubbles.length
    rig.phone.say('and this?', { quote: id })
    return time(() => rig.phone.waitFor(QUESTION, { after }))
  })
  return [
    ms('With 30,000 messages on disk: `dsh-wechat-queue trace ID`', trace, ABOUT_A_SECOND_MS),
    ...inBrowser,
    ms('… a message that quotes an old one, to its answer', quote),
  ]
}
