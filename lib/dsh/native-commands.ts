/** DSH's own commands, such as /compact. */
import type { Conversation } from './types.ts'
import { parseSlash, spacingAfter, type Slash } from '../text/slash.ts'
import { controlIn, editIn, type Control } from './native-words.ts'
import { HostError } from './services.ts'

/** These touch nothing but the conversation itself. Any other may come from a plugin and do anything. */
const FOR_GUESTS = ['compact', 'goal', 'plan']

/** It reports success, but all it does is start a download in a browser. */
const DESKTOP_ONLY = ['export']

export const CHINESE_NAMES: Record<string, string> = { compact: '压缩', goal: '目标', plan: '计划' }

const spaced = spacingAfter(Object.values(CHINESE_NAMES))

/** The commands of DSH's that someone can use from WeChat. */
export function nativeNames(conversation: Pick<Conversation, 'commands'>, isOwner: boolean): string[] {
  const names = conversation.commands().map(({ name }) => name)
  return names.filter((name) => !DESKTOP_ONLY.includes(name) && (isOwner || FOR_GUESTS.includes(name)))
}

/** The message as DSH wants it typed, if it is one of DSH's commands. Throws if it is one that cannot be used. */
export function nativeLine(
  text: string,
  conversation: Pick<Conversation, 'commands'>,
  isOwner: boolean,
): string | undefined {
  const slash = slashIn(text)
  if (!slash || !conversation.commands().some(({ name }) => name === slash.name)) return undefined
  if (!nativeNames(conversation, isOwner).includes(slash.name))
    throw new HostError(isOwner ? 'DESKTOP_ONLY' : 'OWNER_ONLY', '')
  return `/${slash.name} ${argumentFor(slash)}`.trim()
}

/** What a message asks of a goal that exists already, if that is what it is. */
export function goalControlIn(text: string): Control | undefined {
  const slash = slashIn(text)
  if (slash?.name !== 'goal') return undefined
  if (editIn(slash.argument)) return 'edit'
  return slash.argument ? controlIn(slash.argument) : 'show'
}

/** With the command's English name. */
function slashIn(text: string): Slash | undefined {
  const slash = parseSlash(spaced(text))
  const [english] = Object.entries(CHINESE_NAMES).find(([, chinese]) => chinese === slash?.name) ?? []
  return slash && { ...slash, name: english ?? slash.name }
}

function argumentFor({ name, argument }: Slash): string {
  const edited = name === 'goal' && editIn(argument)
  if (edited) return `edit ${edited}`
  const control = controlIn(argument)
  if (!control) return argument
  if (name === 'goal') return control === 'show' ? '' : control
  if (name !== 'plan') return argument
  // DSH has no way to ask about plan mode that does not also enter it.
  if (control === 'show' || control === 'edit') throw new HostError('PLAN_USAGE', '')
  return control === 'resume' ? '' : 'off'
}
