import { describe, expect, test } from 'vitest'
import { accountFromEnvironment } from '../../lib/protocol/account.ts'
import { apiBaseUrl, DEFAULT_BASE_URL, isSafeBaseUrl, isTrusted, urlUnder } from '../../lib/protocol/origins.ts'
import { connect, fakeWeChat } from './harness.ts'

describe('an account', () => {
  test.for(['bot@im.bot:a:b', ' bot@im.bot : a:b\r\n', 'bot@im.bot：a:b'])('is read from %j', (value) => {
    expect(accountFromEnvironment(value)).toEqual({ botId: 'bot@im.bot', token: 'a:b' })
  })

  test.for([
    ['SECRET', 'no colon'],
    [':SECRET', 'its account id'],
    ['SECRET:', 'its token'],
    ['bot:SECRET\nmore', 'its token'],
  ] as const)('that is malformed is refused without its secret (%#)', ([input, cause]) => {
    expect(() => accountFromEnvironment(input)).toThrow(cause)
    expect(() => accountFromEnvironment(input)).not.toThrow('SECRET')
  })
})

describe('an address', () => {
  test.for([
    ['https://relay.invalid/x', true, true],
    ['https://relay.invalid:444', true, false],
    ['https://a.cdn.weixin.qq.com/c2c', true, true],
    ['https://ilinkai.wechat.com', true, true],
    ['https://notweixin.qq.com', true, false],
    ['https://weixin.qq.com.invalid', true, false],
    ['https://weixin.qq.com@other.invalid', false, false],
    ['http://ilinkai.weixin.qq.com', false, false],
    ['http://127.0.0.1:8080', true, false],
    ['http://LOCALHOST', true, false],
    ['http://[::1]:8080', true, false],
    ['http://127.0.0.1.invalid', false, false],
    ['ftp://localhost', false, false],
    ['ilinkai.weixin.qq.com', false, false],
  ] as const)('%s may be configured: %s; may be named by the server: %s', ([url, safe, trusted]) => {
    expect([isSafeBaseUrl(url), isTrusted(url, 'https://relay.invalid')]).toEqual([safe, trusted])
  })

  test("from a login counts only beside Tencent's default, and within WeChat's domain", () => {
    const regional = 'https://ilink2.weixin.qq.com'
    expect(apiBaseUrl(`${DEFAULT_BASE_URL}/`, regional)).toBe(regional)
    expect(apiBaseUrl(DEFAULT_BASE_URL, 'https://other.invalid')).toBe(DEFAULT_BASE_URL)
    expect(apiBaseUrl('https://relay.invalid', regional)).toBe('https://relay.invalid')
  })

  test('stored with an account does not take calls from the configured one', async () => {
    const [configured, stored] = [await fakeWeChat(), await fakeWeChat()]
    await connect(configured, { account: { ...configured.account, baseUrl: stored.baseUrl } }).send('hello')
    expect([configured.requests.length, stored.requests.length]).toEqual([1, 0])
  })

  test.for(['https://a.invalid/c2c', 'https://a.invalid/c2c/'])('%s keeps its path', (base) => {
    expect(urlUnder(base, 'download', { p: 'a+/ &' })).toBe('https://a.invalid/c2c/download?p=a%2B%2F%20%26')
  })
})
