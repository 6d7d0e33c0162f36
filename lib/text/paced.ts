/** Working through a text of megabytes without holding up DSH's event loop. */
import { setImmediate } from 'node:timers/promises'

const SLICE_MS = 10
const PIECE_CHARS = 8192

/** Visits the items in order, and lets other work run every few milliseconds. */
export async function forEachPaced<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let began = performance.now()
  for (const item of items) {
    visit(item)
    if (performance.now() - began < SLICE_MS) continue
    await setImmediate()
    began = performance.now()
  }
}

/** A text in pieces that a pattern gets through quickly. They end with a line if they can, or else with a word. */
export function* piecesOf(text: string): Generator<string, void> {
  let start = 0
  while (text.length - start > PIECE_CHARS) {
    const piece = text.slice(start, start + PIECE_CHARS)
    const length = piece.lastIndexOf('\n') + 1 || (/^[^]*[\s，。、；]/.exec(piece)?.[0].length ?? PIECE_CHARS)
    yield piece.slice(0, length)
    start += length
  }
  yield text.slice(start)
}
