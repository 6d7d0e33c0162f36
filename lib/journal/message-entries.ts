/** The journal entries that change a message's state. Their fields are a stored format: see docs/journal.md. */
import type { Fault } from '../store/errors.ts'
import type { Extras, Material } from './extras.ts'

/**
 * How a record is handled. `text` and a bare `attachment` go to the agent and may share a turn; `slash` looks like a
 * command of DSH's; `steer` goes into the running turn; `retry` runs an earlier request again; `command` is the
 * bridge's and waits its turn; `control` acts at once, past the queue; `turn` stands for a turn that no message began.
 */
export type MessageKind = 'text' | 'attachment' | 'slash' | 'steer' | 'retry' | 'command' | 'control' | 'turn'

/** What began a turn, if no message from WeChat did. `agent` is any cause without a name of its own. */
export type TurnOrigin = 'desktop' | 'goal' | 'job' | 'subagent' | 'reminder' | 'agent'

/** The conversation that a request is meant for. The folder and preset serve to create it, if it does not exist yet. */
export interface Target {
  session: string
  cwd?: string
  preset?: string
}

/** One message of a request, with the time at which it was written. */
export interface DatedMaterial extends Material {
  writtenAt?: string
}

/** What a `retry` runs. */
export interface Redo {
  materials: DatedMaterial[]
  target?: Target
  /** The agent was cut off half-way, so it is asked to carry on instead of starting over. */
  carryOn?: true
}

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
  origin?: TurnOrigin
  /** When a reminder was due. */
  dueAt?: string
  /** The turn is the desktop's: the phone follows it, and no deadline applies. */
  watched?: true
  raw: unknown
}

/** One handing-over to the agent. */
export interface Attempt {
  session: string
  cwd?: string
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
  /** The id of the record that leads the turn which this one was steered into. */
  joins?: string
  /** DSH's number for a turn that no message began. */
  turn?: number
  /** On a retry in format 1: what it runs again. */
  retryOf?: string
  redo?: Material[]
}

export type FailureStage = 'receive' | 'session' | 'deliver' | 'command' | 'turn' | 'recover'
export type TimeoutStage = 'deliver' | 'turn' | 'turn-max'
export type StopReason = 'user' | 'panel' | 'desktop' | 'history' | 'stale' | 'unfollowed' | 'revoked'

/** Any end but an answer. */
export type Failure =
  | { state: 'failed'; stage: FailureStage; error: Fault }
  | { state: 'timeout'; stage: TimeoutStage }
  | { state: 'stopped'; reason: StopReason }

export type Outcome = { state: 'replied' } | Failure

/**
 * `with` names the first of the messages that ended together, on the others. `target` is where a retry would run, or
 * on a command, where later messages go.
 */
export type Ending = Outcome & { with?: string; target?: Target }

export type StateChange =
  | ({ state: 'received' } & Arrival)
  | { state: 'queued'; extras?: Extras; redo?: Redo }
  | ({ state: 'delivered' } & Attempt)
  | { state: 'running'; turn?: number }
  | Ending

export type MessageChange = { id: string } & StateChange
