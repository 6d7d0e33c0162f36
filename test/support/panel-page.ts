// The panel in DSH's page.
import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { settingsButton } from './browser.ts'

export async function openPanel(page: Page, title = 'WeChat') {
  await settingsButton(page).click()
  await page.getByRole('dialog').getByRole('button', { name: title, exact: true }).click()
  const panel = page.locator('.wq')
  return {
    panel,
    button: (name: string | RegExp) => panel.getByRole('button', { name, exact: true }),
    tab: (name: string) => panel.getByRole('tab', { name }).click(),
    /** A message's row, by what its summary says. */
    row: (name: RegExp) => panel.getByRole('listitem').filter({ has: page.getByRole('button', { name }) }),
    /** The texts of all rows, from the top. */
    captions: () => panel.locator('.wq-summary .wq-text').allInnerTexts(),
    setting: (name: string) => panel.getByRole('form', { name, exact: true }),
  }
}

/** Runs in the page. Gives each text whose contrast is under 4.5:1, and each element that sticks out sideways. */
const FLAWS = `(() => {
  const root = document.querySelector('.wq')
  const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })
  const luminance = (colours) => {
    for (const colour of ['#fff', ...colours]) Object.assign(pen, { fillStyle: colour }).fillRect(0, 0, 1, 1)
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    const [red, green, blue] = Array.from(pen.getImageData(0, 0, 1, 1).data, (value) => linear(value / 255))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
  }
  const backgrounds = (element) =>
    element ? [...backgrounds(element.parentElement), getComputedStyle(element).backgroundColor] : []
  const { width, right } = root.getBoundingClientRect()
  const flaws = width < 320 ? ['the panel is only ' + width + ' px wide'] : []
  for (const element of root.querySelectorAll(':not(style, option, :disabled, [type=checkbox], [type=radio])')) {
    if (!element.checkVisibility()) continue
    const text = (element.type !== 'checkbox' && element.value) || element.placeholder ||
      Array.from(element.childNodes, (node) => (node.nodeType === Node.TEXT_NODE ? node.data : '')).join('').trim()
    if (!text) continue
    const { color } = getComputedStyle(element, element.placeholder && !element.value ? '::placeholder' : null)
    const [back, front] = [luminance(backgrounds(element)), luminance([...backgrounds(element), color])]
    const contrast = (Math.max(back, front) + 0.05) / (Math.min(back, front) + 0.05)
    if (contrast < 4.5) flaws.push('contrast ' + contrast.toFixed(2) + ': ' + text)
    const isOut = element.getBoundingClientRect().right > Math.min(right, innerWidth) + 1
    if (isOut && !element.closest('dialog, .wq-table')) flaws.push('sticks out: ' + text)
  }
  return flaws
})()`

/**
 * What is hard to read in the panel as it is now, in either theme or at 400 px. With `PANEL_SCREENSHOTS` set to a
 * folder, it goes through both languages too, and leaves a picture of each there.
 */
export async function flawsOf(page: Page, state: string): Promise<string[]> {
  const folder = process.env.PANEL_SCREENSHOTS
  const size = page.viewportSize()!
  const own: string = await page.evaluate('document.documentElement.lang')
  const flaws: string[] = []
  for (const language of folder ? [own.startsWith('zh') ? 'en' : 'zh-CN', own] : [own]) {
    await page.evaluate(`document.documentElement.lang = '${language}'`)
    await page.locator('.wq > h2', { hasText: language.startsWith('zh') ? '微信' : 'WeChat' }).waitFor()
    for (const [colorScheme, width] of [
      ['dark', size.width],
      ['light', 400],
      ['light', size.width],
    ] as const) {
      await page.setViewportSize({ ...size, width })
      await page.emulateMedia({ colorScheme })
      await page.waitForFunction(`document.body.hasAttribute('data-ds-dark-theme') === ${colorScheme === 'dark'}`)
      await page.waitForFunction('document.getAnimations().every((each) => !(each instanceof CSSTransition))')
      flaws.push(...(await page.evaluate<string[]>(FLAWS)).map((flaw) => `${colorScheme}, ${width} px: ${flaw}`))
      const name = `${state}-${language.slice(0, 2)}-${colorScheme}-${width}.png`
      if (folder)
        await page
          .getByRole('dialog')
          .first()
          .screenshot({ path: join(folder, name) })
    }
  }
  return flaws
}
