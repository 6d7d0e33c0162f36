import { writtenAt } from '../journal/records.ts'
import type { Consent } from '../prompts/consent.ts'
import { readMessage } from '../protocol/inbound.ts'
import type { Call } from './command.ts'

export function decide(consent: Consent, isYes: boolean, { sender, argument, record }: Call): string {
  const { text, raw } = record.arrival
  const { spoken = false, quote } = readMessage(raw) ?? {}
  const said = { sender, text, writtenAt: writtenAt(record), spoken, quote }
  return consent.decide(said, isYes, argument)
}
