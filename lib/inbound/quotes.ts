import mime from 'mime'
import { isMessageEntry } from '../journal/entries.ts'
import { distinctId } from '../journal/known-ids.ts'
import { readMessage, type Attachment } from '../protocol/inbound.ts'
import type { MessageRecord } from '../journal/records.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { AttachedFile, Extras } from '../journal/extras.ts'
import type { Arrival } from '../journal/message-entries.ts'
import type { Bubble } from '../journal/outbox-entries.ts'
import { searchNewestFirst } from '../journal/search.ts'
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
  session?: string
}

/** What a message id stood for in the chat of whoever quotes it, whether they wrote it or the bridge did. */
export async function lookUpQuoted(
  { journal, ledger }: { journal: Journal; ledger: Ledger },
  { arrival: { from, bot, n } }: MessageRecord,
  id: string,
  signal: AbortSignal,
): Promise<Quoted | undefined> {
  const distinct = distinctId(id, from, bot)
  const unfinished = ledger.open.get(distinct) ?? ledger.open.get(id)
  if (unfinished?.arrival.from === from && unfinished.arrival.bot === bot) {
    // Its attachments may still be on their way. Only an older message is sure not to be waiting for this one.
    if (unfinished.arrival.n >= n) return undefined
    await journal.until(() => unfinished.state !== 'received', signal)
    return written(unfinished.arrival, unfinished.extras)
  }

  // By record, as another person's message may have the same id.
  const extras = new Map<string, Extras | undefined>()
  // Without its closing quote, the id also finds the record that had to take a distinct one.
  for await (const entry of searchNewestFirst(journal.folder, JSON.stringify(id).slice(0, -1), { signal })) {
    if (entry.type === 'sent' && entry.messageId === id && entry.to === from) {
      const { clientId, n: before } = entry
      for await (const bubble of searchNewestFirst(journal.folder, JSON.stringify(clientId), { before, signal })) {
        if (bubble.type === 'bubble' && bubble.clientId === clientId)
          return { ...sent(id, bubble), session: bubble.session }
      }
      return undefined
    }
    if (!isMessageEntry(entry) || (entry.id !== id && entry.id !== distinct)) continue
    if (entry.state === 'queued') extras.set(entry.id, entry.extras)
    if (entry.state === 'received' && entry.from === from) return written(entry, extras.get(entry.id))
  }
  return undefined
}

function written({ id, text, raw }: Arrival, extras: Extras | undefined): Quoted {
  const attachments = readMessage(raw)?.attachments ?? []
  return { text, files: { messageId: id, attachments, earlier: extras?.files } }
}

function sent(id: string, { text, file, noteLength = 0 }: Bubble): Quoted {
  if (!file) return { text: text?.slice(0, text.length - noteLength) }
  const { name, size, source: path } = file
  const earlier: AttachedFile[] = [{ kind: 'file', name, size, path, mediaType: mime.getType(name) ?? undefined }]
  return { files: { messageId: id, attachments: [], earlier } }
}
