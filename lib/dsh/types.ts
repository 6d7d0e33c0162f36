/** A conversation and its turns as the rest of the bridge sees them, free of DSH's own shapes. */
import type { TurnOrigin } from '../journal/message-entries.ts'
import type { BackgroundWork } from '../journal/turn-entries.ts'
import type { Fault } from '../store/errors.ts'

/** What a turn is doing right now. */
export type Step =
  | { kind: 'waiting'; behind?: 'desktop' | 'agent' }
  | { kind: 'thinking' | 'writing' }
  | { kind: 'tool' | 'command'; name: string; description?: string }

/** The item of the agent's to-do list that it is working on, counted from 1. */
export interface Todo {
  position: number
  total: number
  text: string
}

export interface Answer {
  kind: 'answer'
  /** Empty if the agent said nothing. */
  text: string
  /** The model hit its token limit. */
  truncated: boolean
  /** Paths that the agent named with DSH's `present` tool. */
  presented: string[]
  /** The latest time at which something that the turn has scheduled falls due. */
  scheduledUntil?: number
}

export type FinalResult =
  | Answer
  | { kind: 'error'; error: Fault }
  /** Stopped at the desktop. */
  | { kind: 'cancelled' }

export type TurnResult =
  | FinalResult
  /** Cut off by a crash or an unload. `unknownCalls` describes the tool calls that may or may not have run. */
  | {
      kind: 'interrupted'
      unknownCalls: string[]
      /** The log ends with all of them waiting for approval. */
      awaitedApproval?: true
    }

/** Why the model was not shown a picture. */
export type ImageProblem = 'text-only' | 'refused'

/** A turn of DSH's, or a message that waits for one. */
export interface TurnHandle {
  /** Resolves when the agent takes the message, with the turn's number; a command has none. */
  readonly claimed: Promise<number | undefined>
  /** Never rejects. */
  readonly ended: Promise<TurnResult>
  readonly step: Step
  /** When DSH's turn began, which may be long before the bridge attached to it. */
  readonly startedAt?: number
  readonly todo?: Todo
  readonly imageProblem?: ImageProblem
  /** Reports each sign of life in the session, a subagent's too. Gives the function that stops it. */
  onLife(listener: () => void): () => void
  /** Gives a message to the running turn. Resolves to whether the session's log has it in this turn. Never rejects. */
  steer(dshId: string, input: AgentInput): Promise<boolean>
  /** Cancels this turn and no other. `ended` resolves once it has really stopped. */
  cancel(): void
  /** Takes back the messages that the agent has not claimed; a running turn goes on. */
  withdraw(): void
}

/** What the session's log says of one attempt. `isSteered`: the message went into a turn that something else began. */
export type Inspection =
  | { kind: 'unseen' }
  | { kind: 'running'; turn: TurnHandle }
  | { kind: 'ended'; number: number; result: TurnResult; isSteered?: boolean }

export interface AgentInput {
  text: string
  images: { path: string; mediaType: string; name: string }[]
}

/** A turn that no message from WeChat began. */
export interface UnaskedTurn {
  number: number
  origin: TurnOrigin
  /** What was typed at the desktop, or what a reminder says. */
  text: string
  /** When a reminder was due. */
  dueAt?: string
}

export interface Conversation {
  readonly id: string
  readonly cwd: string
  /** The same object for as long as its agent lives, also after a reload of the plugin. */
  readonly agent: object
  /** The name of its permission preset. */
  readonly permission: string | undefined
  /** Where the latest person to address the agent was. */
  readonly lastSpeaker: 'wechat' | 'desktop' | undefined
  readonly hasReminders: boolean
  readonly unaskedTurn: UnaskedTurn | undefined
  /** The words of its goal, unless that is complete. */
  readonly goal: string | undefined
  /** Whether it has a goal that is unfinished and that nothing drives, as after a restart. */
  readonly isGoalSuspended: boolean
  /** No turn runs, and no message from WeChat is about to begin one. */
  readonly isIdle: boolean
  /** Whether it holds a picture, and its model has not been seen to read pictures. */
  readonly mayBeUnreadable: boolean
  /** Whether its model reads pictures, if that can be found out. */
  takesImages(): Promise<boolean | undefined>
  setPermission(name: string): void
  /** The commands that DSH offers in this conversation. */
  commands(): { name: string; description: string }[]
  deliver(dshId: string, input: AgentInput): TurnHandle
  runCommand(line: string): TurnHandle
  /** Looks for the turn in which the model saw a message. */
  inspect(dshId: string): Promise<Inspection>
  /** Looks for the turn with this number, which had begun by `time`. */
  inspectTurn(number: number, time: number): Promise<Inspection>
  /** The turns that the agent began by itself after this one, or without a number since DSH started. */
  agentTurnsAfter(number: number | undefined): Promise<UnaskedTurn[]>
  backgroundWork(): BackgroundWork[]
  /** Whether the news that this work has ended has come, and the agent has yet to read it. */
  hasUnreadEnd(work: BackgroundWork): boolean
  stopBackgroundWork(): void
  /** Resolves when all that was done to the session is on disk. */
  flush(): Promise<void>
}
