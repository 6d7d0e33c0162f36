import type { OutboxLine } from '../../outbox/lines.ts'
import { isStateLine, type Extras } from '../../queue/lines.ts'
import { searchJournal } from '../../store/journal-reader.ts'
import type { Chat } from '../chat.ts'

/** What a message id stood for in this sender's chat, whether they wrote it or the bridge did. */
export async function lookUpQuoted(
  { journal, queue }: Chat,
  sender: string,
  id: string,
  signal: AbortSignal,
): Promise<Extras['quote']> {
  const unfinished = queue.ledger.open.get(id)
  if (unfinished?.arrival.from === sender) {
    // Its attachments may still be on their way.
    await queue.until(() => unfinished.state !== 'received', signal)
    return { text: unfinished.arrival.text, files: unfinished.extras?.files }
  }

  const mentions = await searchJournal(journal.folder, JSON.stringify(id))
  const changes = mentions.filter(isStateLine).filter((line) => line.id === id)
  const arrival = changes.find((line) => line.state === 'received')
  if (arrival?.from === sender)
    return { text: arrival.text, files: changes.find((line) => line.state === 'queued')?.extras?.files }

  const sent = (mentions as OutboxLine[]).find(
    (line) => line.type === 'sent' && line.messageId === id && line.to === sender,
  )
  if (sent?.type !== 'sent') return undefined
  const tries = (await searchJournal(journal.folder, JSON.stringify(sent.clientId))) as OutboxLine[]
  const bubble = tries.find((line) => line.type === 'bubble' && line.clientId === sent.clientId)
  if (bubble?.type !== 'bubble') return undefined
  const { text, file, noteLength = 0 } = bubble
  return {
    text: text?.slice(0, text.length - noteLength),
    files: file && [{ kind: 'file', name: file.name, size: file.size, path: file.source }],
  }
}
