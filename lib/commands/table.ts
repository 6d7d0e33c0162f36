import { distance } from 'fastest-levenshtein'
import { plain } from '../text/format.ts'
import { numberIn, parseSlash, pickByNumber, spacingAfter } from '../text/slash.ts'
import type { Command } from './command.ts'

/** Any other name with a slash after it is the start of a path. */
const GLUED_PATH = /^\s*[/／、]文件夹(?=[/\\／~～])/

/** A name with its argument hard against it, as in `/stopall`, `/cancel2` and `/重试全部`. */
const GLUED = /^(\D+?)[-_]?(all|全部|\d+)$/

const pinSession: Command['pin'] = (argument, { listedSessions }) => pickByNumber(listedSessions, argument)
const pinFolder: Command['pin'] = (argument, { listedFolders }) => pickByNumber(listedFolders, argument)

/** The bridge's own commands, in the order of /help. */
// prettier-ignore
export const COMMANDS: Command[] = [
  { name: 'stop', aliases: ['停止'], group: 'everyday', role: 'anyone', waits: 'never', takes: 'words' },
  { name: 'status', aliases: ['状态'], group: 'everyday', role: 'anyone', waits: 'never', takes: 'nothing' },
  { name: 'new', aliases: ['新对话', 'clear', '新会话'], group: 'everyday', role: 'anyone', waits: 'always', takes: 'refused' },
  { name: 'steer', aliases: ['插话'], group: 'everyday', role: 'anyone', waits: 'never', takes: 'words' },
  { name: 'retry', aliases: ['重试'], group: 'everyday', role: 'anyone', waits: 'never', takes: 'number' },
  { name: 'queue', aliases: ['队列'], group: 'queue', role: 'anyone', waits: 'never', takes: 'nothing' },
  { name: 'cancel', aliases: ['取消'], group: 'queue', role: 'anyone', waits: 'never', takes: 'number' },
  { name: 'next', aliases: ['更多'], group: 'queue', role: 'anyone', waits: 'never', takes: 'nothing' },
  { name: 'resend', aliases: ['补发'], group: 'queue', role: 'anyone', waits: 'never', takes: 'nothing' },
  { name: 'yes', aliases: ['同意', 'y'], group: 'approvals', role: 'owner', waits: 'never', takes: 'number' },
  { name: 'no', aliases: ['拒绝', 'n'], group: 'approvals', role: 'owner', waits: 'never', takes: 'number' },
  { name: 'sessions', aliases: ['对话', '会话', '列表'], group: 'conversations', role: 'owner', waits: 'to-switch', takes: 'number', pin: pinSession },
  { name: 'current', aliases: ['当前'], group: 'conversations', role: 'anyone', waits: 'never', takes: 'nothing' },
  { name: 'unbind', aliases: ['解绑'], group: 'conversations', role: 'owner', waits: 'always', takes: 'refused' },
  { name: 'history', aliases: ['历史'], group: 'conversations', role: 'anyone', waits: 'never', takes: 'number' },
  { name: 'away', aliases: ['离开'], group: 'conversations', role: 'owner', waits: 'never', takes: 'nothing' },
  { name: 'back', aliases: ['回来'], group: 'conversations', role: 'owner', waits: 'never', takes: 'nothing' },
  { name: 'model', aliases: ['模型'], group: 'settings', role: 'anyone', waits: 'always', takes: 'number' },
  { name: 'cwd', aliases: ['文件夹', '目录'], group: 'settings', role: 'owner', waits: 'always', takes: 'number', pin: pinFolder },
  { name: 'permission', aliases: ['权限'], group: 'settings', role: 'owner', waits: 'always', takes: 'number' },
  { name: 'preset', aliases: ['预设'], group: 'settings', role: 'owner', waits: 'always', takes: 'number' },
  { name: 'prompt', aliases: ['提示词'], group: 'settings', role: 'anyone', waits: 'always', takes: 'words' },
  { name: 'trust', aliases: ['添加访客'], group: 'people', role: 'owner', waits: 'never', takes: 'words' },
  { name: 'distrust', aliases: ['移除访客'], group: 'people', role: 'owner', waits: 'never', takes: 'words' },
  { name: 'trustlist', aliases: ['访客'], group: 'people', role: 'owner', waits: 'never', takes: 'nothing' },
  { name: 'help', aliases: ['帮助'], group: 'settings', role: 'anyone', waits: 'never', takes: 'nothing' },
]

const BY_NAME = new Map(
  COMMANDS.flatMap((command) => [command.name, ...command.aliases].map((name) => [name, command])),
)

const spaced = spacingAfter([...BY_NAME.keys()].filter((name) => /^\p{Script=Han}/u.test(name)))

/** Whole messages that stand for a command. */
const BARE_WORDS: Partial<Record<string, string>> = { 停: '/stop', 停止: '/stop', stop: '/stop', 帮助: '/help' }

export interface Invocation {
  command: Command
  argument: string
}

/** The bridge command that a message is, if it is one. */
export function invocationOf(text: string): Invocation | undefined {
  const { name = '', argument = '' } = parseSlash(text.replace(GLUED_PATH, '$& ')) ?? {}
  const command = BY_NAME.get(name)
  if (command) return { command, argument }
  const [, stem = '', glued = ''] = GLUED.exec(name) ?? []
  const stemmed = BY_NAME.get(stem)
  const takesGlued =
    numberIn(glued) === undefined ? ['stop', 'retry', 'yes'].includes(stemmed?.name ?? '') : stemmed?.takes === 'number'
  if (stemmed && !argument && takesGlued) return { command: stemmed, argument: glued }
  const split = name ? parseSlash(spaced(text)) : undefined
  const named = BY_NAME.get(split?.name ?? '')
  return split && (named?.takes === 'words' || named?.takes === 'number')
    ? { command: named, argument: split.argument }
    : undefined
}

/** The command that a bare word stands for. */
export function bareInvocationOf(text: string): Invocation | undefined {
  const word = text.length <= 20 ? plain(text) : ''
  return Object.hasOwn(BARE_WORDS, word) ? invocationOf(BARE_WORDS[word] ?? '') : undefined
}

export function waitsItsTurn({ command, argument }: Invocation): boolean {
  return command.waits === 'always' || (command.waits === 'to-switch' && namesSession(argument))
}

/** Whether an argument is a number or the end of a session's id, as opposed to words to search for. */
export function namesSession(argument: string): boolean {
  return numberIn(argument) !== undefined || /^(?=.*\d)[\w:@.-]{6,}$|^[a-f]{6,}$/.test(plain(argument))
}

/** The name of the command that a mistyped name is one slip away from. */
export function nearestCommand(typed: string): string | undefined {
  const letters = (name: string): string => Array.from(name).sort().join('')
  const isSlip = (name: string): boolean =>
    /^\p{Script=Han}/u.test(name)
      ? name[0] === typed[0] && distance(name, typed) === 1
      : typed.length > 2 && name.length > 2 && distance(name, typed) <= (letters(name) === letters(typed) ? 2 : 1)
  return [...BY_NAME.keys()].find(isSlip)
}

/** An end of a session's id that /sessions takes, and that is short enough to type. */
export function codeOf(session: string): string {
  const endings = Array.from(session.slice(7), (_, index) => session.slice(-8 - index))
  return endings.find((ending) => /^[a-z\d]/i.test(ending) && namesSession(ending)) ?? session
}
