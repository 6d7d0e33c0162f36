import { randomBytes } from 'node:crypto'

/** WeChat shows one bubble for each `client_id`, however often it is sent. */
export function newClientId(): string {
  return `dsh-wechat-queue:${Date.now()}-${randomBytes(4).toString('hex')}`
}
