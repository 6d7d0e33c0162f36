import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { scratch } from '../support/e2e.ts'
import { cli } from '../support/panel.ts'

it('doctor says that WeChat goes through a proxy and how to change that, without showing its password', async () => {
  const doctor = async (env) => (await cli(scratch(), ['doctor'], env)).stdout
  const HTTPS_PROXY = 'http://lin:hunter2@127.0.0.1:1'

  expect(await doctor({})).not.toMatch(/proxy is set/)
  const proxied = await doctor({ HTTPS_PROXY })
  expect(proxied).toMatch(/! A proxy is set in HTTPS_PROXY.*\n.*add weixin\.qq\.com to NO_PROXY/i)
  expect(proxied).not.toContain('hunter2')
  const direct = await doctor({ HTTPS_PROXY, NO_PROXY: 'weixin.qq.com', LC_ALL: 'zh_CN.UTF-8' })
  expect(direct).toMatch(/✓ 设置了代理.*已让微信直连/)
})

it('doctor names what in the .env of DSH’s home keeps DSH from starting, without its values', async () => {
  const home = scratch()
  writeFileSync(join(home, '.env'), 'no_proxy=hunter2\nDSH_WECHAT_QUEUE_TOKEN=hunter2\nDEEPSEEK_API_KEY=hunter2\n')
  const { stdout } = await cli(home, ['doctor'], {})
  expect(stdout).toContain('.env sets DSH_WECHAT_QUEUE_TOKEN, so DSH refuses to start')
  expect(stdout).toMatch(/! .*\.env sets no_proxy, so an older DSH/)
  expect(stdout).not.toMatch(/hunter2|DEEPSEEK_API_KEY/)
})
