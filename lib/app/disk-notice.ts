import type { Chat } from './chat.ts'

/** While the journal cannot be written, tells each sender who is kept waiting by that, once. */
export function announceDiskFaults({ access, journal, log, outbox, queue, wording }: Chat): void {
  const told = new Set<string>()
  let mended = new AbortController()
  let lastCode: string | undefined
  const tell = (): void => {
    if (!journal.fault) return
    for (const sender of queue.senders()) {
      if (told.has(sender) || !access.roleOf(sender)) continue
      const isWaiting = queue.ledger.lane(sender).size > 0 || outbox.status(sender).held > 0
      if (!isWaiting) continue
      told.add(sender)
      outbox.postUnjournaled({ to: sender, text: wording.notice.diskFault(journal.fault.code), signal: mended.signal })
    }
  }
  journal.on('entry', tell)
  journal.on('fault', (fault) => {
    if (fault) {
      log.warn('journal cannot be written; polling waits', { code: fault.code })
      tell()
    } else {
      // With the cause again, as a full disk has swallowed the line above.
      log.info('journal can be written again', { after: lastCode })
      told.clear()
      mended.abort()
      mended = new AbortController()
    }
    lastCode = fault?.code
  })
}
