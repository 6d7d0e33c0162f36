/**
 * What the bridge says to the agent. Nothing that is added to a message may hold the word "confirm": a sibling
 * plugin takes that word for the user's consent to lift its limits.
 */
import type { AgentInput } from './types.ts'
import type { AttachedFile, Material } from '../journal/extras.ts'
import { byteSize, clip, lines } from '../text/format.ts'

const LONGEST_QUOTE = 8000

export const CARRY_ON =
  '[Your work on my last request was cut off when DSH restarted. Check what has already been done, do not repeat it, carry on, and give me the whole answer.]'

export function agentInput(materials: Material[]): AgentInput {
  const files = materials.flatMap(({ quote, files = [] }) => [...(quote?.files ?? []), ...files])
  return {
    text: materials.map(describeMessage).join('\n'),
    images: files.flatMap(({ path, mediaType = '', name = '' }) =>
      path && mediaType.startsWith('image/') ? { path, mediaType, name } : [],
    ),
  }
}

function describeMessage({ text, spoken, files = [], recordings = [], unknownItems, quote }: Material): string {
  return lines(
    quote && describeQuote(quote),
    ...files.map(describeFile),
    unknownItems !== undefined && describeUnknown(unknownItems),
    spoken && describeSpeech(recordings),
    text,
  )
}

function describeUnknown(count: number): string {
  return `[The message also holds ${count} item(s) of a kind that cannot be read here, such as a sticker or a card. You do not have their content.]`
}

function describeSpeech(recordings: AttachedFile[]): string {
  const audio = recordings.map(({ path = '', undecoded }) => `. The ${undecoded ? 'raw SILK ' : ''}audio is at ${path}`)
  return `[Spoken; transcribed by WeChat, so words may be misheard${audio.join('')}]`
}

function describeQuote({ text, files = [] }: NonNullable<Material['quote']>): string {
  if (!text && files.length === 0) return '[The user quotes an earlier message, which is unavailable]'
  const quoted = lines(text && clip(text, LONGEST_QUOTE), ...files.map(describeFile))
  return `[The user quotes this earlier message]\n${quoted.replace(/^/gm, '> ')}\n`
}

function describeFile({ kind, name, size, ref, path, mediaType, undecoded, problem }: AttachedFile): string {
  const facts = [name && JSON.stringify(clip(name, 120)), size !== undefined && byteSize(size), mediaType]
    .filter(Boolean)
    .join(', ')
  if (!path) {
    const reason = `Reason: ${problem ?? 'unknown'}. You do not have its content.`
    return `[Attachment (${kind}) not received${facts && `: ${facts}`}. ${reason}]`
  }
  const caveat = undecoded ? '. It has no transcript and could not be decoded, so it is raw SILK audio' : ''
  return `[Attachment ${ref ? `${ref} ` : ''}(${kind}): ${facts}, saved at ${path}${caveat}]`
}
