import { readdir, rm } from 'node:fs/promises'
import { join, win32 } from 'node:path'
import { unlessMissing } from '../store/files.ts'
import type { OutgoingFile } from '../journal/outbox-entries.ts'
import { keptItems } from './mailbox.ts'
import type { Mailboxes } from './mailboxes.ts'
import type { OutboxSetup } from './ports.ts'

/** Holds the copies of files that wait to be sent or resent. */
export function snapshotFolder(dataFolder: string): string {
  return join(dataFolder, 'outbox')
}

/** Only the name of the journaled path counts, as the data folder may have been moved or copied since. */
export function snapshotPath(dataFolder: string, { path }: OutgoingFile): string {
  return join(snapshotFolder(dataFolder), win32.basename(path))
}

/** Removes what a crash left there. Call it before anything can take a new snapshot. */
export async function removeStraySnapshots(dataFolder: string, mailboxes: Mailboxes): Promise<void> {
  const folder = snapshotFolder(dataFolder)
  const items = mailboxes.all().flatMap(keptItems)
  const wanted = new Set(items.map(({ file }) => file && snapshotPath(dataFolder, file)))
  for (const name of (await unlessMissing(readdir(folder))) ?? []) {
    const path = join(folder, name)
    // One that a virus scanner holds open must not keep the bridge from starting. The next start removes it.
    if (!wanted.has(path)) await rm(path, { force: true, recursive: true }).catch(() => undefined)
  }
}

/** Removes a copy that is no longer needed, once the journal says so for good. */
export function removeSnapshot({ journal, log }: OutboxSetup, file: OutgoingFile): void {
  journal
    .synced()
    .then(() => rm(snapshotPath(journal.folder, file), { force: true }))
    .catch((error: unknown) => log.error('snapshot not removed', error))
}
