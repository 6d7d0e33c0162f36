import type { OutgoingFile } from '../../outbox/lines.ts'
import { snapshotFolder } from '../../outbox/snapshots.ts'
import { forWeChat } from '../../text/markdown.ts'
import type { Chat } from '../chat.ts'
import { collectDeliverables } from './deliverables.ts'

export interface Parcel {
  text: string
  files: OutgoingFile[]
  /** One sentence for each file that was meant and cannot go. */
  skipped: string[]
}

/** Gets an agent's text ready for the phone, with snapshots of the deliverables that it mentions or names. */
export async function packParcel(
  { config, journal, wording }: Chat,
  text: string,
  named: string[],
  cwd: string,
): Promise<Parcel> {
  const snapshotDir = snapshotFolder(journal.folder)
  const { files, skipped } = await collectDeliverables({
    cwd,
    text,
    named,
    snapshotDir,
    maxBytes: config.maxAttachmentBytes,
  })
  const { fileSkipped, skipReason } = wording.answer
  return {
    text: forWeChat(text),
    files,
    skipped: skipped.map(({ name, source, reason }) => fileSkipped(name, source, skipReason[reason])),
  }
}
