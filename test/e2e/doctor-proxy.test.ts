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
