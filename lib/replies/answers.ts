import { win32 } from 'node:path'
import type { OutgoingFile } from '../journal/outbox-entries.ts'
import { snapshotFolder } from '../outbox/snapshots.ts'
import { readAgentText } from '../text/agent-text.ts'
import { literal } from '../text/format.ts'
import { forEachPaced } from '../text/paced.ts'
import type { Reply } from '../journal/entries.ts'
import { enclose } from '../outbox/outbox.ts'
import type { Answer } from '../dsh/types.ts'
import type { Wording } from '../text/wording/index.ts'
import type { SentFiles } from './sent-files.ts'
import { collectDeliverables, type Deliverables } from './deliverables.ts'

/** How many files that were not sent a note names. */
const MOST_LISTED = 5
const PROMISED_FILE = /(?<![\w/\\])deliverables[/\\][\p{L}\p{N}_\-./\\]{1,200}\.[a-z\d]{1,10}\b/iu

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
  /** Notes on the files that were meant and do not go. */
  skipped: string[]
}

/** Gets an agent's text ready for the phone, with snapshots of the deliverables that it mentions or names. */
export async function packParcel(
  { config, folder, wording, sentFiles }: AnswerSetup,
  written: string,
  named: string[],
  { to, cwd, since }: Source,
): Promise<Parcel> {
  const { text, withLinks, links } = await readAgentText(written)
  const deliverables = await collectDeliverables({
    cwd,
    text: withLinks,
    named,
    since,
    wasSent: (source, stats) => sentFiles.has(to, source, stats),
    snapshotDir: snapshotFolder(folder),
    maxBytes: config.maxAttachmentBytes,
  })
  const skipped = await notesOn(deliverables, links, wording.answer)
  // The briefing says that writing such a path sends the file, so the agent believes that it has.
  const [promised] = (deliverables.files.length + skipped.length === 0 && PROMISED_FILE.exec(text)) || []
  if (promised) skipped.push(wording.answer.fileMissing(literal(promised)))
  return { text, files: deliverables.files, skipped }
}

async function notesOn(deliverables: Deliverables, links: string[], words: Wording['answer']): Promise<string[]> {
  const { files, skipped, surplus, sentBefore } = deliverables
  const notes = skipped
    .slice(0, MOST_LISTED)
    .map(({ name, source, reason }) => words.fileSkipped(literal(name), literal(source), words.skipReason[reason]))
  if (skipped.length > MOST_LISTED) notes.push(words.moreSkipped(skipped.length - MOST_LISTED))
  if (surplus.length > 0) notes.push(words.tooManyFiles(files.length, surplus.length))

  // A link may be written in the style of any system; `win32` takes both kinds of separator.
  const sources = [...[...files, ...skipped].map(({ source }) => source), ...surplus, ...sentBefore]
  const accountedFor = new Set(sources.map((source) => win32.basename(source)))
  const unsent: string[] = []
  await forEachPaced(links, (path) => accountedFor.has(win32.basename(path)) || unsent.push(path))
  if (unsent.length > 0) notes.push(words.linksNotSent(unsent.slice(0, MOST_LISTED).map(literal), unsent.length))
  return notes
}
