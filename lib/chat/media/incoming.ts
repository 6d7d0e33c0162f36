import type { Attachment, Inbound } from '../../protocol/inbound.ts'
import { MediaError, type MediaErrorCode } from '../../protocol/media-error.ts'
import { selectPartial } from '../../protocol/quote.ts'
import type { MessageRecord } from '../../queue/ledger.ts'
import type { AttachedFile, Extras } from '../../queue/lines.ts'
import { faultOf } from '../../store/errors.ts'
import type { Chat } from '../chat.ts'
import { saveAttachment } from './attachments.ts'
import { lookUpQuoted } from './quotes.ts'

/** For the agent, who passes it on in the user's language. */
const PROBLEMS: Record<MediaErrorCode, string> = {
  'no-reference': 'WeChat gave no way to download it, as happens with very large files',
  'too-large': 'it is too large for the size limit (maxAttachmentBytes)',
  'not-found': 'WeChat no longer has it (not found)',
  corrupt: 'it arrived damaged and could not be decrypted whole',
  stalled: 'the download stalled',
  network: 'the download failed because of the network',
  refused: 'WeChat refused the download',
  'untrusted-host': 'its address is not one of WeChat’s',
  'logged-out': 'the WeChat login has ended',
  disk: 'it could not be written to the disk',
}

/** Downloads a message's attachments and finds what it quotes. One that fails becomes a note; the rest go on. */
export async function fetchExtras(
  chat: Chat,
  record: MessageRecord,
  message: Inbound,
  signal: AbortSignal,
): Promise<Extras> {
  await chat.journal.synced()
  const save = (attachments: Attachment[], firstIndex: number): Promise<AttachedFile[]> =>
    Promise.all(attachments.map((attachment, index) => fetchFile(chat, record, attachment, firstIndex + index, signal)))

  const findQuote = async (): Promise<Extras['quote']> => {
    if (!message.quote) return undefined
    const { messageId, text, title, attachments, partial } = message.quote
    const known = messageId && !text ? await lookUpQuoted(chat, record.arrival.from, messageId, signal) : undefined
    const files = known?.files ?? (await save(attachments, message.attachments.length))
    const whole = text ?? known?.text ?? title
    return {
      text: whole && partial ? selectPartial(whole, partial) : whole,
      files: files.length > 0 ? files : undefined,
    }
  }

  const [files, quote] = await Promise.all([save(message.attachments, 0), findQuote()])
  return { spoken: message.spoken || undefined, files: files.length > 0 ? files : undefined, quote }
}

async function fetchFile(
  chat: Chat,
  record: MessageRecord,
  attachment: Attachment,
  index: number,
  signal: AbortSignal,
): Promise<AttachedFile> {
  const { config, link, log } = chat
  const download = async (path: string): Promise<{ size: number }> => {
    const { connection } = link
    if (!connection) throw new MediaError('logged-out', 'nobody is logged in')
    const deadline = AbortSignal.any([signal, AbortSignal.timeout(config.turnMaxMs)])
    return connection
      .download(attachment, { path, maxBytes: config.maxAttachmentBytes }, deadline)
      .catch((error: unknown) => {
        // A new login closed the connection under it.
        if (link.connection && link.connection !== connection) return download(path)
        throw error
      })
  }
  try {
    const cwd = await folderFor(chat, record, signal)
    const saved = await saveAttachment({ attachment, messageId: record.id, index, cwd, download })
    log.info('attachment saved', { id: record.id, kind: saved.kind, bytes: saved.size })
    return saved
  } catch (error) {
    signal.throwIfAborted()
    const { code } = faultOf(error)
    log.warn('attachment failed', { id: record.id, kind: attachment.kind, code })
    const problem = error instanceof MediaError ? PROBLEMS[error.code] : `it could not be saved (${code})`
    return { kind: attachment.kind, name: attachment.name, size: attachment.size, problem }
  }
}

/** The working directory of the conversation that this message will go to. */
async function folderFor({ queue, conversations }: Chat, record: MessageRecord, signal: AbortSignal): Promise<string> {
  const { from, n } = record.arrival
  // A command ahead of it may still change the conversation.
  await queue.until(
    () => ![...queue.ledger.lane(from)].some(({ arrival }) => arrival.kind === 'command' && arrival.n < n),
    signal,
  )
  const conversation = await conversations.reach(from).catch(() => undefined) // Its turn will report that.
  return conversation?.cwd ?? conversations.recipeOf(from).cwd
}
