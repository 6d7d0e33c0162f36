// How quickly the panel opens and searches on a long history.
import { setTimeout as sleep } from 'node:timers/promises'
import { closeBrowser, noBrowser, openGui, settingsButton } from '../../test/support/browser.ts'
import { panelOf } from '../../test/support/panel.ts'
import type { Rig } from '../../test/support/rig.ts'
import { boot, medianOfFive, timeAnswer } from './bridges.ts'
import { fillJournal } from './history.ts'
import { time } from './inside.ts'
import { ms, type Row } from './rows.ts'
import { LONGEST_BLOCK_MS, longestBlock, probed } from './start.ts'

const OPEN_MS = 300
const SEARCH_MS = 500
const SEARCHED_MESSAGES = 30_000

/** Runs in the page, so that the browser's remote control stays out of the figure. */
const TIME_OPENING = `new Promise((resolve) => {
  const began = performance.now()
  Array.from(document.querySelectorAll('[role=dialog] nav button')).find((each) => each.innerText === 'WeChat').click()
  const look = () =>
    document.querySelector('.wq-older') ? resolve(performance.now() - began) : requestAnimationFrame(look)
  look()
})`

/** From the click until the first page of history is drawn. */
async function timeOpening(rig: Rig) {
  try {
    const page = await openGui(rig.dsh)
    await settingsButton(page).click()
    return await medianOfFive(async () => {
      await page.getByRole('dialog').getByRole('button', { name: 'General', exact: true }).click()
      return page.evaluate<number>(TIME_OPENING)
    })
  } finally {
    await closeBrowser()
  }
}

export async function panel(count: number): Promise<Row[]> {
  const rig = await probed()
  const middle = await fillJournal(rig, count)
  await boot(rig)
  await timeAnswer(rig, ['warm up'], 'echo')
  const title = `With ${count.toLocaleString('en')} messages: the panel opens`
  const rows = [noBrowser ? { measure: title, result: 'no browser' } : ms(title, await timeOpening(rig), OPEN_MS)]
  if (count !== SEARCHED_MESSAGES) return rows

  await sleep(3000)
  const since = Date.now()
  const search = (words: string, expected: number) =>
    medianOfFive(() =>
      time(async () => {
        const { rows: found } = await panelOf(rig).call({ action: 'history', words })
        if (found.length !== expected) throw new Error(`"${words}" found ${found.length} messages`)
      }),
    )
  return [
    ...rows,
    ms('… a search for a word that all of them hold', await search('报表', 20), SEARCH_MS),
    ms('… for a word that none holds', await search('invoice', 0), SEARCH_MS),
    ms('… for a common word and a shorter one that none holds', await search('华东区 发票', 0), SEARCH_MS),
    ms('… for the id of one in the middle', await search(middle, 1), SEARCH_MS),
    ms("… the longest block of DSH's event loop in these searches", longestBlock(rig, since), LONGEST_BLOCK_MS),
  ]
}
