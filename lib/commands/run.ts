import { isStale, type MessageRecord } from '../journal/records.ts'
import { lines } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import type { CommandName, Handler } from './command.ts'
import type { Invocation } from './table.ts'

export type RunCommand = (
  invocation: Invocation,
  record: MessageRecord,
  signal: AbortSignal,
) => string | Promise<string>

/** Checks what the table says of a command, and calls its handler. */
export function commandRunner(
  handlers: Record<CommandName, Handler>,
  { wording, isOwner, staleAfterMs }: { wording: Wording; isOwner: (sender: string) => boolean; staleAfterMs: number },
): RunCommand {
  return ({ command: { name, role, takes }, argument }, record, signal) => {
    const words = wording.command
    const sender = record.arrival.from
    if (role === 'owner' && !isOwner(sender)) return words.ownerOnly
    if (takes === 'refused' && argument) return words.takesNothing(name)
    const reply = handlers[name]({ sender, argument, record, signal, isStale: isStale(record, staleAfterMs) })
    if (takes !== 'nothing' || !argument) return reply
    const withNote = (text: string): string => lines(text, words.wordsNotPassed(name))
    return reply instanceof Promise ? reply.then(withNote) : withNote(reply)
  }
}
