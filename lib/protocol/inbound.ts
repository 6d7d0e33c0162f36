import { createHash } from 'node:crypto'
import * as v from 'valibot'
import type { Anomaly } from './anomalies.ts'
import { id, integer, lenient, positive, text } from './fields.ts'
import { ITEM_TYPE } from './outbound.ts'
import type { PartialQuote } from './quote.ts'

export type { PartialQuote }

export interface Inbound {
  /** WeChat's message id, or a stable stand-in. Safe in a file name and in a log line. */
  id: string
  /** The same for a repeat of this message that comes under another id, or under none. */
  fingerprint?: string
  /** What older journals hold as this message's fingerprint. To be looked up, never stored. */
  legacyFingerprint?: string
  from: string
  /** Written by a person in a one-to-one chat: no bot echo, no group. */
  direct: boolean
  contextToken?: string
  /** All text items and voice transcripts, joined by line breaks. */
  text: string
  spoken: boolean
  /** A voice item with a transcript is not one. */
  attachments: Attachment[]
  /** The audio of the voice items that have a transcript. */
  recordings: Attachment[]
  quote?: Quote
  unknownTypes: number[]
  raw: unknown
}

export interface Attachment {
  kind: 'image' | 'voice' | 'file' | 'video'
  /** As the sender chose it: untrusted. */
  name?: string
  /** Plaintext length. Only files state it; the sizes of other kinds may be those of the ciphertext. */
  size?: number
  md5?: string
  /** Absent when WeChat gave no download reference. */
  source?: MediaSource
}

/** All of it is secret. */
export interface MediaSource {
  url?: string
  param?: string
  /** Base64, of the key's bytes or of their hex text. */
  key?: string
}

export interface Quote {
  messageId?: string
  title?: string
  text?: string
  attachments: Attachment[]
  partial?: PartialQuote
}

const FROM_USER = 1
const KNOWN_TYPES: number[] = Object.values(ITEM_TYPE)
/** A shorter `client_id` may be a constant or a counter, which different messages share. */
const SHORTEST_UNIQUE_ID = 8

const hex128 = lenient(v.pipe(v.string(), v.regex(/^[\da-f]{32}$/i), v.toLowerCase()))
const media = lenient(v.object({ full_url: text, encrypt_query_param: text, aes_key: text }))

const ContentSchema = v.object({
  type: integer,
  msg_id: id,
  text_item: lenient(v.object({ text })),
  image_item: lenient(v.object({ media, aeskey: text })),
  voice_item: lenient(v.object({ media, text })),
  file_item: lenient(v.object({ media, file_name: text, md5: hex128, len: positive })),
  video_item: lenient(v.object({ media, video_md5: hex128 })),
})

const ReferenceSchema = v.object({
  svr_id: id,
  title: text,
  message_item: lenient(ContentSchema),
  partial_text: lenient(
    v.object({ start: v.string(), end: v.string(), startindex: integer, endindex: integer, quotemd5: text }),
  ),
})

const MessageSchema = v.object({
  message_id: id,
  client_id: id,
  seq: id,
  from_user_id: v.pipe(v.string(), v.nonEmpty()),
  to_user_id: text,
  group_id: id,
  message_type: integer,
  create_time_ms: positive,
  context_token: text,
  item_list: lenient(v.array(lenient(v.object({ ...ContentSchema.entries, ref_msg: lenient(ReferenceSchema) })))),
})

type Message = v.InferOutput<typeof MessageSchema>
type Content = v.InferOutput<typeof ContentSchema>

/** Reads a message from the server or from the journal. Never throws; `undefined` means that it has no sender. */
export function readMessage(raw: unknown): Inbound | undefined {
  const parsed = v.safeParse(MessageSchema, raw)
  if (!parsed.success) return undefined
  const message = parsed.output
  const items = message.item_list?.filter((item) => item !== undefined) ?? []
  const transcribed = items.filter((item) => item.type === ITEM_TYPE.voice && wordsOf(item))
  const legacyFingerprint = fingerprintByStamp(message)
  return {
    id: identify(message),
    fingerprint: fingerprintByClientId(message) ?? legacyFingerprint,
    legacyFingerprint,
    from: message.from_user_id,
    direct: isFromPerson(message) && !message.group_id,
    contextToken: message.context_token,
    text: items.flatMap((item) => wordsOf(item) ?? []).join('\n'),
    spoken: transcribed.length > 0,
    attachments: items.flatMap(attachmentsOf),
    recordings: transcribed.map((item) => ({ kind: 'voice', source: sourceOf(item.voice_item?.media) })),
    quote: items.map((item) => item.ref_msg && quoteOf(item.ref_msg)).find(Boolean),
    unknownTypes: items.map((item) => item.type ?? 0).filter((type) => !KNOWN_TYPES.includes(type)),
    raw,
  }
}

/** What is unexpected about a message from the server. */
export function anomaliesOf(raw: unknown): Anomaly[] {
  const parsed = v.safeParse(MessageSchema, raw)
  if (!parsed.success) return []
  const { message_id, message_type, item_list = [] } = parsed.output
  const anomalies: Anomaly[] = []
  if (!message_id) anomalies.push('receivedWithoutId')
  if (!message_type) anomalies.push('noMessageType')
  if (item_list.some((item) => !KNOWN_TYPES.includes(item?.type ?? 0))) anomalies.push('unknownItemType')
  return anomalies
}

/** Without a type, the addresses tell a bot's echo: it comes from a bot, or goes to a person. */
function isFromPerson({ message_type, from_user_id, to_user_id }: Message): boolean {
  if (message_type) return message_type === FROM_USER
  return !from_user_id.endsWith('@im.bot') && !to_user_id?.endsWith('@im.wechat')
}

/** The context token plays no part, since a repeat can carry another one. */
function identify(message: Message): string {
  const { message_id, client_id, seq, create_time_ms, item_list } = message
  if (message_id && /^\d{1,20}$/.test(message_id)) return message_id
  const mark = message_id ?? client_id ?? [create_time_ms, seq ?? item_list]
  const digest = createHash('sha256').update(JSON.stringify([message.from_user_id, message.to_user_id, mark]))
  return `h${digest.digest('hex').slice(0, 24)}`
}

/** A repeat may have new ids and a new stamp, but keeps its `client_id`. What a person says again gets a new one. */
function fingerprintByClientId({ from_user_id, client_id = '', item_list }: Message): string | undefined {
  if (client_id.length < SHORTEST_UNIQUE_ID) return undefined
  const contents = item_list?.map((item) => item && [item.type, wordsOf(item), item.file_item?.file_name])
  return shortHash([from_user_id, client_id, contents])
}

/** People repeat themselves, but not within a millisecond. Journals hold these values, so the recipe must stay. */
function fingerprintByStamp({ from_user_id, client_id, seq, create_time_ms, item_list }: Message): string | undefined {
  const mark = client_id ?? seq
  if (!mark || !create_time_ms) return undefined
  return shortHash([from_user_id, mark, create_time_ms, item_list?.map((item) => item && [item.msg_id, wordsOf(item)])])
}

function shortHash(facts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(facts)).digest('base64url').slice(0, 16)
}

function wordsOf(item: Content): string | undefined {
  if (item.type === ITEM_TYPE.text) return item.text_item?.text
  const transcript = item.type === ITEM_TYPE.voice ? item.voice_item?.text : undefined
  return transcript?.trim() ? transcript : undefined
}

function attachmentsOf(item: Content): Attachment[] {
  const { image_item: image, voice_item: voice, file_item: file, video_item: video } = item
  switch (item.type) {
    case ITEM_TYPE.image:
      return [{ kind: 'image', source: sourceOf(image?.media, image?.aeskey) }]
    case ITEM_TYPE.voice:
      return wordsOf(item) ? [] : [{ kind: 'voice', source: sourceOf(voice?.media) }]
    case ITEM_TYPE.file:
      return [{ kind: 'file', name: file?.file_name, size: file?.len, md5: file?.md5, source: sourceOf(file?.media) }]
    case ITEM_TYPE.video:
      return [{ kind: 'video', md5: video?.video_md5, source: sourceOf(video?.media) }]
    default:
      return []
  }
}

function sourceOf(reference: v.InferOutput<typeof media>, hexKey?: string): MediaSource | undefined {
  if (!reference?.full_url && !reference?.encrypt_query_param) return undefined
  const key = hexKey ? Buffer.from(hexKey).toString('base64') : reference.aes_key
  return { url: reference.full_url, param: reference.encrypt_query_param, key }
}

function quoteOf(reference: v.InferOutput<typeof ReferenceSchema>): Quote | undefined {
  const { message_item: item, partial_text: part } = reference
  const quote: Quote = {
    messageId: reference.svr_id ?? item?.msg_id,
    title: reference.title,
    text: item && wordsOf(item),
    attachments: item ? attachmentsOf(item) : [],
    partial: part && {
      start: part.start,
      end: part.end,
      startIndex: part.startindex ?? 0,
      endIndex: part.endindex ?? 0,
      md5: part.quotemd5,
    },
  }
  return (quote.messageId ?? quote.title ?? quote.text ?? quote.attachments[0]) ? quote : undefined
}
