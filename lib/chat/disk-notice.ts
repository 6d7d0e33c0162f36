import type { Chat } from './chat.ts'

/** While the journal cannot be written, tells each sender who is kept waiting by that, once. */
export function announceDiskFaults({ access, journal, log, outbox, queue, wording }: Chat): void {
  const told = new Set<string>()
  const tell = (): void => {
    if (!journal.fault) return
    for (const sender of queue.senders()) {
      const isWaiting = queue.ledger.lane(sender).size > 0 || outbox.status(sender).held > 0
      if (!isWaiting || told.has(sender) || !access.roleOf(sender)) continue
      told.add(sender)
      outbox.postUnjournaled(sender, wording.notice.diskFault(journal.fault.code))
    }
  }
  journal.on('entry', tell)
  journal.on('fault', (fault) => {
    if (fault) log.warn('journal cannot be written; polling waits', { code: fault.code })
    else log.info('journal can be written again')
    if (fault) tell()
    else told.clear()
  })
}
