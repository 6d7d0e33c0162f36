import { DAY_MS } from './budget.ts'
import { refTo } from './item.ts'
import { keptItems } from './mailbox.ts'
import type { OutboxSetup } from './ports.ts'
import { removeSnapshot } from './snapshots.ts'

/**
 * Lets go of what would otherwise keep journal files for ever, once it is older than they may be: what is set aside,
 * what was never resent, and all that waits for someone who is no longer admitted.
 */
export function expireItems(setup: OutboxSetup): void {
  const { journal, limits, mailboxes } = setup
  const oldestKept = Date.now() - limits.retentionDays * DAY_MS
  // While the owner is logged out nobody is admitted, and nobody has been removed.
  const isAnyoneAdmitted = mailboxes.all().some(({ to }) => setup.admits(to))
  for (const mailbox of mailboxes.all()) {
    const { to, undelivered } = mailbox
    const isRemoved = isAnyoneAdmitted && !setup.admits(to)
    const expired = keptItems(mailbox).filter(
      ({ key, aside, postedAt }) => postedAt < oldestKept && (isRemoved || aside !== undefined || undelivered.has(key)),
    )
    if (expired.length > 0) journal.append({ type: 'expire', to, items: expired.map(refTo) })
    for (const { file } of expired) if (file) removeSnapshot(setup, file)
  }
}
