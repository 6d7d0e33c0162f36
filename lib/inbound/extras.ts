import { stat } from 'node:fs/promises'
import pTimeout from 'p-timeout'
import { withDeadline } from '../protocol/deadline.ts'
import type { Attachment, Inbound, Quote } from '../protocol/inbound.ts'
import { MediaError, type MediaErrorCode } from '../protocol/media-error.ts'
import { selectPartial } from '../protocol/quote.ts'
import type { MessageRecord } from '../journal/records.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { AttachedFile, Extras } from '../journal/extras.ts'
import { faultOf } from '../store/errors.ts'
import type { Journal } from '../journal/journal.ts'
import type { Target } from '../journal/message-entries.ts'
import type { Log } from '../store/log.ts'
import type { Link } from '../wechat/link.ts'
import { saveAttachment } from './attachments.ts'
import { keyedLimit } from './keyed-limit.ts'
import { lookUpQuoted, type FileSet } from './quotes.ts'

/** By sender, so that one person's videos hold up nobody else's picture. */
const downloads = keyedLimit(4)

/** Speech has its transcript, so the message waits no longer than this for the audio. */
const RECORDING_WAIT_MS = 1500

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
const NO_FOLDER = 'the working directory has been moved or deleted'
const GONE = 'it has since been moved or deleted on this computer'

export interface ExtrasSetup {
  journal: Journal
  ledger: Ledger
  link: Pick<Link, 'download'>
  log: Log
  /** The working directory of the conversation that the sender's attachments are for: `target`, or their present one. */
  folderFor(sender: string, signal: AbortSignal, target?: Target): Promise<string>
}

/** What a new message holds besides its text. Plain text needs no promise. */
export function extrasOf(
  setup: ExtrasSetup,
  record: MessageRecord,
  message: Inbound,
  signal: AbortSignal,
): Extras | undefined | Promise<Extras> {
  const { quote, attachments, spoken, unknownTypes } = message
  if (quote || spoken || attachments.length > 0) return fetchExtras(setup, record, message, signal)
  return unknownTypes.length > 0 ? { unknownItems: unknownTypes.length } : undefined
}

/**
 * Downloads a message's attachments and finds what it quotes. One that fails becomes a note; the rest go on.
 * For a message that has been here before, only what failed or has gone since is fetched again.
 */
export async function fetchExtras(
  setup: ExtrasSetup,
  record: MessageRecord,
  { attachments, recordings: audio, quote: reference, spoken, unknownTypes }: Inbound,
  signal: AbortSignal,
): Promise<Extras> {
  await setup.journal.synced()
  const [files, quote, recordings] = await Promise.all([
    gather(setup, record, { messageId: record.id, attachments, earlier: record.extras?.files }, signal),
    reference && resolveQuote(setup, record, reference, signal),
    fetchRecordings(setup, record, audio, signal),
  ])
  return { spoken: spoken || undefined, files, quote, recordings, unknownItems: unknownTypes.length || undefined }
}

/** Leaves out a recording that is slow or fails. It does not queue behind the sender's other downloads. */
async function fetchRecordings(
  setup: ExtrasSetup,
  record: MessageRecord,
  audio: Attachment[],
  signal: AbortSignal,
): Promise<AttachedFile[] | undefined> {
  if (audio.length === 0) return undefined
  await commandsAhead(setup, record, signal)
  const folder = setup.folderFor(record.arrival.from, signal)
  const fetches = audio.map(async (attachment, index): Promise<AttachedFile[]> => {
    try {
      const request = { attachment, index, messageId: `${record.id}-recording`, cwd: await folder }
      return await withDeadline(RECORDING_WAIT_MS, signal, async (deadline) => {
        const saved = saveAttachment({
          ...request,
          download: (path) => setup.link.download(attachment, path, deadline),
        })
        return [await pTimeout(saved, { milliseconds: Infinity, signal: deadline })]
      })
    } catch (error) {
      signal.throwIfAborted()
      setup.log.info('recording left out', { id: record.id, code: faultOf(error).code })
      return []
    }
  })
  const recordings = (await Promise.all(fetches)).flat()
  return recordings.length > 0 ? recordings : undefined
}

async function resolveQuote(
  setup: ExtrasSetup,
  record: MessageRecord,
  { messageId, text, title, attachments, partial }: Quote,
  signal: AbortSignal,
): Promise<Extras['quote']> {
  const known = messageId ? await lookUpQuoted(setup, record, messageId, signal) : undefined
  const inline = { messageId: `${record.id}-quote`, attachments, earlier: record.extras?.quote?.files }
  const whole = text ?? known?.text ?? title
  return {
    session: known?.session,
    text: whole && partial ? selectPartial(whole, partial) : whole,
    files: await gather(setup, record, known?.files ?? inline, signal),
  }
}

async function gather(
  setup: ExtrasSetup,
  record: MessageRecord,
  { messageId, attachments, earlier = [] }: FileSet,
  signal: AbortSignal,
): Promise<AttachedFile[] | undefined> {
  const files = (earlier.length > 0 ? earlier : attachments).map(async ({ kind, name, size }, index) => {
    const [before, attachment] = [earlier[index], attachments[index]]
    if (before?.path && (await isFile(before.path))) return before
    const fetched = attachment && (await fetchFile(setup, record, { attachment, messageId, index }, signal))
    // If the file was saved once and cannot be fetched again, the agent is told that it was removed.
    const isGone = !fetched || (!fetched.path && before?.path)
    return isGone ? { kind, name, size, problem: GONE } : fetched
  })
  return files.length > 0 ? Promise.all(files) : undefined
}

function isFile(path: string): Promise<boolean> {
  return stat(path).then(
    (stats) => stats.isFile(),
    () => false, // Missing, or out of reach.
  )
}

async function fetchFile(
  setup: ExtrasSetup,
  record: MessageRecord,
  wanted: { attachment: Attachment; messageId: string; index: number },
  signal: AbortSignal,
): Promise<AttachedFile> {
  const { link, log } = setup
  const { from } = record.arrival
  const { attachment } = wanted
  const download = (path: string): Promise<{ size: number }> => link.download(attachment, path, signal)
  try {
    await commandsAhead(setup, record, signal)
    const saving = downloads(from, async () => {
      signal.throwIfAborted()
      return saveAttachment({ ...wanted, cwd: await setup.folderFor(from, signal), download })
    })
    const saved = await pTimeout(saving, { milliseconds: Infinity, signal })
    log.info('attachment saved', { id: record.id, kind: saved.kind, bytes: saved.size })
    return saved
  } catch (error) {
    signal.throwIfAborted()
    const { code } = faultOf(error)
    log.warn('attachment failed', { id: record.id, kind: attachment.kind, code })
    const unsaved = code === 'ENOENT' ? NO_FOLDER : `it could not be saved (${code})`
    const problem = error instanceof MediaError ? PROBLEMS[error.code] : unsaved
    return { kind: attachment.kind, name: attachment.name, size: attachment.size, problem }
  }
}

/** Resolves when no command ahead of the message can change the conversation any more. */
function commandsAhead(
  { journal, ledger }: ExtrasSetup,
  { arrival: { from, n } }: MessageRecord,
  signal: AbortSignal,
): Promise<void> {
  const ahead = [...ledger.lane(from)].filter(({ arrival }) => arrival.kind === 'command' && arrival.n < n)
  return journal.until(() => ahead.every(({ outcome }) => outcome), signal)
}
