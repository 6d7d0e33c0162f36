import * as v from 'valibot'
import { type Account, AccountSchema } from './account.ts'
import { errorCode, TransportError } from './errors.ts'
import { text } from './fields.ts'
import { isSafeBaseUrl, isTrusted } from './origins.ts'
import type { Timings } from './timings.ts'
import { request } from './wire.ts'

const MOST_KNOWN_TOKENS = 10

const filled = v.pipe(v.string(), v.nonEmpty())
const CodeSchema = v.object({ qrcode: filled, qrcode_img_content: filled })
const StatusSchema = v.object({
  status: text,
  bot_token: text,
  ilink_bot_id: text,
  ilink_user_id: text,
  baseurl: text,
  redirect_host: text,
})

export interface LoginServer {
  baseUrl: string
  /** Newest first. WeChat answers "already bound" if one of them is the scanning user's. */
  knownTokens: string[]
  timings: Timings
}

export interface QrCode {
  /** For polling only. A phone makes nothing of it. */
  key: string
  link: string
  pollAt: string
}

export type Status =
  | { type: 'wait' | 'scanned' | 'need-digits' | 'blocked' | 'expired' | 'already-bound' }
  | { type: 'incomplete' | 'untrusted-host' }
  | { type: 'redirect'; pollAt: string }
  | { type: 'confirmed'; account: Account }
  | { type: 'trouble'; code: string }

export async function fetchCode({ baseUrl, knownTokens, timings }: LoginServer, signal: AbortSignal): Promise<QrCode> {
  if (!isSafeBaseUrl(baseUrl)) throw new TransportError('UNSAFE_BASE_URL')
  const body = { local_token_list: knownTokens.slice(0, MOST_KNOWN_TOKENS) }
  const call = { baseUrl, endpoint: 'get_bot_qrcode', query: { bot_type: '3' }, body, timeoutMs: timings.call, signal }
  const { qrcode, qrcode_img_content } = (await request(call, CodeSchema)).body
  return { key: qrcode, link: qrcode_img_content, pollAt: baseUrl }
}

/** One long poll. Never rejects. */
export async function fetchStatus(
  { baseUrl, timings }: LoginServer,
  code: QrCode,
  digits: string | undefined,
  signal: AbortSignal,
): Promise<Status> {
  const query = { qrcode: code.key, ...(digits && { verify_code: digits }) }
  const timeoutMs = timings.longPoll + timings.pollGrace
  try {
    const call = { baseUrl: code.pollAt, endpoint: 'get_qrcode_status', query, timeoutMs, signal }
    return readStatus((await request(call, StatusSchema)).body, baseUrl)
  } catch (error) {
    return { type: 'trouble', code: errorCode(error) }
  }
}

function readStatus(answer: v.InferOutput<typeof StatusSchema>, configured: string): Status {
  // It also comes as part of longer names, such as confirmed_but_need_verifycode.
  if (answer.status?.includes('need_verifycode')) return { type: 'need-digits' }
  switch (answer.status) {
    case 'scaned':
      return { type: 'scanned' }
    case 'verify_code_blocked':
      return { type: 'blocked' }
    case 'expired':
      return { type: 'expired' }
    case 'binded_redirect':
      return { type: 'already-bound' }
    case 'scaned_but_redirect':
      return answer.redirect_host ? readRedirect(answer.redirect_host, configured) : { type: 'scanned' }
    case 'confirmed':
      return readConfirmation(answer, configured)
    default:
      return { type: 'wait' }
  }
}

function readRedirect(host: string, configured: string): Status {
  const pollAt = host === URL.parse(configured)?.host ? configured : `https://${host}`
  return isTrusted(pollAt, configured) ? { type: 'redirect', pollAt } : { type: 'untrusted-host' }
}

/** An untrusted `baseurl` is dropped, and the login kept: the old token is already dead. */
function readConfirmation(answer: v.InferOutput<typeof StatusSchema>, configured: string): Status {
  const { ilink_bot_id: botId, bot_token: token, ilink_user_id: userId, baseurl } = answer
  const baseUrl = baseurl && isTrusted(baseurl, configured) ? baseurl : undefined
  const account = v.safeParse(AccountSchema, { botId, token, userId, baseUrl })
  return account.success ? { type: 'confirmed', account: account.output } : { type: 'incomplete' }
}
