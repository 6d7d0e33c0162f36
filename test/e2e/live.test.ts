import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { scratch } from '../support/e2e.ts'
import { IS_WINDOWS, ROOT } from '../support/host.ts'
import { startModel } from '../support/model.ts'
import { startNode } from '../support/panel.ts'
import { startWeChat } from '../support/wechat/index.ts'

test('--live logs in from the terminal, answers the phone, and keeps its login for the next run', async () => {
  const [wechat, model] = await Promise.all([startWeChat(), startModel()])
  onTestFinished(async () => void (await Promise.all([wechat.close(), model.close()])))
  const options = ['--live', '--base-url', wechat.baseUrl, '--dir', scratch(), '--language', 'en']
  const env = { DEEPSEEK_API_KEY: 'key', DEEPSEEK_BASE_URL: model.baseUrl, DEEPSEEK_SEARCH_BASE_URL: model.baseUrl }

  for (const text of ['first', 'second']) {
    const run = startNode([join(ROOT, 'tools/demo/main.ts'), ...options], { ...process.env, ...env })
    onTestFinished(() => void run.child.kill())
    if (text === 'first') {
      await run.prints('Scan with WeChat')
      await wechat.scanner.confirm()
    }
    await run.prints('Ctrl+C leaves')
    wechat.phone.say(text)
    await wechat.phone.waitFor(`echo: ${text}`)
    run.child.kill()
    // Windows has no SIGTERM: there the demo is killed, and its DSH quits on being left alone.
    expect(await run.ended).toBe(IS_WINDOWS ? null : 0)
  }
  expect(wechat.requestsTo('get_bot_qrcode')).toHaveLength(1)
  expect(model.requests.at(-1)!.prompts).toEqual(['first', 'second'])
})
