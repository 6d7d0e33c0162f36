import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto'
import { chunksOf, type Content, measure } from './content.ts'
import { INVALID } from './gate.ts'
import type { Shown } from './phone.ts'
import type { Call, Reply } from './server.ts'
import type { Switches } from './switches.ts'
import { type Json, randomText, type World } from './world.ts'

export interface MediaOptions {
  /** `none` serves the bytes unencrypted, which only an image may be. */
  keyForm?: Switches['keyForm'] | 'none'
  reference?: Switches['reference']
  /** A 404, a ciphertext without its last five bytes or that its key does not open, or a misstated length or digest. */
  fault?: 'missing' | 'truncated' | 'wrong-key' | 'wrong-size' | 'wrong-md5'
  /** Each download stops after its first bytes until this resolves. */
  hold?: Promise<unknown>
}

interface Hosted extends MediaOptions {
  content: Content
  key?: Buffer
  length: number
}

interface Uploaded {
  request: Json
  size: number
  md5: string
  bytes?: Buffer
}

const KEEP_BYTES_UP_TO = 16 * 1024 * 1024
const MEDIA_TYPE = { image: 1, video: 2, file: 3 }

const paddedSize = (size: number) => (Math.floor(size / 16) + 1) * 16
const rejected = (reason: string): Reply => ({ status: 400, headers: { 'x-error-message': reason } })

/** References are base64 with `+`, `/` and `=`, so that a client that does not escape them fails. */
const newReference = () => `+/${randomText(31)}`

export class Cdn {
  readonly #world: World
  readonly #hosted = new Map<string, Hosted>()
  readonly #announced = new Map<string, Json>()
  readonly #uploaded = new Map<string, Uploaded>()

  constructor(world: World) {
    this.#world = world
  }

  get baseUrl(): string {
    return `${this.#world.baseUrl}/c2c`
  }

  /** Puts a phone's attachment up for download. */
  host(content: Content, options: MediaOptions) {
    const { keyForm = this.#world.switches.keyForm, reference = this.#world.switches.reference } = options
    const { size, md5 } = measure(content)
    const key = keyForm === 'none' ? undefined : randomBytes(16)
    const length = key ? paddedSize(size) : size
    const param = newReference()
    this.#hosted.set(param, { ...options, content, length, key })
    const url = `${this.baseUrl}/download?${new URLSearchParams({ encrypted_query_param: param })}`
    const media = {
      encrypt_query_param: reference === 'url' ? undefined : param,
      full_url: reference === 'param' ? undefined : url,
      aes_key: keyForm === 'hex' ? btoa(key!.toString('hex')) : key?.toString('base64'),
    }
    return {
      media: reference === 'none' ? undefined : media,
      hexKey: key?.toString('hex'),
      size: options.fault === 'wrong-size' ? size + 1 : size,
      md5: options.fault === 'wrong-md5' ? '0'.repeat(32) : md5,
      length,
    }
  }

  download({ query }: Call): Reply {
    const hosted = this.#hosted.get(query.encrypted_query_param ?? '')
    if (!hosted || hosted.fault === 'missing') return { status: 404 }
    const length = hosted.length - (hosted.fault === 'truncated' ? 5 : 0)
    return { headers: { 'content-length': String(length) }, body: serve(hosted, length) }
  }

  getUploadUrl({ body }: Call): Reply {
    const { uploadRefused, uploadAddress } = this.#world.switches
    if (uploadRefused) return { json: { ret: -1 } }
    const hexFields = [body.filekey, body.rawfilemd5, body.aeskey].every((field) => /^[\da-f]{32}$/.test(field))
    const described = body.to_user_id && [1, 2, 3, 4].includes(body.media_type) && body.no_need_thumb === true
    if (!hexFields || !described || body.filesize !== paddedSize(body.rawsize)) return INVALID
    const param = newReference()
    this.#announced.set(param, body)
    const url = `${this.baseUrl}/upload?${new URLSearchParams({ encrypted_query_param: param, filekey: body.filekey })}`
    return {
      json: {
        upload_param: uploadAddress === 'url' ? undefined : param,
        upload_full_url: uploadAddress === 'param' ? undefined : url,
      },
    }
  }

  async upload({ query, headers, stream }: Call): Promise<Reply> {
    const request = this.#announced.get(query.encrypted_query_param ?? '')
    if (!request || request.filekey !== query.filekey) return rejected('unknown upload')
    if (headers['content-type'] !== 'application/octet-stream') return rejected('wrong content type')
    if (headers['content-length'] !== String(request.filesize)) return rejected('not the announced length')

    const decipher = createDecipheriv('aes-128-ecb', Buffer.from(request.aeskey, 'hex'), null)
    const hash = createHash('md5')
    const kept: Buffer[] | undefined = request.rawsize <= KEEP_BYTES_UP_TO ? [] : undefined
    let size = 0
    const take = (plain: Buffer) => {
      hash.update(plain)
      size += plain.length
      kept?.push(plain)
    }
    for await (const chunk of stream) take(decipher.update(chunk))
    try {
      take(decipher.final())
    } catch {
      // Swallows the padding error, for which a client gets a status.
      return rejected('not encrypted with the announced key')
    }
    const md5 = hash.digest('hex')
    if (md5 !== request.rawfilemd5 || size !== request.rawsize) return rejected('not the announced content')
    const reference = newReference()
    this.#uploaded.set(reference, { request, size, md5, bytes: kept && Buffer.concat(kept) })
    return { headers: { 'x-encrypted-param': reference } }
  }

  /** What a phone makes of sent media: nothing with a wrong reference, and a broken bubble with a wrong key or size. */
  open(kind: keyof typeof MEDIA_TYPE, media: Json | undefined, statedSize: unknown): Shown | undefined {
    const uploaded = this.#uploaded.get(media?.encrypt_query_param)
    if (!media || !uploaded) return undefined
    const { request, ...content } = uploaded
    const opens =
      media.aes_key === btoa(request.aeskey) &&
      media.encrypt_type === 1 &&
      request.media_type === MEDIA_TYPE[kind] &&
      statedSize === (kind === 'file' ? String(request.rawsize) : request.filesize)
    return opens ? { kind, ...content } : { kind, broken: true }
  }
}

async function* serve(hosted: Hosted, length: number): AsyncGenerator<Uint8Array> {
  let sent = 0
  for (const whole of encrypted(hosted)) {
    const chunk = whole.subarray(0, length - sent)
    if (sent === 0 && chunk.length > 0 && hosted.hold) {
      const half = chunk.length >> 1
      yield chunk.subarray(0, half)
      await hosted.hold
      yield chunk.subarray(half)
    } else yield chunk
    sent += chunk.length
  }
}

function* encrypted({ content, key, fault }: Hosted): Generator<Uint8Array> {
  if (!key) return yield* chunksOf(content)
  const cipher = createCipheriv('aes-128-ecb', key, null)
  for (const chunk of chunksOf(content)) yield cipher.update(chunk)
  // A random wrong key would give valid padding once in 256 times. A last block of zeros never does.
  yield fault === 'wrong-key' ? createCipheriv('aes-128-ecb', key, null).update(Buffer.alloc(16)) : cipher.final()
}
