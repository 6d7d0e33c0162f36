import type { Choice } from './registry.ts'
import { plain } from '../text/format.ts'

/** DSH has the agent add this to the label that it favours. */
const RECOMMENDED = /[(（](recommended|推荐)[)）]$/i

/** What each option is picked by. Options such as "2 份" get letters, or the reply 2 could mean two of them. */
export function markersFor(labels: string[]): string[] {
  const isLettered = labels.length <= 26 && labels.some((label) => /^\d/.test(plain(label)))
  return labels.map((_, index) => (isLettered ? String.fromCharCode(65 + index) : String(index + 1)))
}

/** Reads a reply to listed options: as their markers, as labels, or else as the person's own words. */
export function readChoice(reply: string, labels: string[], allowsSeveral: boolean): Choice {
  const byLabel = (text: string): string | undefined =>
    labels.find((label) => [label, label.replace(RECOMMENDED, '')].map(plain).includes(plain(text)))
  const markers = markersFor(labels).map(plain)
  const pick = (text: string): string | undefined => labels[markers.indexOf(plain(text))] ?? byLabel(text)
  const whole = pick(reply)
  if (whole) return { selected: [whole] }

  const cleaned = plain(reply)
  const pieces = cleaned.split(/^((\d+|[a-z])([\s,、;]+|$))+$/.test(cleaned) ? /[\s,、;]+/ : /[,、;\n]+/).map(pick)
  const selected = [...new Set(pieces)].filter((label) => label !== undefined)
  if (pieces.includes(undefined)) return { selected: [], custom: reply.trim() }
  return allowsSeveral || selected.length === 1 ? { selected } : { selected: [], custom: selected.join(', ') }
}
