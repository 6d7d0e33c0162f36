import type { OutgoingFile } from '../journal/outbox-entries.ts'
import { snapshotFolder } from '../outbox/snapshots.ts'
import { forWeChat } from '../text/markdown.ts'
import type { Reply } from '../journal/entries.ts'
import { enclose } from '../outbox/outbox.ts'
import type { Answer } from '../queue/agent.ts'
import type { Wording } from '../text/wording/index.ts'
import type { SentFiles } from './sent-files.ts'
import { collectDeliverables } from './deliverables.ts'

export interface AnswerSetup {
  folder: string
  config: { maxAttachmentBytes: number }
  wording: Wording
  sentFiles: SentFiles
}

/** The turn that an answer or a notification comes from. */
export interface Source {
  to: string
  /** The id of the record that leads the turn. */
  message?: string
  cwd: string
  /** When the turn began. */
  since: number
}

/** An agent's answer, as what goes into the outbox. */
export async function replyFor(setup: AnswerSetup, source: Source, answer: Answer): Promise<Reply> {
  const { empty, truncated } = setup.wording.answer
  const { text, files, skipped } = await packParcel(setup, answer.text, answer.presented, source)
  const paragraphs = [text || (answer.truncated ? '' : empty), answer.truncated ? truncated : '', ...skipped]
  const { to, message } = source
  return enclose({ to, kind: 'answer', message, text: paragraphs.filter(Boolean).join('\n\n'), files })
}

export interface Parcel {
  text: string
  files: OutgoingFile[]
  /** One sentence for each file that was meant and cannot go. */
  skipped: string[]
}

/** Gets an agent's text ready for the phone, with snapshots of the deliverables that it mentions or names. */
export async function packParcel(
  { config, folder, wording }: AnswerSetup,
  text: string,
  named: string[],
  { cwd }: Source,
): Promise<Parcel> {
  const snapshotDir = snapshotFolder(folder)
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
