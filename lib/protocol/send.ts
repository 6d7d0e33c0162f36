import type { Client, OutboundMessage } from './client.ts'
import { errorCode, isLoggedOut, RefusalError } from './errors.ts'

export type SendResult =
  | { outcome: 'accepted'; messageId: string }
  /** Accepted without an id, which often means that the phone shows nothing. */
  | { outcome: 'unconfirmed' }
  /** `refused` may work later, `invalid` never will, and `unknown` may have arrived. */
  | { outcome: 'refused' | 'invalid' | 'unknown'; code: string }
  | { outcome: 'logged-out' }

/** Any other -2 may be a closed window, a spent quota, throttling or length: its wording does not tell which. */
const MALFORMED = /^RET_-2 .*(invalid argument|user_id required)/i

export async function send(client: Client, message: OutboundMessage, signal: AbortSignal): Promise<SendResult> {
  try {
    const messageId = await client.sendMessage(message, signal)
    return messageId ? { outcome: 'accepted', messageId } : { outcome: 'unconfirmed' }
  } catch (error) {
    if (isLoggedOut(error)) return { outcome: 'logged-out' }
    if (!(error instanceof RefusalError)) return { outcome: 'unknown', code: errorCode(error) }
    return { outcome: MALFORMED.test(error.code) ? 'invalid' : 'refused', code: error.code }
  }
}
