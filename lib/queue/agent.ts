/** What the queue needs from the agent's side. lib/host supplies it. */
import type { Fault } from '../store/errors.ts'

/** What a turn is doing right now. */
export type Step =
  | { kind: 'waiting'; behind?: 'desktop' | 'agent' }
  | { kind: 'thinking' | 'writing' }
  | { kind: 'tool' | 'command'; name: string }

export interface Answer {
  kind: 'answer'
  /** Empty if the agent said nothing. */
  text: string
  /** The model hit its token limit. */
  truncated: boolean
  /** Paths that the agent named with DSH's `present` tool. */
  presented: string[]
}

export type FinalResult =
  | Answer
  | { kind: 'error'; error: Fault }
  /** Stopped at the desktop. */
  | { kind: 'cancelled' }

export type TurnResult =
  | FinalResult
  /** Cut off by a crash or an unload. `unknownCalls` describes the tool calls that may or may not have run. */
  | { kind: 'interrupted'; unknownCalls: string[] }

export interface Turn {
  /** Resolves when the agent takes the message, with the turn's number; a command has none. */
  readonly claimed: Promise<number | undefined>
  /** Never rejects. */
  readonly ended: Promise<TurnResult>
  readonly step: Step
  /** Changes with every sign of life in the session, a subagent's too. */
  readonly pulse: number
  readonly waitsForPerson: boolean
  /** Cancels this turn and no other. `ended` resolves once it has really stopped. */
  cancel(): void
  /** Takes the message back if the agent has not claimed it; a running turn goes on. */
  withdraw(): void
}

/** What the session's log says of one attempt. */
export type Finding =
  { kind: 'unseen' } | { kind: 'running'; turn: Turn } | { kind: 'ended'; number: number; result: TurnResult }

export interface AgentInput {
  text: string
  images: { path: string; mediaType: string; name: string }[]
}

export interface Conversation {
  readonly id: string
  readonly cwd: string
  /** The commands that DSH offers in this conversation. */
  commands(): { name: string; description: string }[]
  deliver(dshId: string, input: AgentInput): Turn
  runCommand(line: string): Turn
  inspect(dshId: string): Promise<Finding>
}
