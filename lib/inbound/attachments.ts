import { createHash } from 'node:crypto'
import { constants, createReadStream, openAsBlob } from 'node:fs'
import { copyFile, link, lstat, open, realpath, rm, writeFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { fileTypeFromBlob } from 'file-type'
import mime from 'mime'
import type { AttachedFile } from '../journal/extras.ts'
import { syncFolder } from '../store/files.ts'
import { isWithin, safeName, withSuffix } from '../store/file-names.ts'
import { hasUsersIgnoreFile, ignoreFile, makeIgnoredFolder } from '../store/ignored-folder.ts'
import { retrying } from '../store/retry.ts'
import { keyedLimit } from './keyed-limit.ts'
import { silkToWav } from './voice.ts'

type AttachmentKind = AttachedFile['kind']

export interface SavedAttachment {
  /** A short id, the same whenever this attachment of this message is saved. */
  ref: string
  kind: AttachmentKind
  name: string
  path: string
  size: number
  mediaType: string
  /** A voice recording that is kept as it came, because it could not be turned into a WAV. */
  undecoded?: true
}

export interface SaveRequest {
  attachment: { kind: AttachmentKind; name?: string }
  messageId: string
  index: number
  cwd: string
  download: (path: string) => Promise<{ size: number }>
}

const UNKNOWN = { ext: 'bin', mime: 'application/octet-stream' }
/** What WeChat sends, for content that does not say what it is. */
const USUAL_TYPE = {
  image: UNKNOWN,
  file: UNKNOWN,
  video: { ext: 'mp4', mime: 'video/mp4' },
  voice: { ext: 'silk', mime: 'audio/silk' },
}

/** An attempt that was stopped, by /stop or a reload, clears up before the next one takes the same scratch folder. */
const attempts = keyedLimit(1)

async function makeFolder(cwd: string, ...names: string[]): Promise<string> {
  const folder = join(cwd, ...names)
  await makeIgnoredFolder(folder)
  if (!isWithin(await realpath(cwd), await realpath(folder))) {
    throw new Error(`${folder} is a link that leads out of the working directory`)
  }
  return folder
}

/** A `.gitignore` of the user's is not ours to add to, so next to one the files get a folder of their own. */
async function attachmentsFolder(cwd: string): Promise<string> {
  const folder = await makeFolder(cwd, 'attachments')
  return (await hasUsersIgnoreFile(folder)) ? makeFolder(cwd, 'attachments', 'wechat') : folder
}

async function identify(path: string, kind: AttachmentKind, ref: string, given = ''): Promise<[string, string]> {
  // As a blob, since `fileTypeFromFile` imports a package at run time. What breaks the sniffer is of no known type.
  const content = (await fileTypeFromBlob(await openAsBlob(path)).catch(() => undefined)) ?? USUAL_TYPE[kind]
  const safe = safeName(given)
  const stem = safe ?? `${kind}-${ref}`
  const name = safe && (kind === 'file' || extname(safe)) ? safe : `${stem}.${content.ext}`
  // A name knows better than a signature (a CSV that starts with "BM" is no bitmap), but a picture has to be one.
  const byName = kind === 'file' && extname(name) ? mime.getType(name) : null
  const trustsName = byName && byName !== UNKNOWN.mime && !/^image\/(?!svg)/.test(byName)
  return [name, trustsName ? byName : content.mime]
}

async function digest(path: string): Promise<string> {
  const hash = createHash('sha256')
  await pipeline(createReadStream(path), hash)
  return hash.digest('hex')
}

async function isCopyOf(original: string, path: string): Promise<boolean> {
  const [ours, theirs] = await Promise.all([lstat(original), lstat(path)])
  return theirs.isFile() && theirs.size === ours.size && (await digest(path)) === (await digest(original))
}

/** Gives `draft` the name `path` unless that is taken. A rename would overwrite. */
async function claim(draft: string, path: string): Promise<boolean> {
  try {
    // FAT and some network drives have no hard links.
    await link(draft, path).catch(() => copyFile(draft, path, constants.COPYFILE_EXCL))
    return true
  } catch (error) {
    // Whatever holds the name, each system reports it with a code of its own.
    if (await lstat(path).catch(() => undefined)) return false
    throw error
  }
}

/** Returns the name that the file got. One that already holds the same bytes is reused, as after a crash. */
async function publish(draft: string, folder: string, wanted: string): Promise<string> {
  const handle = await open(draft, 'r+')
  await handle.sync().finally(() => handle.close())
  for (let n = 1; ; n++) {
    const name = n === 1 ? wanted : withSuffix(wanted, String(n))
    const path = join(folder, name)
    // A file that stays unreadable is not ours.
    if ((await claim(draft, path)) || (await retrying(() => isCopyOf(draft, path)).catch(() => false))) {
      await ignoreFile(folder, name)
      await syncFolder(folder)
      return name
    }
  }
}

/** Downloads an attachment into `<cwd>/attachments/`, where it appears only when whole and replaces nothing. */
export function saveAttachment(request: SaveRequest): Promise<SavedAttachment> {
  const id = createHash('sha256').update(`${request.messageId}/${request.index}`).digest('hex')
  return attempts(id, () => save(id, request))
}

async function save(id: string, { attachment, cwd, download }: SaveRequest): Promise<SavedAttachment> {
  const { kind } = attachment
  const ref = id.slice(0, 8)
  const folder = await attachmentsFolder(cwd)

  // The same for every attempt, so that each clears what a crash left of the one before.
  const scratch = join(folder, `.${id.slice(0, 16)}.part`)
  const clear = (): Promise<void> => rm(scratch, { recursive: true, force: true, maxRetries: 3 })
  await retrying(clear)
  await makeIgnoredFolder(scratch)
  try {
    const draft = join(scratch, 'download')
    const { size } = await download(draft)
    const wav = kind === 'voice' ? await retrying(() => silkToWav(draft)) : undefined
    if (wav) await retrying(() => writeFile(draft, wav))
    const [wanted, mediaType] = await retrying(() => identify(draft, kind, ref, wav ? undefined : attachment.name))
    const name = await retrying(() => publish(draft, folder, wanted))
    const saved = { ref, kind, name, path: join(folder, name), size: wav?.length ?? size, mediaType }
    return kind === 'voice' && !wav ? { ...saved, undecoded: true } : saved
  } finally {
    // A scratch folder that is held open, as by a virus scanner, must not hide the outcome.
    await clear().catch(() => undefined)
  }
}
