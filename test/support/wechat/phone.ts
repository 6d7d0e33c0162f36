import { hash } from 'node:crypto'
import type { Cdn, MediaOptions } from './cdn.ts'
import type { Content } from './content.ts'
import { screenOf } from './screen.ts'
import { post } from './updates.ts'
import type { Json, World } from './world.ts'

export interface Shown {
  kind: 'text' | 'image' | 'video' | 'file'
  text?: string
  name?: string
  /** Decrypted. Above 16 MiB only `size` and `md5` are kept. */
  bytes?: Buffer
  size?: number
  md5?: string
  /** The phone could not open it: a grey picture. */
  broken?: boolean
}

export interface Bubble extends Shown {
  /** What can be read of `text` once the phone has rendered it. */
  readonly screen?: string
  messageId: string
  clientId: string
  /** In real time, like that of a request. */
  at: number
}

export interface QuoteOptions {
  /** One of this phone's messages or bubbles. Any id will do unless the shape is `inline` or there is a `part`. */
  id: string
  /** `svr_id` (the default) and `msg_id` carry only the id; `inline` carries only the content. */
  shape?: 'svr_id' | 'msg_id' | 'inline'
  /** The selected stretch of the quoted text. */
  part?: string
}

export interface MessageOptions {
  /** The message id, instead of a fresh one. */
  id?: string
  /** How long ago it was written. */
  ageMs?: number
  /** A bare id or a bubble is quoted in the default shape. */
  quote?: string | Bubble | QuoteOptions
}

export type AttachmentOptions = MessageOptions & MediaOptions

export type BubbleMatcher = string | RegExp | ((bubble: Bubble) => unknown)

/** One person's WeChat. Each way of sending returns the message id. */
export class Phone {
  readonly userId: string
  /** What the bot has sent that is really on the screen. */
  readonly bubbles: Bubble[] = []
  typing = false
  readonly #world: World
  readonly #cdn: Cdn
  readonly #listeners = new Set<(bubble: Bubble) => void>()
  readonly #ownItems = new Map<string, Json>()

  constructor(world: World, cdn: Cdn, userId: string) {
    this.#world = world
    this.#cdn = cdn
    this.userId = userId
  }

  get texts(): string[] {
    return this.bubbles.flatMap((bubble) => bubble.text ?? [])
  }

  get screens(): string[] {
    return this.bubbles.flatMap((bubble) => bubble.screen ?? [])
  }

  say(text: string, options: MessageOptions = {}): string {
    return this.#send({ type: 1, text_item: { text } }, options)
  }

  sendImage(content: Content, options: AttachmentOptions = {}): string {
    return this.#send(this.#mediaItem('image', content, options), options)
  }

  sendFile(name: string, content: Content, options: AttachmentOptions = {}): string {
    return this.#send(this.#mediaItem('file', content, options, name), options)
  }

  sendVideo(content: Content, options: AttachmentOptions = {}): string {
    return this.#send(this.#mediaItem('video', content, options), options)
  }

  sendVoice(voice: { transcript?: string; audio?: Content }, options: AttachmentOptions = {}): string {
    const { media } = this.#cdn.host(voice.audio ?? '\x02#!SILK_V3', options)
    const voice_item = { media, text: voice.transcript, encode_type: 4, sample_rate: 16_000, playtime: 2000 }
    return this.#send({ type: 3, voice_item }, options)
  }

  /** `fields` are laid over those of an ordinary message; `undefined` removes one. */
  sendRaw(fields: Json): string {
    return post(this.#world, this.userId, fields)
  }

  /**
   * The first bubble that matches: a string by being part of its text or file name. `after` is the number of bubbles
   * to pass over, so `phone.bubbles.length` waits for a new one.
   */
  waitFor(matcher: BubbleMatcher, { timeout, after = 0 }: { timeout?: number; after?: number } = {}): Promise<Bubble> {
    const matches = (bubble: Bubble) => {
      if (typeof matcher === 'function') return matcher(bubble)
      const words = bubble.text ?? bubble.name ?? ''
      return typeof matcher === 'string' ? words.includes(matcher) : words.search(matcher) >= 0
    }
    const explain = () => {
      const lines = this.bubbles.map(
        ({ kind, text, name }, at) => `\n  ${at} ${kind}: ${(text ?? name ?? '').slice(0, 400)}`,
      )
      return `no bubble from number ${after} on matches ${matcher}. The phone shows${lines.join('') || ' nothing.'}`
    }
    return this.#world.expect(() => this.bubbles.slice(after).find(matches), explain, timeout)
  }

  /** Returns the way to stop listening. */
  onBubble(listener: (bubble: Bubble) => void): () => void {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  /** For the fake's own use. */
  show(bubble: Bubble): void {
    // Rendered only when a test looks, so that the benchmark does not time it.
    Object.defineProperty(bubble, 'screen', { get: () => bubble.text && screenOf(bubble.text) })
    this.bubbles.push(bubble)
    for (const listener of this.#listeners) listener(bubble)
    this.#world.changed()
  }

  #send(item: Json, { id, ageMs = 0, quote }: MessageOptions): string {
    const create_time_ms = this.#world.now() - ageMs
    const ref_msg = quote && this.#reference(quote)
    const item_list = [{ ...item, create_time_ms, is_completed: true, msg_id: `v1:${this.#world.mintId()}`, ref_msg }]
    const messageId = this.sendRaw({ item_list, create_time_ms, ...(id && { message_id: id }) })
    this.#ownItems.set(messageId, item)
    return messageId
  }

  #mediaItem(kind: Shown['kind'], content: Content, options: MediaOptions, name?: string): Json {
    const { media, hexKey, size, md5, length } = this.#cdn.host(content, options)
    if (kind === 'file') return { type: 4, file_item: { media, file_name: name, md5, len: String(size) } }
    if (kind === 'video') return { type: 5, video_item: { media, video_size: length, video_md5: md5, play_length: 3 } }
    // `aeskey` wins over the key in `media`, so it is left out when a test asks for a form of that one.
    return { type: 2, image_item: { media, aeskey: options.keyForm ? undefined : hexKey, mid_size: length } }
  }

  #reference(quote: string | Bubble | QuoteOptions): Json {
    const options = typeof quote === 'string' ? { id: quote } : 'messageId' in quote ? { id: quote.messageId } : quote
    const { id, shape = 'svr_id', part }: QuoteOptions = options
    const partial_text = part && selection(this.#itemOf(id).text_item.text, part)
    if (shape === 'svr_id') return { svr_id: id, partial_text }
    if (shape === 'msg_id') return { message_item: { type: 0, msg_id: id, button_item_list: [] }, partial_text }
    const message_item = this.#itemOf(id)
    return { title: message_item.text_item?.text.slice(0, 20), message_item, partial_text }
  }

  #itemOf(id: string): Json {
    const own = this.#ownItems.get(id)
    if (own) return own
    const bubble = this.bubbles.find(({ messageId }) => messageId === id)
    if (!bubble) throw new Error(`This phone has no message ${id} to quote`)
    if (bubble.kind === 'text') return { type: 1, text_item: { text: bubble.text } }
    return this.#mediaItem(bubble.kind, bubble.bytes ?? '', {}, bubble.name)
  }
}

/** Names a stretch by its first and last character, and by how often each has occurred before. */
function selection(whole: string, part: string): Json {
  const at = whole.indexOf(part)
  if (at < 0) throw new Error(`The quoted message does not contain "${part}"`)
  const characters = [...part]
  const [start, end] = [characters[0]!, characters.at(-1)!]
  const countBefore = (edge: string, position: number) => whole.slice(0, position).split(edge).length - 1
  const [startindex, endindex] = [countBefore(start, at), countBefore(end, at + part.length - end.length)]
  return { start, end, startindex, endindex, quotemd5: hash('md5', part) }
}
