import { createDecipheriv, createHash } from 'node:crypto'
import { open } from 'node:fs/promises'
import { retrying } from '../store/retry.ts'
import { countAnomaly } from './anomalies.ts'
import {
  BLOCK_BYTES,
  type Cdn,
  chooseUrl,
  CIPHER,
  discard,
  httpFailure,
  onDisk,
  toMediaError,
  withRetries,
} from './cdn.ts'
import { withDeadline } from './deadline.ts'
import type { Attachment } from './inbound.ts'
import { MediaError } from './media-error.ts'
import { isTrusted, urlUnder } from './origins.ts'

export interface DownloadTarget {
  path: string
  maxBytes: number
}

type Chunks = AsyncIterable<Uint8Array>

/** About two minutes of trying. The sender's later messages wait that long, and `/retry` fetches the file again. */
const ATTEMPTS = 12
const MOST_REDIRECTS = 5
const REDIRECTS = [301, 302, 303, 307, 308]

/**
 * Streams an attachment through decryption into `target.path`, which is whole and synced, or else gone.
 * Rejects with a `MediaError` or the signal's reason.
 */
export async function download(
  cdn: Cdn,
  attachment: Attachment,
  target: DownloadTarget,
  signal: AbortSignal,
): Promise<{ size: number }> {
  try {
    const { source, size = 0 } = attachment
    if (!source) throw new MediaError('no-reference', 'WeChat gave no way to download it')
    checkLimit(size, target)
    const key = keyOf(attachment)
    const built = source.param && urlUnder(cdn.baseUrl, 'download', { encrypted_query_param: source.param })
    const url = chooseUrl(cdn, source.url, built)
    const attempt = (overall: AbortSignal): Promise<{ size: number }> =>
      withDeadline(cdn.timings.stall, overall, async (deadline, renew) => {
        const chunks = fetchChunks(cdn, url, target, deadline, renew)
        return { size: await save(key ? decrypt(chunks, key) : chunks, attachment, target) }
      })
    return await withDeadline(cdn.timings.download, signal, (overall) =>
      withRetries(cdn, overall, () => attempt(overall), ATTEMPTS),
    )
  } catch (error) {
    await discard(cdn, target.path)
    signal.throwIfAborted()
    throw toMediaError(error)
  }
}

function checkLimit(bytes: number, { maxBytes }: DownloadTarget): void {
  if (bytes > maxBytes) throw new MediaError('too-large', `it is larger than the limit of ${maxBytes} bytes`)
}

/** Only an image may come unencrypted. */
function keyOf({ kind, source }: Attachment): Buffer | undefined {
  if (kind === 'image' && !source?.key) return undefined
  const decoded = Buffer.from(source?.key ?? '', 'base64')
  const key = decoded.length === 2 * BLOCK_BYTES ? Buffer.from(decoded.toString(), 'hex') : decoded
  if (key.length !== BLOCK_BYTES) throw new MediaError('corrupt', 'it came without a usable key')
  return key
}

/** The address is a secret, so a redirect is followed only to a host that may have it. */
async function fetchFromCdn(cdn: Cdn, url: string, signal: AbortSignal, redirects = 0): Promise<Response> {
  const response = await fetch(url, { redirect: 'manual', signal })
  const location = REDIRECTS.includes(response.status) && response.headers.get('location')
  if (!location || redirects === MOST_REDIRECTS) return response
  await response.body?.cancel()
  const next = URL.parse(location, url)?.href ?? ''
  if (!isTrusted(next, cdn.baseUrl)) throw new MediaError('untrusted-host', 'the CDN redirected to another domain')
  return fetchFromCdn(cdn, next, signal, redirects + 1)
}

async function* fetchChunks(
  cdn: Cdn,
  url: string,
  target: DownloadTarget,
  signal: AbortSignal,
  onData: () => void,
): Chunks {
  const { status, headers, body } = await fetchFromCdn(cdn, url, signal)
  try {
    if (status === 404 || status === 410) throw new MediaError('not-found', `the CDN no longer has it (HTTP ${status})`)
    if (status !== 200 || !body) throw httpFailure(status, headers)
    checkLimit(Number(headers.get('content-length')) - BLOCK_BYTES, target)
  } catch (error) {
    await body?.cancel()
    throw error
  }
  for await (const chunk of body as Chunks) {
    onData()
    yield chunk
  }
}

async function* decrypt(chunks: Chunks, key: Buffer): Chunks {
  const decipher = createDecipheriv(CIPHER, key, null)
  for await (const chunk of chunks) yield decipher.update(chunk)
  try {
    yield decipher.final()
  } catch {
    // Swallows OpenSSL's wording for a wrong key or a cut block.
    throw new MediaError('corrupt', 'it could not be decrypted')
  }
}

async function save(chunks: Chunks, stated: Attachment, target: DownloadTarget): Promise<number> {
  const file = await onDisk(retrying(() => open(target.path, 'w', 0o600)))
  try {
    const md5 = createHash('md5')
    let size = 0
    for await (const chunk of chunks) {
      size += chunk.length
      checkLimit(size, target)
      md5.update(chunk)
      // Unlike `write`, this carries on after a short write.
      await onDisk(file.writeFile(chunk))
    }
    if (size !== (stated.size ?? size)) {
      throw new MediaError('corrupt', `it has ${size} bytes instead of the stated ${String(stated.size)}`)
    }
    if (stated.md5 && md5.digest('hex') !== stated.md5) {
      countAnomaly('digestDiffers')
      // A file's digest is known to be that of its content. A video's may be of the original before compression.
      if (stated.kind === 'file') throw new MediaError('corrupt', 'its MD5 is not the stated one')
    }
    await onDisk(file.sync())
    return size
  } finally {
    await onDisk(file.close())
  }
}
