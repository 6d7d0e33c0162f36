import type { Journal } from '../journal/journal.ts'
import type { Outbox } from '../outbox/outbox.ts'
import type { Access } from '../people/access.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { Log } from '../store/log.ts'
import type { Wording } from '../text/wording/index.ts'

interface Parts {
  access: Access
  journal: Journal
  ledger: Ledger
  log: Log
  outbox: Outbox
  wording: Wording
}

/** While the journal cannot be written, tells each sender who is kept waiting by that, once. */
export function announceDiskFaults({ access, journal, ledger, log, outbox, wording }: Parts): void {
  const told = new Set<string>()
  let mended = new AbortController()
  let lastCode: string | undefined
  const tell = (): void => {
    if (!journal.fault) return
    for (const sender of access.admitted()) {
      if (told.has(sender)) continue
      const isWaiting = ledger.lane(sender).size > 0 || outbox.status(sender).held > 0
      if (!isWaiting) continue
      told.add(sender)
      outbox.postPassing(
        { to: sender, kind: 'disk-notice', text: wording.notice.diskFault(journal.fault.code) },
        mended.signal,
      )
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
