import type { Conversation } from '../queue/agent.ts'
import { plain } from '../text/format.ts'
import type { Role } from '../people/access.ts'
import { ChatError } from '../people/chat-error.ts'
import { parseSlash } from '../text/slash.ts'

/** These touch nothing but the conversation itself. Any other may come from a plugin and do anything. */
const FOR_GUESTS = ['compact', 'goal', 'plan']

/** It reports success, but all it does is start a download in a browser. */
const DESKTOP_ONLY = ['export']

/** Arguments that DSH knows only in this spelling, however they were typed. */
const KEYWORD = /^(off|pause|resume|clear|read-only|workspace-write|danger-full-access)$/

/** The commands of DSH's that someone in this role can use from WeChat. */
export function nativeNames(conversation: Conversation, role: Role | undefined): string[] {
  const names = conversation.commands().map(({ name }) => name)
  return names.filter((name) => !DESKTOP_ONLY.includes(name) && (role === 'owner' || FOR_GUESTS.includes(name)))
}

/** The message as DSH wants it typed, if it is one of DSH's commands. Throws if it is one that cannot be used. */
export function nativeLine(text: string, conversation: Conversation, role: Role | undefined): string | undefined {
  const slash = parseSlash(text)
  if (!slash || !conversation.commands().some(({ name }) => name === slash.name)) return undefined
  const { name, argument } = slash
  if (!nativeNames(conversation, role).includes(name)) {
    throw new ChatError(role === 'owner' ? 'DESKTOP_ONLY' : 'OWNER_ONLY')
  }
  return `/${name} ${KEYWORD.test(plain(argument)) ? plain(argument) : argument}`.trim()
}
