/** The journal lines that change a message's state. Their fields are a stored format: see docs/journal.md. */
import type { Fault } from '../store/errors.ts'
import type { Extras, Material } from './extras.ts'

export type { AttachedFile, Extras, Material } from './extras.ts'

/**
 * How a message is handled: `text` and a bare `attachment` go to the agent and may be merged; `slash` looks like a
 * command of DSH's; `command` is the bridge's and waits its turn; `control` is dealt with at once, past the queue.
 */
export type MessageKind = 'text' | 'attachment' | 'slash' | 'command' | 'control'

export interface Arrival {
  id: string
  from: string
  kind: MessageKind
  text: string
  /** Absent on a message that did not come from WeChat, such as a retry from the panel. */
  bot?: string
  contextToken?: string
  /** How long the message waited at WeChat. */
  lagMs?: number
  /** Shows a repeat that WeChat sends under another id. */
  fingerprint?: string
  retryOf?: string
  raw: unknown
}

/** One handing-over to the agent. */
export interface Attempt {
  session: string
  /** The id under which DSH logs this attempt. */
  dshId: string
  attempt: number
  /** The first of the messages that share this turn, on the others. */
  with?: string
  /** It asks the agent to carry on, without repeating the user's text. */
  carryOn?: true
  /** Other messages have come between, so it says which request to carry on with. */
  restates?: true
  /** It is a command of DSH's. */
  native?: true
  retryOf?: string
  /** What a retry runs again. */
  redo?: Material[]
}

export type FailureStage = 'receive' | 'session' | 'deliver' | 'command' | 'turn' | 'recover'
export type TimeoutStage = 'deliver' | 'turn' | 'turn-max'
export type StopReason = 'user' | 'panel' | 'desktop' | 'history' | 'revoked'

export type Setback =
  | { state: 'failed'; stage: FailureStage; error: Fault }
  | { state: 'timeout'; stage: TimeoutStage }
  | { state: 'stopped'; reason: StopReason }

export type Outcome = { state: 'replied' } | Setback

/** `with` names the first of the messages that ended together, on the others. */
export type Ending = Outcome & { with?: string }

export type StateChange =
  | ({ state: 'received' } & Arrival)
  | { state: 'queued'; extras?: Extras }
  | ({ state: 'delivered' } & Attempt)
  | { state: 'running'; turn?: number }
  | Ending

export type MessageChange = { id: string } & StateChange
