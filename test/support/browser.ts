// DSH's own page in headless Chromium.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium, type Page, type Request } from 'playwright-core'
import type { Dsh } from './dsh.ts'
import { PATIENCE_MS } from './until.ts'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'chrome.exe', 'msedge.exe']

const executablePath =
  process.env.CHROMIUM_PATH ||
  NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, name))).find(existsSync)

/** For `describe.skipIf(noBrowser)`. Never true in CI, where a missing browser fails the tests. */
export const noBrowser = !executablePath && !process.env.CI

if (noBrowser) {
  process.stderr.write('SKIPPED: the browser tests. Put chromium on PATH, or set CHROMIUM_PATH to Chrome or Edge.\n')
}

/** One browser serves a whole test file, which closes it in its `afterAll`. */
let launched: ReturnType<typeof chromium.launch> | undefined
export async function closeBrowser() {
  await (await launched)?.close()
  launched = undefined
}

export interface GuiOptions {
  language?: 'en' | 'zh'
  colorScheme?: 'light' | 'dark'
}

/** Opens the GUI past its welcome notice. Close the page before the test ends, or it keeps calling a DSH that is gone. */
export async function openGui(dsh: Dsh, { language = 'en', colorScheme = 'light' }: GuiOptions = {}): Promise<Page> {
  if (!executablePath) throw new Error('No browser: put chromium on PATH, or set CHROMIUM_PATH')
  // No name resolves, so neither the page nor the browser itself reaches beyond this computer.
  const offline = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'
  launched ??= chromium.launch({ executablePath, args: [offline, '--disable-gpu'] })
  const locale = language === 'zh' ? 'zh-CN' : 'en-US'
  const page = await (await launched).newPage({ locale, colorScheme, viewport: { width: 1100, height: 860 } })
  page.setDefaultTimeout(PATIENCE_MS)
  // The notice shows only in a fresh home, and a moment after the page.
  const welcome = page.getByRole('button', { name: /^(Continue|继续)$/ })
  await page.addLocatorHandler(welcome, () => welcome.click())
  await load(page, dsh.url)
  await settingsButton(page).click({ trial: true })
  return page
}

/** The first page also waits for the browser's own files, which may come from a cold disk. */
async function load(page: Page, url: string) {
  const unfinished = new Set<Request>()
  page.on('request', (request) => unfinished.add(request))
  page.on('requestfinished', (request) => unfinished.delete(request))
  try {
    await page.goto(url, { timeout: 3 * PATIENCE_MS })
  } catch (error) {
    const urls = Array.from(unfinished, (request) => request.url())
    throw new Error(`DSH's page did not load. Unfinished requests: ${urls.join(' ') || 'none'}`, { cause: error })
  }
}

export const settingsButton = (page: Page) => page.getByRole('button', { name: /^(Settings|设置)$/ })

/** Waits until `text` is visible somewhere on the page. */
export const sees = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor()

/** Types into the open conversation's box and sends. */
export async function typeToAgent(page: Page, text: string) {
  const box = page.locator('textarea:enabled').last()
  await box.fill(text)
  await box.press('Enter')
}
