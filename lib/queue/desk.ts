/** What the queue needs from the chat's side: what a message means, and what to say about it. */
import type { AgentInput, Answer, Conversation, Step } from './agent.ts'
import type { MessageRecord } from './ledger.ts'
import type { Extras, Material, Setback } from '../journal/message-entries.ts'

/** Fields that put a reply into the outbox. They go on the line that ends the message, so both are one write. */
export type Reply = object

/** A command's wish to run earlier messages again. */
export interface Redo {
  retryOf: string
  redo: Material[]
  /** The session in which they were interrupted, where the agent only has to carry on. */
  interruptedIn?: string
}

/** What a turn is about: the messages that began it, or none if the agent began it by itself. */
export interface Subject {
  sender: string
  records: readonly MessageRecord[]
}

export interface Desk {
  /** Whether the sender's messages may be worked on now. */
  admits(sender: string): boolean
  /** Fetches attachments and looks up quotes. Plain text needs no promise. */
  prepare(record: MessageRecord, signal: AbortSignal): Extras | undefined | Promise<Extras>
  /** Runs one of the bridge's own commands. It is run again if a crash keeps its end from the journal. */
  runCommand(record: MessageRecord, signal: AbortSignal): Promise<{ reply: Reply } | Redo>
  /** The sender's present conversation, or the one named. */
  open(sender: string, session?: string): Promise<Conversation>
  /** The line to run, if this is a command of DSH's that the sender may use. */
  nativeCommand(sender: string, materials: Material[], conversation: Conversation): string | undefined
  input(materials: Material[], carryOn: boolean): AgentInput
  answer(subject: Subject, conversation: Conversation, answer: Answer): Promise<Reply>
  /** With `heldUntil`, the notice is journaled now and sent when that promise settles. */
  notice(subject: Subject, setback: Setback, heldUntil?: Promise<void>): Reply
  /** Whether the bridge made this conversation for the sender, as opposed to a desktop session that they continue. */
  isOwn(sender: string, session: string): boolean
  /** Moves the sender on from a conversation that no longer responds, and says so. */
  abandon(sender: string, session?: string): Promise<void>
  /** Shows that work goes on, until the signal is aborted. */
  showWorking(sender: string, signal: AbortSignal): void
  showProgress(sender: string, elapsedMs: number, step: Step, signal: AbortSignal): void
  showDesktopBusy(sender: string, signal: AbortSignal): void
}
