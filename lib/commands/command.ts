import type { MessageRecord } from '../journal/records.ts'
import type { PersonState } from '../people/conversations.ts'
import type { Wording } from '../text/wording/index.ts'

/** Also the key of its help text. */
export type CommandName = keyof Wording['help']['commands']

export interface Command {
  name: CommandName
  /** The first is its Chinese name. */
  aliases: [string, ...string[]]
  group: keyof Wording['help']['groups']
  role: 'anyone' | 'owner'
  /** Whether it takes its place in the queue, or acts at once. `to-switch`: only if it names a conversation. */
  waits: 'always' | 'to-switch' | 'never'
  /**
   * What may follow its name. A `number` may be typed hard against it. Words are `refused` where they would be a
   * message that gets lost, and after a command that takes `nothing` the reply says that they were not passed on.
   */
  takes: 'nothing' | 'refused' | 'number' | 'words'
  /** Fixes what an argument refers to when the command arrives, as the list may change while it waits. */
  pin?(argument: string, state: PersonState): string | undefined
}

export interface Call {
  sender: string
  /** What follows the name, as typed. */
  argument: string
  record: MessageRecord
  /** It has waited past `staleAfterMs` while the bridge was off. */
  isStale: boolean
  /** Aborted once the command is stopped or out of time. After a wait, check it before changing anything. */
  signal: AbortSignal
}

/** Gives the reply, which may be empty for none. */
export type Handler = (call: Call) => string | Promise<string>
