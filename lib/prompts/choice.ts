import type { Choice } from './registry.ts'
import { plain } from '../text/format.ts'
import { pickByNumber } from '../text/slash.ts'

/** DSH has the agent add this to the label that it favours. */
const RECOMMENDED = /[(（](recommended|推荐)[)）]$/i

/** Reads a reply to numbered options: as numbers, as labels, or else as the person's own words. */
export function readChoice(reply: string, labels: string[], allowsSeveral: boolean): Choice {
  const byLabel = (text: string): string | undefined =>
    labels.find((label) => [label, label.replace(RECOMMENDED, '')].map(plain).includes(plain(text)))
  // A number is a place in the list first, as that is what the prompt asks for.
  const pick = (text: string): string | undefined => pickByNumber(labels, text) ?? byLabel(text)
  const whole = pick(reply)
  if (whole) return { selected: [whole] }

  const cleaned = plain(reply)
  const pieces = cleaned.split(/^[\d\s,、;]+$/.test(cleaned) ? /[\s,、;]+/ : /[,、;\n]+/).map(pick)
  const selected = [...new Set(pieces)].filter((label) => label !== undefined)
  if (pieces.includes(undefined)) return { selected: [], custom: reply.trim() }
  return allowsSeveral || selected.length === 1 ? { selected } : { selected: [], custom: selected.join(', ') }
}
