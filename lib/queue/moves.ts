import type { Journal } from '../journal/journal.ts'
import type { Reply } from './desk.ts'
import type { MessageRecord } from './ledger.ts'
import type { Outcome } from '../journal/message-entries.ts'

/** Ends messages together, in one write. The reply goes on the first one's line, and the others point to it. */
export function endMessages(journal: Journal, records: readonly MessageRecord[], outcome: Outcome, reply: Reply): void {
  const lead = records[0]?.id
  journal.atomically(() => {
    for (const { id } of records) journal.append({ id, ...outcome, ...(id === lead ? reply : { with: lead }) })
  })
}
