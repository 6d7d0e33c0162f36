/** DSH's own commands, such as /compact. */
import type { Conversation } from './types.ts'
import { plain } from '../text/format.ts'
import { parseSlash, spacingAfter } from '../text/slash.ts'
import { HostError } from './services.ts'

/** These touch nothing but the conversation itself. Any other may come from a plugin and do anything. */
const FOR_GUESTS = ['compact', 'goal', 'plan']

/** It reports success, but all it does is start a download in a browser. */
const DESKTOP_ONLY = ['export']

export const CHINESE_NAMES: Record<string, string> = { compact: '压缩', goal: '目标', plan: '计划' }

const spaced = spacingAfter(Object.values(CHINESE_NAMES))

/** Arguments that DSH knows in one spelling only. */
const KEYWORDS: Record<string, string> = { off: '关闭', pause: '暂停', resume: '继续', clear: '清除' }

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
  const slash = parseSlash(spaced(text))
  const name = slash && (englishFor(CHINESE_NAMES, slash.name) ?? slash.name)
  if (!slash || !name || !conversation.commands().some((command) => command.name === name)) return undefined
  if (!nativeNames(conversation, isOwner).includes(name))
    throw new HostError(isOwner ? 'DESKTOP_ONLY' : 'OWNER_ONLY', '')
  return `/${name} ${englishFor(KEYWORDS, plain(slash.argument)) ?? slash.argument}`.trim()
}

function englishFor(names: Record<string, string>, typed: string): string | undefined {
  return Object.entries(names).find((pair) => pair.includes(typed))?.[0]
}
