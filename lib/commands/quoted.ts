import type { MessageRecord } from '../journal/records.ts'
import { readMessage } from '../protocol/inbound.ts'

/** Whether a command quotes one of a request's messages. Phones give the quoted message's id, or else its words. */
export function isQuotedBy(command: MessageRecord, request: readonly MessageRecord[]): boolean {
  const { messageId, text } = readMessage(command.arrival.raw)?.quote ?? {}
  return request.some(({ arrival }) => (messageId ? readMessage(arrival.raw)?.id === messageId : arrival.text === text))
}
