import { realpath, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import type { ModelChoice } from '../dsh/dsh.ts'
import { excerpt, lines, plain } from '../text/format.ts'
import type { Chat } from '../app/chat.ts'
import type { PersonState } from '../people/conversations.ts'
import { expandPath } from '../store/typed-path.ts'
import { pickByNumber } from '../text/slash.ts'
import { ownSettings } from './status.ts'
import type { Call } from './command.ts'

/** With many providers set up there are hundreds, and any of them can still be chosen by name. */
const MOST_MODELS_SHOWN = 30

export async function model(chat: Chat, call: Call): Promise<string> {
  const { catalog } = chat.host
  const words = chat.wording.setting
  const [now, offered] = await Promise.all([ownSettings(chat, call.sender), catalog.models()])
  const label = (choice: ModelChoice): string =>
    choice.provider === now.model.provider ? choice.model : `${choice.provider}/${choice.model}`
  const shown = offered.slice(0, MOST_MODELS_SHOWN)
  const overview = show(chat, call, words.show(words.model, label(now.model), shown.map(label), 'model'))
  if (!call.argument) return overview

  const wanted = plain(call.argument)
  const spellings = [
    label,
    ({ provider, model: name }: ModelChoice) => `${provider}/${name}`,
    (choice: ModelChoice) => choice.model,
  ]
  const choice =
    pickByNumber(shown, wanted) ??
    spellings.flatMap((spell) => offered.filter((each) => plain(spell(each)) === wanted))[0]
  if (!choice) return lines(words.unknown(excerpt(call.argument, 60)), overview)
  // An image in the history fails every turn on a model that takes none.
  const facts = await catalog.facts(chat.conversations.ownId(call.sender)).catch(() => undefined) // Lost anyway.
  const needsFresh = facts?.hasImages === true && !(await catalog.takesImages(choice))
  return change(chat, call, { model: choice }, words.changed(words.model, label(choice)), needsFresh)
}

export async function preset(chat: Chat, call: Call): Promise<string> {
  const words = chat.wording.setting
  const [now, offered] = await Promise.all([ownSettings(chat, call.sender), chat.host.catalog.presets()])
  const overview = show(chat, call, words.show(words.preset, now.preset ?? '-', offered, 'preset'))
  if (!call.argument) return overview
  const choice = pickByNumber(offered, call.argument) ?? offered.find((id) => plain(id) === plain(call.argument))
  if (!choice) return lines(words.unknown(excerpt(call.argument, 60)), overview)
  return change(chat, call, { preset: choice }, words.changed(words.preset, choice), choice !== now.preset)
}

export async function cwd(chat: Chat, call: Call): Promise<string> {
  const words = chat.wording.setting
  const now = await ownSettings(chat, call.sender)
  if (!call.argument) return show(chat, call, lines(words.show(words.cwd, now.cwd, [], 'cwd'), words.cwdUsage))
  // After a crash this command may run again, and a relative path must not go one folder further.
  const isRepeat = chat.conversations.stateOf(call.sender).generation === call.record.id
  const typed = isRepeat ? now.cwd : resolve(now.cwd, expandPath(call.argument))
  const folder = (await folderAt(typed)) ?? (await folderAt(typed.replace(/。$/, '')))
  if (!folder) return words.noSuchFolder(excerpt(typed, 200))
  return change(chat, call, { cwd: folder }, words.changed(words.cwd, folder), isRepeat || folder !== now.cwd)
}

export async function prompt(chat: Chat, { sender, argument }: Call): Promise<string> {
  const words = chat.wording.setting
  if (!argument) return words.prompt(chat.conversations.stateOf(sender).prompt)
  const isClear = ['clear', '清除', '清空'].includes(plain(argument))
  await chat.conversations.update(sender, { prompt: isClear ? undefined : argument })
  return isClear
    ? words.promptCleared
    : lines(words.promptSet, (await ownSettings(chat, sender)).preset === 'minimal' && words.promptIgnored)
}

function show({ conversations, wording }: Chat, { sender }: Call, text: string): string {
  return lines(text, conversations.stateOf(sender).bound && wording.setting.boundKeepsOwn)
}

async function change(
  chat: Chat,
  call: Call,
  settings: PersonState,
  confirmation: string,
  needsFresh: boolean,
): Promise<string> {
  call.signal.throwIfAborted()
  await chat.conversations.update(call.sender, needsFresh ? { ...settings, generation: call.record.id } : settings)
  return show(chat, call, lines(confirmation, needsFresh && chat.wording.setting.needsFresh))
}

async function folderAt(path: string): Promise<string | undefined> {
  const found = await stat(path).catch(() => undefined) // Whatever the cause, it cannot be worked in.
  return found?.isDirectory() ? realpath(path) : undefined
}
