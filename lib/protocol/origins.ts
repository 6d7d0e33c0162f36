export const DEFAULT_BASE_URL = 'https://ilinkai.weixin.qq.com'
export const DEFAULT_CDN_BASE_URL = 'https://novac2c.cdn.weixin.qq.com/c2c'

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/
const WECHAT_HOST = /(^|\.)(weixin\.qq|wechat)\.com$/

/** `fetch` refuses a URL with a user name or password, so such a URL counts as none. */
function parse(url: string): URL | undefined {
  const parsed = URL.parse(url)
  return parsed && !parsed.username && !parsed.password ? parsed : undefined
}

/** What a person may configure: HTTPS, or plain HTTP to this computer. */
export function isSafeBaseUrl(url: string): boolean {
  const parsed = parse(url)
  return parsed?.protocol === 'https:' || (parsed?.protocol === 'http:' && LOOPBACK.test(parsed.hostname))
}

/** Whether an address that the server named may be sent a secret. */
export function isTrusted(url: string, configured: string): boolean {
  const parsed = parse(url)
  if (!parsed || !isSafeBaseUrl(url)) return false
  return (
    parsed.origin === parse(configured)?.origin || (parsed.protocol === 'https:' && WECHAT_HOST.test(parsed.hostname))
  )
}

/** Where an account's calls go. The address from its login counts only while Tencent's default is configured. */
export function apiBaseUrl(configured: string, fromLogin: string | undefined): string {
  const isDefault = parse(configured)?.origin === DEFAULT_BASE_URL
  return isDefault && fromLogin && isTrusted(fromLogin, configured) ? fromLogin : configured
}

/** Appends to the base's own path, whether or not that ends in a slash. */
export function urlUnder(base: string, path: string, query: Record<string, string> = {}): string {
  const url = new URL(base)
  url.pathname = `${url.pathname.replace(/\/$/, '')}/${path}`
  url.search = Object.entries(query)
    .map(([name, value]) => `${name}=${encodeURIComponent(value.toWellFormed())}`)
    .join('&')
  return url.href
}
