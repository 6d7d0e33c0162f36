import type { Redo } from '../queue/desk.ts'
import type { MessageRecord } from '../queue/ledger.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Chat } from '../app/chat.ts'
import type { PersonState } from '../people/conversations.ts'

export interface Call {
  sender: string
  /** What follows the name, as typed. */
  argument: string
  record: MessageRecord
  /** Aborted once the command is stopped or out of time. After a wait, check it before changing anything. */
  signal: AbortSignal
}

/** The reply, which may be empty for none, or messages to run again. */
export type CommandResult = string | Redo

export interface Command {
  /** Also the key of its help text. */
  name: keyof Wording['help']['commands']
  aliases?: string[]
  role: 'anyone' | 'owner'
  /** Whether it takes its place in the queue, or acts at once. */
  waits: 'always' | 'with-argument' | 'never'
  /** `number`: it may be typed hard against the name. `refused`: it would be a message that gets lost. */
  argument?: 'number' | 'refused'
  /** Fixes what an argument refers to when the command arrives, as the list may change while it waits. */
  pin?(argument: string, state: PersonState): string | undefined
  run(chat: Chat, call: Call): CommandResult | Promise<CommandResult>
}
