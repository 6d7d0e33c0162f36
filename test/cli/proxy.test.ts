import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { findProxy } from '../../lib/cli/proxy.ts'
import { tempFolder } from '../support/in-process.ts'

const HTTP = 'http://127.0.0.1:7890'
const SOCKS = 'socks5://127.0.0.1:7891'

it.each([
  [{ HTTPS_PROXY: ' ', NO_PROXY: '*' }, undefined],
  [{ HTTP_PROXY: HTTP }, { source: 'HTTP_PROXY', effect: 'used' }],
  [
    { HTTP_PROXY: HTTP, ALL_PROXY: SOCKS },
    { source: 'ALL_PROXY', effect: 'unsupported' },
  ],
  [
    { HTTPS_PROXY: SOCKS, https_proxy: HTTP, ALL_PROXY: SOCKS },
    { source: 'https_proxy', effect: 'used' },
  ],
  [{ HTTPS_PROXY: '127.0.0.1:7890' }, { source: 'HTTPS_PROXY', effect: 'unsupported' }],
])('finds in %j: %j', async (env, expected) => {
  expect(await findProxy(tempFolder(), env)).toEqual(expected)
})

it.each([
  ['*', 'bypassed'],
  ['localhost, Weixin.QQ.com', 'bypassed'],
  ['*.qq.com:443', 'bypassed'],
  ['.qq.com', 'bypassed'],
  ['ilinkai.weixin.qq.com', 'used'],
  ['q.com,', 'used'],
  ['qq.com:80', 'used'],
])('with NO_PROXY=%s the proxy is %s', async (NO_PROXY, effect) => {
  expect(await findProxy(tempFolder(), { HTTPS_PROXY: HTTP, NO_PROXY })).toMatchObject({ effect })
})

it('reads the .env of DSH’s home, under the environment', async () => {
  const home = tempFolder()
  const path = join(home, '.env')
  writeFileSync(path, `\ufeffHTTPS_PROXY="${HTTP}"\r\nNO_PROXY=qq.com\r\n`)
  expect(await findProxy(home, {})).toEqual({ source: `HTTPS_PROXY (${path})`, effect: 'bypassed' })
  expect(await findProxy(home, { NO_PROXY: 'localhost' })).toMatchObject({ effect: 'used' })
})
