/** Nothing that is added to a message may hold the word "confirm": a sibling plugin takes it for the user's consent. */
import type { Attempt, DatedMaterial } from '../journal/message-entries.ts'
import { materialsOf, type MessageRecord } from '../journal/records.ts'
import type { AgentInput } from './types.ts'
import { localTime } from '../store/files.ts'
import { lines, span } from '../text/format.ts'
import { agentInput, CARRY_ON } from './agent-input.ts'

/** A message younger than this needs no age beside its time. */
const FRESH_MS = 120_000

const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat']

/**
 * What the agent is given for an attempt. The time goes into the message, as the system prompt must not change.
 * `answeredAt` is when the agent last answered this person.
 */
export function inputFor(
  records: readonly MessageRecord[],
  { carryOn, restates }: Pick<Attempt, 'carryOn' | 'restates'>,
  answeredAt = 0,
): AgentInput {
  const materials = records.flatMap(materialsOf)
  const request = agentInput(materials)
  const isRetry = records[0]?.arrival.retryOf !== undefined
  const dated = lines(request.text, timeNote(materials, isRetry, answeredAt))
  if (!carryOn) return { ...request, text: dated }
  return { text: restates ? `${dated}\n\n${CARRY_ON}` : CARRY_ON, images: [] }
}

function timeNote(materials: DatedMaterial[], isRetry: boolean, answeredAt: number): string | undefined {
  const times = materials.flatMap(({ writtenAt }) => (writtenAt ? Date.parse(writtenAt) : []))
  const [first] = times
  if (first === undefined) return undefined
  const ageMs = Date.now() - first
  const remarks = [
    `${WEEKDAYS[new Date(first).getDay()] ?? ''} ${localTime(first).slice(0, 16)} ${offsetAt(first)}`,
    ageMs > FRESH_MS && `${span(ageMs)} ago`,
    isRetry ? 'and sent again just now' : first < answeredAt && 'before your last answer, so it is no reply to that',
  ]
  return `[Written ${remarks.filter(Boolean).join(', ')}]`
}

/** As `UTC+08:00`. Not through Intl, whose first use takes tens of milliseconds. */
function offsetAt(time: number): string {
  const minutes = -new Date(time).getTimezoneOffset()
  return `UTC${minutes < 0 ? '-' : '+'}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`
}
