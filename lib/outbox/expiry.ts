import { DAY_MS } from '../store/clock.ts'
import { refTo } from './item.ts'
import { keptItems } from './mailbox.ts'
import type { OutboxSetup } from './ports.ts'
import { removeSnapshot } from './snapshots.ts'

/** A clock that is further ahead of the latest message's time than this may be wrong, so it ages nothing. */
const TRUSTED_LEAD_MS = 7 * DAY_MS

/**
 * Lets go of what would otherwise keep journal files for ever, once it is older than they may be: what is set aside,
 * what was never resent, and all that waits for someone who is no longer admitted.
 */
export function expireItems(setup: OutboxSetup): void {
  const { journal, limits, mailboxes } = setup
  const serverTime = Math.max(0, ...mailboxes.all().map((mailbox) => mailbox.serverTime ?? 0)) || Infinity
  const oldestKept = Math.min(Date.now(), serverTime + TRUSTED_LEAD_MS) - limits.retentionDays * DAY_MS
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
