import type { Item } from './item.ts'
import type { OutboxSetup } from './ports.ts'

/** A text that needs more bubbles than this goes as its opening and a file. */
const MOST_BUBBLES = 8
const LOOKAHEAD_BUBBLES = 12

/** The cutter scans all that it is given, so it gets only as much of a huge text as can matter for this bubble. */
export function cut(setup: OutboxSetup, text: string, offset: number, limit: number): { text: string; end: number } {
  const visible = offset + text.slice(offset).search(/\S|$/)
  return setup.cutter(text.slice(0, visible + LOOKAHEAD_BUBBLES * limit))(offset, limit)
}

export function needsFile(setup: OutboxSetup, { text = '', offset, kind }: Item): boolean {
  const { bubbleChars } = setup.limits
  // A prompt must be read in the chat, and has its own document for what does not fit.
  if (offset > 0 || kind === 'prompt' || text.length <= bubbleChars) return false
  let end = 0
  for (let count = 0; count < MOST_BUBBLES && end < text.length; count++) end = cut(setup, text, end, bubbleChars).end
  return end < text.length
}
