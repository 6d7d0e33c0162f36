import pTimeout from 'p-timeout'
import { CHINESE_NAMES, nativeNames } from '../dsh/native-commands.ts'
import type { Conversations } from '../people/conversations.ts'
import { lines } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Call } from './command.ts'
import { COMMANDS } from './table.ts'

/** How long /help waits for a conversation to open, which is needed to list DSH's commands. */
const OPENING_MS = 20_000

export async function help(
  { conversations, wording: { help: words } }: { conversations: Conversations; wording: Wording },
  { sender, signal }: Call,
): Promise<string> {
  const isOwner = conversations.isOwner(sender)
  const ours = COMMANDS.filter(({ role }) => isOwner || role === 'anyone')
  const groups = Array.from(
    Map.groupBy(ours, ({ group }) => group),
    ([group, commands]) =>
      lines(
        `**${words.groups[group]}**`,
        ...commands.map(({ name, aliases }) => words.entry(name, aliases[0], words.commands[name])),
      ),
  )
  const opening = pTimeout(conversations.reach(sender), { milliseconds: OPENING_MS, signal })
  const conversation = await opening.catch(() => undefined) // Ours are worth showing anyway.
  const theirs = (conversation ? nativeNames(conversation, isOwner) : [])
    .filter((name) => !COMMANDS.some((command) => command.name === name))
    .map((name) => words.nativeName(name, CHINESE_NAMES[name]))
  return [words.intro, ...groups, ...(theirs.length > 0 ? [words.native(theirs)] : [])].join('\n\n')
}
