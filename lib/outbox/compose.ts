import { newClientId, type Bubble, type OutgoingKind, type Part } from '../journal/outbox-entries.ts'
import type { Item } from './mailbox.ts'

const SEPARATOR = '\n\n———\n\n'
const SHORTEST_BUBBLE = 40

const RANK: Record<OutgoingKind, number> = {
  'aside-notice': 0,
  reply: 0,
  prompt: 0,
  answer: 1,
  notification: 1,
  progress: 2,
}

/** Gives the bubble of a text that begins at `offset` and has at most `limit` characters. */
export type Cutter = (offset: number, limit: number) => { text: string; end: number }

export interface Layout {
  bubbleChars: number
  /** Set if this is the last bubble that the budget allows. */
  lastNote?: string
  cutterOf(item: Item): Cutter
  /** The item that refers to a file's finished upload. */
  uploadOf(item: Item): object | undefined
}

/** Makes the next bubble from the items that may go now, or none if they all wait for an upload. */
export function composeBubble(items: Item[], layout: Layout): Bubble | undefined {
  const ready = items.filter((item) => !item.file || layout.lastNote !== undefined || layout.uploadOf(item))
  const ranked = ready.sort((a, b) => RANK[a.kind] - RANK[b.kind])
  // A file cannot carry the note, so it never takes the last send.
  const candidates = layout.lastNote === undefined ? ranked : ranked.filter((item) => !item.file)
  const [first] = candidates
  if (!first) return ranked[0] && { to: ranked[0].to, clientId: newClientId(), parts: [], text: layout.lastNote }
  const address = { to: first.to, clientId: first.tried ? newClientId() : first.key }
  if (first.file) return { ...address, parts: [partOf(first, 0)], item: layout.uploadOf(first), file: first.file }

  const note = noteAfterText(layout.lastNote)
  const room = Math.max(SHORTEST_BUBBLE, Math.min(layout.bubbleChars - note.length, first.limit ?? Infinity))
  const opening = layout.cutterOf(first)(first.offset, room)
  const parts = [partOf(first, opening.end)]
  let text = opening.text
  // Such a notice is never set aside itself, so after a refusal it goes alone: its company may be to blame.
  const takesCompany = opening.end === first.text?.length && !(first.kind === 'aside-notice' && first.tried)
  // What follows a finished text joins it, if it fits whole. The first that does not ends the bubble, to keep the order.
  for (const item of takesCompany ? candidates.slice(1) : []) {
    const left = room - text.length - SEPARATOR.length
    if (item.text === undefined || item.text.length - item.offset > left) break
    const rest = layout.cutterOf(item)(item.offset, room)
    if (rest.end < item.text.length || rest.text.length > left) break
    text += SEPARATOR + rest.text
    parts.push(partOf(item, rest.end))
  }
  return { ...address, parts, text: text + note, noteLength: note.length || undefined }
}

export function noteAfterText(note: string | undefined): string {
  return note === undefined ? '' : `\n\n${note}`
}

function partOf({ key, message }: Item, end: number): Part {
  return { key, end, message }
}
