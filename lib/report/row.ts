import type { AttachedFile } from '../journal/extras.ts'
import type { StopReason, TurnOrigin } from '../journal/message-entries.ts'
import { leadOf, materialsOf, type MessageRecord } from '../journal/records.ts'
import type { State } from '../queue/machine.ts'
import { clip, excerpt } from '../text/format.ts'

const EXCERPT_CHARACTERS = 60
const ERROR_CHARACTERS = 500

/** One message in a list. */
export interface Row {
  id: string
  /** Its place in the journal. */
  n: number
  from: string
  /** Its beginning; empty for a bare attachment. */
  text: string
  files: { kind: AttachedFile['kind']; name?: string; isMissing: boolean }[]
  spoken: boolean
  isCommand: boolean
  state: State
  receivedAt: string
  since: string
  /** The code of the error that it failed with, and that error's message. */
  cause?: string
  causeDetail?: string
  stoppedBy?: StopReason
  /** The message whose turn and answer it shares, or else its own id. */
  lead: string
  retryOf?: string
  /** What began it, if it is a turn that no message began. */
  origin?: TurnOrigin
}

export function rowOf(record: MessageRecord): Row {
  const { id, arrival, attempt, state, since, outcome } = record
  const materials = materialsOf(record)
  const error = outcome?.state === 'failed' ? outcome.error : undefined
  return {
    id,
    n: arrival.n,
    from: arrival.from,
    text: excerpt(materials.findLast(({ text }) => text.trim())?.text ?? '', EXCERPT_CHARACTERS),
    files: materials.flatMap(({ files = [] }) =>
      files.map(({ kind, name, problem }) => ({
        kind,
        name: name && excerpt(name, EXCERPT_CHARACTERS),
        isMissing: problem !== undefined,
      })),
    ),
    spoken: materials.some(({ spoken }) => spoken),
    isCommand: isCommand(arrival) && !attempt,
    state,
    receivedAt: arrival.at,
    since,
    cause: error?.code,
    causeDetail: error && clip(error.message, ERROR_CHARACTERS),
    stoppedBy: outcome?.state === 'stopped' ? outcome.reason : undefined,
    lead: attempt?.joins ?? leadOf(record),
    retryOf: attempt?.retryOf ?? arrival.retryOf,
    origin: arrival.origin,
  }
}

/** Whether it was meant for the bridge, and not for the agent. */
export function isCommand({ kind }: Pick<MessageRecord['arrival'], 'kind'>): boolean {
  return kind === 'command' || kind === 'control'
}
