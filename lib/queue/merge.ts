/** Which waiting messages belong together. WeChat has no captions, so a picture and its words come apart. */
import { leadOf, writtenAt, type MessageRecord } from '../journal/records.ts'

/** How long typing a caption may take, and picking the file that a text has announced. */
const CAPTION_MS = 60_000
const PICKING_MS = 30_000

export interface MergeRules {
  mergeWindowMs: number
  followUps: 'queue' | 'merge' | 'steer'
}

/** The messages of the next turn, or how long to sleep before asking again if nothing changes. */
export type NextTurn = { records: MessageRecord[] } | { waitMs: number }

/** A lane as its requests, oldest first: each a message, or words together with their attachments. */
export function* requestsIn(lane: Iterable<MessageRecord>, mergeWindowMs: number): Generator<MessageRecord[]> {
  const records = [...lane]
  for (let start = 0; start < records.length;) {
    const end = endOfRequest(records, start, mergeWindowMs)
    yield records.slice(start, end)
    start = end
  }
}

function endOfRequest(records: MessageRecord[], start: number, mergeWindowMs: number): number {
  const first = records[start]
  let end = start + 1
  if (first?.attempt) {
    while (records[end]?.attempt?.with === leadOf(first)) end++
    return end
  }
  /** The time between a record and the one before it, if it is of this kind and they could be one request. */
  const gapTo = (index: number, kind: 'text' | 'attachment'): number => {
    const [before, record] = [records[index - 1], records[index]]
    const canJoin = before && record?.arrival.kind === kind && !record.attempt && mergeWindowMs > 0
    return canJoin ? writtenAt(record) - writtenAt(before) : Infinity
  }
  const captionMs = Math.max(CAPTION_MS, mergeWindowMs)
  const hasWordsFirst = first?.arrival.kind === 'text' && gapTo(end, 'attachment') <= PICKING_MS
  if (!hasWordsFirst && first?.arrival.kind !== 'attachment') return end
  while (gapTo(end, 'attachment') <= captionMs) end++
  if (!hasWordsFirst) return gapTo(end, 'text') <= captionMs ? end + 1 : end
  // Attachments between two texts go with the later one, unless the earlier is clearly nearer.
  return gapTo(end, 'text') <= gapTo(start + 1, 'attachment') + mergeWindowMs ? start + 1 : end
}

export function nextTurn(
  lane: Iterable<MessageRecord>,
  { mergeWindowMs, followUps }: MergeRules,
  now: number,
): NextTurn {
  const records: MessageRecord[] = []
  const isMergeable = ({ arrival, attempt, session }: MessageRecord): boolean =>
    !attempt && !session && (arrival.kind === 'text' || arrival.kind === 'attachment')
  let isLast = true
  for (const request of requestsIn(lane, mergeWindowMs)) {
    isLast = records.length === 0 || (followUps === 'merge' && [...records.slice(-1), ...request].every(isMergeable))
    if (!isLast) break
    records.push(...request)
  }
  const newest = records.at(-1)
  if (!newest || records.some(({ state }) => state === 'received')) return { waitMs: Infinity }
  const expectsMore = isLast && isMergeable(newest) && (followUps === 'merge' || newest.arrival.kind === 'attachment')
  const waitedMs = now - Date.parse(newest.arrival.at)
  // A negative wait means that the clock was set back.
  return expectsMore && waitedMs >= 0 && waitedMs < mergeWindowMs ? { waitMs: mergeWindowMs - waitedMs } : { records }
}
