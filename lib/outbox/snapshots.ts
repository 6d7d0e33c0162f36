import { readdir, rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { unlessMissing } from '../store/files.ts'
import type { OutgoingFile } from './lines.ts'
import type { Mailboxes } from './mailboxes.ts'
import type { OutboxSetup } from './ports.ts'

/** Holds the copies of files that wait to be sent. */
export function snapshotFolder(dataFolder: string): string {
  return join(dataFolder, 'outbox')
}

/** Removes what a crash left there. Call it before anything can take a new snapshot. */
export async function removeStraySnapshots(dataFolder: string, mailboxes: Mailboxes): Promise<void> {
  const folder = snapshotFolder(dataFolder)
  const items = mailboxes.all().flatMap((mailbox) => [...mailbox.items.values()])
  const wanted = new Set(items.map(({ file }) => file && basename(file.path)))
  for (const name of (await unlessMissing(readdir(folder))) ?? []) {
    if (!wanted.has(name)) await rm(join(folder, name), { force: true, recursive: true })
  }
}

/** Removes a copy that is no longer needed, once the journal says so for good. */
export function removeSnapshot({ journal, log }: OutboxSetup, file: OutgoingFile): void {
  journal
    .synced()
    .then(() => rm(file.path, { force: true }))
    .catch((error: unknown) => log.error('snapshot not removed', error))
}
