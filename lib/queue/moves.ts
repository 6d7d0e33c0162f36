import type { Journal } from '../store/journal.ts'
import type { Reply } from './desk.ts'
import type { MessageRecord } from './ledger.ts'
import type { Outcome } from './lines.ts'

/** Ends messages together, in one write. The reply goes on the first one's line. */
export function endMessages(journal: Journal, records: readonly MessageRecord[], outcome: Outcome, reply: Reply): void {
  journal.atomically(() => {
    records.forEach(({ id }, index) => journal.append({ id, ...outcome, ...(index === 0 ? reply : {}) }))
  })
}
