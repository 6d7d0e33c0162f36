import { createHash } from 'node:crypto'

/** A selection within a quoted message: its two edges, and which occurrence of each is meant, counted from zero. */
export interface PartialQuote {
  start: string
  end: string
  startIndex: number
  endIndex: number
  md5?: string
}

/** The part of `whole` that the user selected, or all of it if that part cannot be told. */
export function selectPartial(whole: string, partial: PartialQuote): string {
  const { start, end, startIndex, endIndex, md5 } = partial
  const from = findOccurrence(whole, start, startIndex, 0)
  if (from < 0) return whole
  // Phones count the closing edge either from the top of the message or from after the opening edge.
  const selection = [0, from + start.length]
    .map((origin) => findOccurrence(whole, end, endIndex, origin))
    .filter((to) => to >= from)
    .map((to) => whole.slice(from, to + end.length))
    .find((candidate) => !md5 || createHash('md5').update(candidate).digest('hex') === md5.toLowerCase())
  return selection ?? whole
}

function findOccurrence(text: string, edge: string, index: number, origin: number): number {
  if (!edge || index < 0) return -1
  let at = text.indexOf(edge, origin)
  for (let skipped = 0; skipped < index && at >= 0; skipped++) at = text.indexOf(edge, at + edge.length)
  return at
}
