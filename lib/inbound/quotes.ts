import mime from 'mime'
import { isMessageEntry, type Entry } from '../journal/entries.ts'
import { readMessage, type Attachment } from '../protocol/inbound.ts'
import type { Ledger, MessageRecord } from '../queue/ledger.ts'
import type { Arrival, AttachedFile, Extras } from '../journal/message-entries.ts'
import { searchJournal } from '../journal/reader.ts'
import type { Journal } from '../journal/journal.ts'

/** The files of one message: what WeChat said of them, and what became of them if they were fetched before. */
export interface FileSet {
  messageId: string
  attachments: Attachment[]
  earlier?: AttachedFile[]
}

interface Quoted {
  text?: string
  files?: FileSet
}

/** What a message id stood for in the chat of whoever quotes it, whether they wrote it or the bridge did. */
export async function lookUpQuoted(
  { journal, ledger }: { journal: Journal; ledger: Ledger },
  { arrival: { from, n } }: MessageRecord,
  id: string,
  signal: AbortSignal,
): Promise<Quoted | undefined> {
  const unfinished = ledger.open.get(id)
  if (unfinished?.arrival.from === from) {
    // Its attachments may still be on their way. Waiting for any but an older message could be for ever.
    if (unfinished.arrival.n >= n) return undefined
    await journal.until(() => unfinished.state !== 'received', signal)
    return written(unfinished.arrival, unfinished.extras)
  }

  const mentions = await searchJournal(journal.folder, JSON.stringify(id))
  const changes = mentions.filter(isMessageEntry).filter((line) => line.id === id)
  const arrival = changes.find((line) => line.state === 'received')
  if (arrival?.from === from) return written(arrival, changes.find((line) => line.state === 'queued')?.extras)
  return sentTo(from, id, mentions, journal.folder)
}

function written({ id, text, raw }: Arrival, extras: Extras | undefined): Quoted {
  const attachments = readMessage(raw)?.attachments ?? []
  return { text, files: { messageId: id, attachments, earlier: extras?.files } }
}

async function sentTo(reader: string, id: string, mentions: Entry[], folder: string): Promise<Quoted | undefined> {
  const sent = mentions.find((line) => line.type === 'sent' && line.messageId === id && line.to === reader)
  if (sent?.type !== 'sent') return undefined
  const tries = await searchJournal(folder, JSON.stringify(sent.clientId))
  const bubble = tries.find((line) => line.type === 'bubble' && line.clientId === sent.clientId)
  if (bubble?.type !== 'bubble') return undefined
  const { text, file, noteLength = 0 } = bubble
  if (!file) return { text: text?.slice(0, text.length - noteLength) }
  const { name, size, source: path } = file
  const earlier: AttachedFile[] = [{ kind: 'file', name, size, path, mediaType: mime.getType(name) ?? undefined }]
  return { files: { messageId: id, attachments: [], earlier } }
}
