import { leadOf, writtenAt, type MessageRecord } from './ledger.ts'

/** The messages of the next turn, or how long to sleep before asking again if nothing changes. */
export type NextTurn = { records: MessageRecord[] } | { waitMs: number }

/** WeChat has no captions, so bare attachments and the text that soon follows them make one turn. */
export function nextTurn(lane: Iterable<MessageRecord>, mergeWindowMs: number, now: number): NextTurn {
  const records: MessageRecord[] = []
  let waitMs = Infinity
  for (const record of lane) {
    const previous = records.at(-1)
    waitMs = 0
    if (previous && !follows(previous, record, mergeWindowMs)) break
    if (record.state === 'received') return { waitMs: Infinity }
    records.push(record)
    if (record.arrival.kind !== 'attachment') break
    const waitedMs = now - Date.parse(record.arrival.at)
    // A negative wait means that the clock was set back.
    if (!record.attempt && waitedMs >= 0) waitMs = mergeWindowMs - waitedMs
  }
  return waitMs > 0 ? { waitMs } : { records }
}

function follows(previous: MessageRecord, record: MessageRecord, mergeWindowMs: number): boolean {
  if (previous.attempt) return leadOf(record) === leadOf(previous)
  const { kind } = record.arrival
  const isSoon = mergeWindowMs > 0 && writtenAt(record) - writtenAt(previous) <= mergeWindowMs
  return isSoon && (kind === 'text' || kind === 'attachment')
}
