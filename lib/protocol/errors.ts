const STALE_TOKEN = -14

/** No usable answer came, so the call may or may not have taken effect. */
export class TransportError extends Error {
  override readonly name = 'TransportError'
  readonly code: string

  constructor(code: string) {
    super(`No usable answer from WeChat (${code})`)
    this.code = code
  }
}

/** WeChat answered, and said no. */
export class RefusalError extends Error {
  override readonly name = 'RefusalError'
  readonly code: string
  readonly ret: number

  constructor(rets: number[], errmsg = '') {
    const ret = rets.includes(STALE_TOKEN) ? STALE_TOKEN : (rets[0] ?? 0)
    const code = `RET_${ret} ${tidy(errmsg)}`.trim()
    super(`WeChat refused the call (${code})`)
    this.code = code
    this.ret = ret
  }
}

/** The server's words reach the log: one short line, without anything long enough to be an echoed secret. */
function tidy(errmsg: string): string {
  const words = errmsg.slice(0, 200).replace(/[\s\p{C}]+/gu, ' ')
  return words
    .replace(/[!-~]{20,}/g, '…')
    .trim()
    .slice(0, 60)
    .toWellFormed()
}

export function isLoggedOut(error: unknown): boolean {
  return error instanceof RefusalError && error.ret === STALE_TOKEN
}

/** Whether the connection failed or timed out, as opposed to a server having answered badly. */
export function isUnanswered(error: unknown): boolean {
  return error instanceof TransportError ? error.code === 'TIMEOUT' : !(error instanceof RefusalError)
}

/** The code that `fetch` buries under "fetch failed". Never a message, which could quote a URL or a header. */
export function errorCode(error: unknown): string {
  if (!(error instanceof Error)) return 'UNKNOWN'
  if ('code' in error && typeof error.code === 'string') return error.code
  if (error.cause instanceof Error) return errorCode(error.cause)
  return error.name === 'AbortError' ? 'ABORTED' : 'UNKNOWN'
}
