import type { Bubble, OutgoingKind, Part } from '../journal/outbox-entries.ts'
import { localTime } from '../store/files.ts'
import { newClientId } from './client-id.ts'
import { cut, needsFile } from './cutting.ts'
import { charactersLeft, isAnswer, nextUpload, refTo, type Item } from './item.ts'
import type { OutboxSetup } from './ports.ts'
import type { Upload } from './uploader.ts'

const SEPARATOR = '\n\n———\n\n'
const SHORTEST_BUBBLE = 40
/** An answer that has waited this long is marked with its time. */
const LATE_MS = 15 * 60_000

const RANK: Record<OutgoingKind, number> = {
  'disk-notice': 0,
  'aside-notice': 0,
  'resend-notice': 0,
  reply: 0,
  prompt: 0,
  answer: 1,
  notification: 1,
  progress: 2,
}

export interface Layout {
  /** Set if this is the last bubble that the budget allows. */
  lastNote?: string
  /** The item's finished upload. */
  uploadOf(item: Item): Upload | undefined
}

type Content = Omit<Bubble, 'to' | 'clientId'>

/** Makes the next bubble from the items that may go now, or none if they all wait for an upload. */
export function composeBubble(setup: OutboxSetup, items: Item[], layout: Layout): Bubble | undefined {
  const { lastNote } = layout
  // Answers wait for a prompt's document, as they could use up the sends that it needs.
  const isDocumentDue = items.some((item) => nextUpload(item) === 'document')
  const ranked = items.filter(({ kind }) => !isDocumentDue || RANK[kind] === 0)
  ranked.sort((a, b) => RANK[a.kind] - RANK[b.kind])
  // A file cannot carry the note, so it never takes the last send.
  const [first, ...others] = ranked.filter((item) => !nextUpload(item) || (!lastNote && layout.uploadOf(item)))
  if (!first) {
    const to = lastNote && ranked[0]?.to
    return to ? { to, clientId: newClientId(), parts: [], text: lastNote, noteLength: lastNote.length } : undefined
  }
  const upload = layout.uploadOf(first)
  return {
    to: first.to,
    clientId: first.tried ? newClientId() : first.key,
    session: first.session,
    urgent: first.kind === 'disk-notice' || undefined,
    ...(upload ? fileContent(first, upload) : textContent(setup, first, others, lastNote ? `\n\n${lastNote}` : '')),
  }
}

function fileContent(item: Item, upload: Upload): Content {
  const { file, text = '' } = item
  return { parts: [partOf(item, text.length)], item: upload.item, file, documentName: file ? undefined : upload.name }
}

function textContent(setup: OutboxSetup, first: Item, others: Item[], note: string): Content {
  const room = Math.min(setup.limits.bubbleChars - note.length, first.limit ?? Infinity)
  const fileNote = needsFile(setup, first) ? `\n\n${setup.wording.fullTextFollows}` : ''
  const start = nextText(setup, first, room - fileNote.length)
  const parts: Part[] = [{ ...partOf(first, start.end), opening: fileNote ? true : undefined }]
  let text = start.text + fileNote
  // What follows a finished text joins it, if it fits whole. The first that does not ends the bubble, to keep the order.
  for (const item of start.end === first.text?.length ? others : []) {
    const left = room - text.length - SEPARATOR.length
    if (!canShare(first, item) || charactersLeft(item) > left) break
    const rest = nextText(setup, item, room)
    if (rest.end !== item.text?.length || rest.text.length > left) break
    text += SEPARATOR + rest.text
    parts.push(partOf(item, rest.end))
    if (item.document) break
  }
  return { parts, text: text + note, noteLength: note.length || undefined }
}

function canShare(first: Item, item: Item): boolean {
  // Such a notice is never set aside itself, so after a refusal it goes alone: the other text may be the cause.
  if (first.kind === 'aside-notice' && first.tried) return false
  return !first.document && !nextUpload(item) && item.session === first.session
}

function nextText(setup: OutboxSetup, item: Item, room: number): { text: string; end: number } {
  const mark = lateMark(setup, item)
  const { text, end } = cut(setup, item.text ?? '', item.offset, Math.max(SHORTEST_BUBBLE, room - mark.length))
  return { text: mark + text, end }
}

function lateMark({ wording }: OutboxSetup, item: Item): string {
  const now = Date.now()
  if (!isAnswer(item) || item.offset > 0 || now - item.postedAt < LATE_MS) return ''
  const posted = localTime(item.postedAt)
  const isToday = posted.slice(0, 10) === localTime(now).slice(0, 10)
  return `${wording.writtenAt(posted.slice(isToday ? 11 : 5, 16))}\n\n`
}

function partOf(item: Item, end: number): Part {
  return { ...refTo(item), end }
}
