/** What the outbox itself tells the user. */
import type { Outgoing } from '../journal/outbox-entries.ts'
import { newClientId } from './client-id.ts'
import { countAnswers, isPassing, isUnconfirmed, type Item } from './item.ts'
import type { Mailbox } from './mailbox.ts'
import type { OutboxWording } from './ports.ts'

/** The notice that the next bubble of these items cannot be sent. Whoever posted a prompt reads its fate instead. */
export function failureNotice(items: Item[], wording: OutboxWording): Outgoing[] | undefined {
  const item = items.find((each) => !isPassing(each) && each.kind !== 'aside-notice')
  if (!item) return undefined
  const { to, message, session, file, asFile } = item
  const aboutText = asFile ? wording.fullTextNotSent : wording.partSetAside
  const text = file ? wording.fileNotSent(file.name, file.source) : aboutText
  return [{ key: newClientId(), to, kind: 'aside-notice', message, session, text }]
}

/** Offers /resend, unless that has been done for all the answers that WeChat did not confirm. */
export function resendNotice({ to, undelivered }: Mailbox, wording: OutboxWording): Outgoing[] | undefined {
  const unconfirmed = [...undelivered.values()].filter(isUnconfirmed)
  if (unconfirmed.every((item) => item.resendOffered)) return undefined
  return [{ key: newClientId(), to, kind: 'resend-notice', text: wording.offerResend(countAnswers(unconfirmed)) }]
}
