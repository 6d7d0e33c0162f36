import { createCipheriv, createHash, hash, randomBytes } from 'node:crypto'
import { createReadStream, openAsBlob } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import mime from 'mime'
import { type Cdn, chooseUrl, CIPHER, discard, httpFailure, onDisk } from './cdn.ts'
import type { Client } from './client.ts'
import { withDeadline } from './deadline.ts'
import { MediaError } from './media-error.ts'
import { urlUnder } from './origins.ts'
import { ITEM_TYPE, type OutboundItem, type UploadedMedia } from './outbound.ts'

export interface UploadFile {
  path: string
  /** What the phone shows; its extension decides between image, video and file. */
  name: string
  to: string
}

/** Numbered differently from the item types. */
const MEDIA_TYPE = { image: 1, video: 2, file: 3 }

type Kind = keyof typeof MEDIA_TYPE

/** What every phone can show in the chat. All else goes as a file, audio too: a bot's voice item is never shown. */
const SHOWN_AS: Partial<Record<string, Kind>> = {
  'image/png': 'image',
  'image/jpeg': 'image',
  'image/gif': 'image',
  'image/webp': 'image',
  'image/bmp': 'image',
  'video/mp4': 'video',
  'video/quicktime': 'video',
}

interface Encrypted {
  key: Buffer
  ciphertext: Blob
  plainSize: number
  plainMd5: string
}

/** Puts a file on the CDN, and resolves to the item that shows it. One attempt: the caller decides on another. */
export async function upload(cdn: Cdn, client: Client, file: UploadFile, signal: AbortSignal): Promise<OutboundItem> {
  // The name is the same each time, so the attempt after a crash clears up what that left.
  const scratch = join(dirname(file.path), `.upload-${hash('md5', JSON.stringify([file.path, file.name, file.to]))}`)
  try {
    const encrypted = await onDisk(encrypt(file.path, scratch, signal))
    const kind = (encrypted.plainSize > 0 && SHOWN_AS[mime.getType(file.name) ?? '']) || 'file'
    const url = await requestUrl(cdn, client, { encrypted, kind, to: file.to }, signal)
    const reference = await post(cdn, url, encrypted.ciphertext, signal)
    return itemFor(kind, file.name, encrypted, reference)
  } finally {
    await discard(cdn, scratch)
  }
}

/** Encrypts to disk: only a file-backed blob gives `fetch` a Content-Length without the whole body in memory. */
async function encrypt(path: string, scratch: string, signal: AbortSignal): Promise<Encrypted> {
  const key = randomBytes(16)
  const md5 = createHash('md5')
  let plainSize = 0
  async function* encrypt(): AsyncIterable<Buffer> {
    const cipher = createCipheriv(CIPHER, key, null)
    for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
      plainSize += chunk.length
      md5.update(chunk)
      yield cipher.update(chunk)
    }
    yield cipher.final()
  }
  await writeFile(scratch, encrypt(), { mode: 0o600, signal })
  return { key, ciphertext: await openAsBlob(scratch), plainSize, plainMd5: md5.digest('hex') }
}

async function requestUrl(
  cdn: Cdn,
  client: Client,
  { encrypted, kind, to }: { encrypted: Encrypted; kind: Kind; to: string },
  signal: AbortSignal,
): Promise<string> {
  const filekey = randomBytes(16).toString('hex')
  const { upload_full_url: named, upload_param: param } = await client.getUploadAddress(
    {
      filekey,
      media_type: MEDIA_TYPE[kind],
      to_user_id: to,
      rawsize: encrypted.plainSize,
      rawfilemd5: encrypted.plainMd5,
      filesize: encrypted.ciphertext.size,
      aeskey: encrypted.key.toString('hex'),
    },
    signal,
  )
  if (!named && !param) throw new MediaError('refused', 'WeChat gave no address to upload to')
  return chooseUrl(cdn, named, param && urlUnder(cdn.baseUrl, 'upload', { encrypted_query_param: param, filekey }))
}

/** Resolves to the reference by which the phone downloads the file. */
function post(cdn: Cdn, url: string, ciphertext: Blob, signal: AbortSignal): Promise<string> {
  const { uploadBase, uploadPerKiB } = cdn.timings
  return withDeadline(uploadBase + (ciphertext.size / 1024) * uploadPerKiB, signal, async (deadline) => {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'Content-Type': 'application/octet-stream' },
      body: ciphertext,
      // Without both of these, `fetch` keeps a copy of the whole body in case it has to send it again.
      redirect: 'error',
      window: null,
      signal: deadline,
    })
    await response.body?.cancel()
    if (response.status !== 200) throw httpFailure(response.status, response.headers)
    const reference = response.headers.get('x-encrypted-param')
    if (!reference) throw new MediaError('network', 'the CDN did not confirm the upload')
    return reference
  })
}

function itemFor(kind: Kind, name: string, encrypted: Encrypted, reference: string): OutboundItem {
  // Base64 of the key's hex text. That of its bytes is accepted too, and shows as a grey picture.
  const aes_key = btoa(encrypted.key.toString('hex'))
  const media: UploadedMedia = { encrypt_query_param: reference, aes_key, encrypt_type: 1 }
  switch (kind) {
    case 'image':
      return { type: ITEM_TYPE.image, image_item: { media, mid_size: encrypted.ciphertext.size } }
    case 'video':
      return { type: ITEM_TYPE.video, video_item: { media, video_size: encrypted.ciphertext.size } }
    case 'file':
      return { type: ITEM_TYPE.file, file_item: { media, file_name: name, len: String(encrypted.plainSize) } }
  }
}
