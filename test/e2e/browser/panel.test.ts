import type { Page } from 'playwright-core'
import { encode } from 'uqr'
import { afterAll, describe, expect, test } from 'vitest'
import { closeBrowser, noBrowser, openGui, sees } from '../../support/browser.ts'
import { hang, startRig } from '../../support/e2e.ts'
import { flawsOf, openPanel } from '../../support/panel-page.ts'
import { filesHolding } from '../../support/panel.ts'

const HTML = '<img src=x onerror="document.title=1"><b>bold</b>'

/** What the client module gives instead: the plugin as it is, and after it a page that declares and draws the slot. */
const WITH_PLUGINS_PAGE = `return { inject: module.exports.inject, apply(ctx) {
  module.exports.apply(ctx)
  const children = { 'plugins.bundle.config': { kind: 'keyed', scope: 'root' } }
  const section = { name: 'settings.section', id: 'plugins-page', order: 60, label: () => 'Plugins page', children }
  const Page = ({ renderSlot }) => renderSlot('plugins.bundle.config', { view: 'page' }, { entryKey: 'dsh-wechat-queue' })
  ctx.slots.inject('settings.section', () => ctx.slots.register(section, Page))
} }`

/** Whether the squares on the page are those of `link`. */
async function showsCodeOf(page: Page, link: string) {
  const { data } = encode(link, { border: 3 })
  const drawn = await page
    .locator('.wq-code path')
    .evaluate(
      (path: any, data) => data.map((row, y) => row.map((_, x) => path.isPointInFill({ x: x + 0.5, y: y + 0.5 }))),
      data,
    )
  return String(drawn) === String(data)
}

afterAll(closeBrowser)

describe.skipIf(noBrowser)('the panel in a browser', () => {
  test('from the code to a first answer, a stuck message, and out again', async () => {
    const rig = await startRig({ login: false, config: { language: 'en' } })
    const { phone, model, wechat } = rig
    await using page = await openGui(rig.dsh)
    const answers: Promise<string>[] = []
    page.on('response', (response) => answers.push(response.text().catch(() => '')))
    const { panel, button } = await openPanel(page, 'WeChat')

    await sees(page, 'Not logged in')
    expect.soft(await flawsOf(page, 'login')).toEqual([])
    await wechat.scanner.expire()
    const link = await wechat.scanner.link()
    await rig.until(() => showsCodeOf(page, link))
    await wechat.scanner.scan({ digits: '123456' })
    for (const [digits, verdict] of [
      ['654321', 'Those digits were wrong'],
      ['１２３４５６', 'Confirm on the phone'],
    ]) {
      await panel.locator('input:focus').waitFor()
      await page.keyboard.insertText(digits!)
      await page.keyboard.press('Enter')
      await sees(page, verdict!)
    }
    const { token } = await wechat.scanner.confirm()
    await sees(page, 'Connected to WeChat')

    model.on('stuck', hang())
    const stuck = phone.say('stuck')
    phone.say(HTML)
    await button(/^Queued <img/).waitFor()
    await button(/^Running stuck/).press('Enter')
    const timeline = panel.getByRole('list', { name: 'Timeline' })
    await timeline.getByText('Running').waitFor()
    await panel.getByRole('listitem').getByRole('button', { name: 'Stop', exact: true }).click()
    await timeline.getByText('from the panel').waitFor()
    expect(await timeline.innerText()).toMatch(/Received\s+\d[^]*Queued[^]*Delivered[^]*Running\s+\d[^]*Stopped/)
    await phone.waitFor('“stuck” was stopped')

    await button('Show log').click()
    await panel.getByRole('log').getByText(`message stopped id=${stuck}`).waitFor()
    expect((await panel.getByRole('log').innerText()).match(/message received/g)).toHaveLength(1)
    expect.soft(await flawsOf(page, 'log')).toEqual([])
    for (let tabs = 0; tabs < 3; tabs++) await page.keyboard.press('ArrowLeft')
    await timeline.getByText('from the panel').waitFor()

    await button(/^Replied <img/).click()
    await sees(page, 'Accepted by WeChat')
    expect(await panel.locator('.wq-quote').innerText()).toBe(`echo: ${HTML}`)
    expect(await panel.locator('img, b').count()).toBe(0)
    const shown = phone.bubbles.length
    await button('Resend answer').click()
    await phone.waitFor('img src=x', { after: shown })
    model.on('stuck', 'Free at last.')
    await button('Retry').click()
    await phone.waitFor('Free at last.')

    await button('Log out').click()
    await sees(page, 'You will have to scan again')
    await panel.getByRole('alertdialog').getByRole('button', { name: 'Log out' }).click()
    await panel.getByRole('img', { name: 'Login code' }).waitFor()
    expect(filesHolding(rig.home, token)).toEqual([])
    expect((await Promise.all(answers)).join()).not.toContain(token)
  })

  test('in Chinese: diagnostics, stop and start, a bad config, and an error that stays inside', async () => {
    const rig = await startRig()
    await using page = await openGui(rig.dsh, { language: 'zh', colorScheme: 'dark' })
    const { panel, button } = await openPanel(page, '微信')

    await panel.getByRole('tab', { name: '帮助' }).click()
    await sees(page, rig.dataDir)
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write'])
    await button('复制诊断信息').click()
    await sees(page, '已复制')
    expect(await page.evaluate('navigator.clipboard.readText()')).toMatch(
      /dsh \d+\.\d+[^]*health: connected[^]*"noDateHeader":0/,
    )
    await button('安装').click()
    await panel.getByRole('article').getByRole('heading', { name: '升级', exact: true }).waitFor()
    expect(await panel.getByRole('link', { name: 'English' }).count()).toBe(0)
    await button('面板').click()
    await panel.getByRole('article').getByRole('heading', { name: '测试连接' }).waitFor()
    await panel.getByRole('article').getByRole('link', { name: '设置', exact: true }).first().click()
    await panel.getByRole('article').getByRole('cell', { name: 'sendBudget' }).waitFor()
    expect.soft(await flawsOf(page, 'manual')).toEqual([])

    await rig.wechat.close()
    const unblock = rig.wechat.intercept('getupdates', () => ({ status: 403, body: '<html>Blocked</html>' }))
    await rig.wechat.reopen()
    await sees(page, '代理或防火墙')
    expect.soft(await flawsOf(page, 'proxy')).toEqual([])
    unblock()

    await button('停止微信桥').click()
    await sees(page, '微信桥已停止')
    rig.phone.say('停止时发的')
    await button('启动').click()
    await rig.phone.waitFor('echo: 停止时发的')
    await rig.configure({ sendBudget: 'many' })
    await sees(page, /sendBudget.*"many"/)

    // A question that is open at that moment does not leave DSH's page blocked.
    await panel.getByRole('tab', { name: '设置' }).click()
    await panel.getByRole('combobox', { name: '权限' }).selectOption('danger-full-access')
    await panel.getByRole('alertdialog').waitFor()
    await page.route('**/wechat-queue/call', (route) => route.abort())
    await sees(page, '请确认 DSH 还在运行')
    await page.getByRole('button', { name: '通用设置' }).click({ trial: true })
    expect.soft(await flawsOf(page, 'unreachable')).toEqual([])

    const nonsense = { ok: true, value: { value: {} } }
    await page.route('**/wechat-queue/call', (route) =>
      route.fulfill({
        json: { type: 'server-response', rpcId: route.request().postDataJSON().rpcId, result: nonsense },
      }),
    )
    await sees(page, '面板出错了')
    await page.unrouteAll({ behavior: 'wait' })
    await button('再试一次').click()
    await sees(page, '微信桥没能启动')
  })

  test("on a Plugins page like that of newer releases, it fills the plugin's own slot", async () => {
    const rig = await startRig()
    await using page = await openGui(rig.dsh)
    await page.route('**/dsh-wechat-queue/client.js*', async (route) => {
      const script = await (await route.fetch()).text()
      const body = script.replace(/return module\.exports(?=\s*\}\s*\}\);?\s*$)/, WITH_PLUGINS_PAGE)
      await route.fulfill({ contentType: 'text/javascript', body })
    })
    await page.reload()
    const { button } = await openPanel(page, 'Plugins page')
    await button('Stop bridge').click()
    await sees(page, 'The bridge is stopped')
  })
})
