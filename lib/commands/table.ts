import pTimeout from 'p-timeout'
import type { MessageRecord } from '../queue/ledger.ts'
import { lines } from '../text/format.ts'
import type { Chat } from '../app/chat.ts'
import { parseSlash } from '../text/slash.ts'
import { statusText } from './status.ts'
import type { Call, Command, CommandResult } from './command.ts'
import { changeTrust, trustlist } from './people.ts'
import { nativeNames } from './native.ts'
import { cancel, decide, listQueue, retry, stop } from './queue.ts'
import { next, resend } from './outbox.ts'
import { current, fresh, history, pinSession, sessions, unbind } from './sessions.ts'
import { cwd, model, preset, prompt } from './settings.ts'

/** How long /help waits for a conversation to open, which is needed to list DSH's commands. */
const OPENING_MS = 20_000

/** A name with its argument hard against it, as in `/stopall` and `/cancel2`. */
const GLUED = /^(stop(?=[-_]?all$)|\D+(?=\d+$))[-_]?(.+)$/

/** The bridge's own commands, in the order of /help. */
export const COMMANDS: Command[] = [
  { name: 'stop', role: 'anyone', waits: 'never', run: stop },
  {
    name: 'status',
    aliases: ['状态'],
    role: 'anyone',
    waits: 'never',
    run: (chat, { sender }) => statusText(chat, sender),
  },
  { name: 'new', aliases: ['clear', '新会话'], role: 'anyone', waits: 'always', argument: 'refused', run: fresh },
  { name: 'retry', role: 'anyone', waits: 'always', argument: 'refused', run: retry },
  { name: 'next', role: 'anyone', waits: 'never', run: next },
  { name: 'resend', aliases: ['补发'], role: 'anyone', waits: 'never', run: resend },
  { name: 'queue', aliases: ['队列'], role: 'anyone', waits: 'never', run: listQueue },
  { name: 'cancel', role: 'anyone', waits: 'never', argument: 'number', run: cancel },
  { name: 'yes', role: 'owner', waits: 'never', argument: 'refused', run: decide(true) },
  { name: 'no', role: 'owner', waits: 'never', run: decide(false) },
  {
    name: 'sessions',
    aliases: ['会话', '列表'],
    role: 'owner',
    waits: 'with-argument',
    argument: 'number',
    pin: pinSession,
    run: sessions,
  },
  { name: 'current', aliases: ['当前'], role: 'anyone', waits: 'never', run: current },
  { name: 'unbind', aliases: ['解绑'], role: 'owner', waits: 'always', argument: 'refused', run: unbind },
  { name: 'history', role: 'anyone', waits: 'never', argument: 'number', run: history },
  { name: 'model', role: 'anyone', waits: 'always', argument: 'number', run: model },
  { name: 'cwd', role: 'owner', waits: 'always', run: cwd },
  { name: 'preset', role: 'owner', waits: 'always', argument: 'number', run: preset },
  { name: 'prompt', role: 'anyone', waits: 'always', run: prompt },
  { name: 'trust', role: 'owner', waits: 'never', run: changeTrust('trust') },
  { name: 'distrust', role: 'owner', waits: 'never', run: changeTrust('distrust') },
  { name: 'trustlist', role: 'owner', waits: 'never', run: trustlist },
  { name: 'help', aliases: ['帮助'], role: 'anyone', waits: 'never', run: help },
]

const BY_NAME = new Map(
  COMMANDS.flatMap((command) => [command.name, ...(command.aliases ?? [])].map((name) => [name, command])),
)

export interface Invocation {
  command: Command
  argument: string
}

/** The bridge command that a message is, if it is one. */
export function invocationOf(text: string): Invocation | undefined {
  const { name = '', argument = '' } = parseSlash(text) ?? {}
  const command = BY_NAME.get(name)
  if (command) return { command, argument }
  const [, stem = '', glued = ''] = GLUED.exec(name) ?? []
  const stemmed = BY_NAME.get(stem)
  return stemmed && !argument && (stemmed.argument === 'number' || glued === 'all')
    ? { command: stemmed, argument: glued }
    : undefined
}

export function waitsItsTurn({ command, argument }: Invocation): boolean {
  return command.waits === 'always' || (command.waits === 'with-argument' && argument !== '')
}

export function runCommand(
  chat: Chat,
  record: MessageRecord,
  signal: AbortSignal,
): CommandResult | Promise<CommandResult> {
  const { from: sender, text } = record.arrival
  const invocation = invocationOf(text)
  if (!invocation) throw new Error('this release has no such command')
  const { command, argument } = invocation
  if (!mayUse(chat, sender, command)) return chat.wording.command.ownerOnly
  if (command.argument === 'refused' && argument) return chat.wording.command.takesNothing(command.name)
  return command.run(chat, { sender, argument, record, signal })
}

function mayUse({ access }: Chat, sender: string, { role }: Command): boolean {
  return role === 'anyone' || access.roleOf(sender) === 'owner'
}

async function help(chat: Chat, { sender, signal }: Call): Promise<string> {
  const { intro, commands, native } = chat.wording.help
  const ours = COMMANDS.filter((command) => mayUse(chat, sender, command)).map(
    ({ name }) => `/${name} ${commands[name]}`,
  )
  const opening = pTimeout(chat.conversations.reach(sender), { milliseconds: OPENING_MS, signal })
  const conversation = await opening.catch(() => undefined) // Ours are worth showing anyway.
  const theirs = conversation
    ? nativeNames(conversation, chat.access.roleOf(sender)).filter((name) => !BY_NAME.has(name))
    : []
  return lines(intro, ...ours, theirs.length > 0 && `\n${native(theirs.map((name) => `/${name}`))}`)
}
