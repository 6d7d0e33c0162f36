/** Journals what became of a bubble. */
import type { Bubble, BubbleOutcome } from '../journal/outbox-entries.ts'
import { nextUpload, type Item } from './item.ts'
import { itemsOf, type Mailbox } from './mailbox.ts'
import { failureNotice, resendNotice } from './notices.ts'
import type { OutboxSetup } from './ports.ts'
import { removeSnapshot } from './snapshots.ts'

export function recordOutcome(
  setup: OutboxSetup,
  { to, clientId, parts, file }: Bubble,
  result: { outcome: BubbleOutcome; code?: string },
): void {
  const { journal, mailboxes, wording } = setup
  const mailbox = mailboxes.of(to)
  const notice = result.outcome === 'aside' ? failureNotice(itemsOf(mailbox, parts), wording) : undefined
  journal.append({ type: 'sent', to, clientId, parts, ...result, out: notice })
  if (result.outcome !== 'accepted') return
  if (file) removeSnapshot(setup, file)
  // Only a confirmed send shows that a silent block is over. Before that, the offer would be lost as well.
  const out = resendNotice(mailbox, wording)
  if (out) journal.append({ type: 'post', out })
}

/**
 * WeChat refuses a closed window, a penalty and a text that is too long with the same code. Only the first send
 * after a message from the user tells them apart, and only if it is refused more than once.
 */
export function judgeRefusal(mailbox: Mailbox, [first]: Item[], refusal: 'refused' | 'invalid'): BubbleOutcome {
  if (!first) return 'refused'
  if (refusal === 'invalid') return 'aside'
  // A notice is short and plain, so its content is not the cause, and nothing behind it should be set aside.
  if (!mailbox.isFresh || first.kind.endsWith('-notice') || first.strikes === 0) return 'refused'
  return first.limit === undefined && !nextUpload(first) ? 'halved' : 'aside'
}
