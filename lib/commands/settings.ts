import { realpath, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import type { ModelChoice } from '../dsh/services.ts'
import { unlessSlow, type PersonState } from '../people/conversations.ts'
import { expandPath, pathsMeant } from '../store/typed-path.ts'
import { excerpt, lines, literal, plain } from '../text/format.ts'
import { pickByNumber } from '../text/slash.ts'
import type { Call } from './command.ts'
import { permissionNote, sessionsOf, topicOf } from './sessions.ts'
import { ownSettings, type ConversationParts as Parts } from './status.ts'

/** With many providers set up there are hundreds, and any of them can still be chosen by name. */
const MOST_MODELS_SHOWN = 30
const MOST_FOLDERS_SHOWN = 8

export async function model(parts: Parts, call: Call): Promise<string> {
  const { catalog } = parts
  const words = parts.wording.setting
  const [now, offered] = await Promise.all([ownSettings(parts, call.sender), catalog.models()])
  const label = (choice: ModelChoice): string =>
    choice.provider === now.model.provider ? choice.model : `${choice.provider}/${choice.model}`
  const shown = offered.slice(0, MOST_MODELS_SHOWN)
  const overview = show(parts, call, words.show(words.model, label(now.model), shown.map(label), 'model'))
  if (!call.argument) return overview

  const wanted = plain(call.argument)
  const spellings = [
    label,
    ({ provider, model: name }: ModelChoice) => `${provider}/${name}`,
    (choice: ModelChoice) => choice.model,
  ]
  const [ending, ...alike] = offered.filter((each) => plain(each.model).endsWith(`-${wanted}`))
  const choice =
    pickByNumber(shown, wanted) ??
    spellings.flatMap((spell) => offered.filter((each) => plain(spell(each)) === wanted))[0] ??
    (alike.length === 0 && !/^\d/.test(wanted) ? ending : undefined)
  if (!choice) return unknown(parts, call, overview)
  // An image in the history fails every turn on a model that takes none.
  const facts = await catalog.facts(parts.conversations.ownId(call.sender)).catch(() => undefined) // Lost anyway.
  const needsFresh = facts?.hasImages === true && !(await catalog.takesImages(choice))
  return change(parts, call, { model: choice }, words.changed(words.model, label(choice)), needsFresh)
}

export async function preset(parts: Parts, call: Call): Promise<string> {
  const words = parts.wording.setting
  const [now, offered] = await Promise.all([ownSettings(parts, call.sender), parts.catalog.presets()])
  const explained = offered.map((id) => (words.presets[id] ? words.explained(id, words.presets[id]) : id))
  const overview = show(parts, call, words.show(words.preset, now.preset ?? '-', explained, 'preset'))
  if (!call.argument) return overview
  const choice = pickByNumber(offered, call.argument) ?? offered.find((id) => plain(id) === plain(call.argument))
  if (!choice) return unknown(parts, call, overview)
  return change(parts, call, { preset: choice }, words.changed(words.preset, choice), choice !== now.preset)
}

/** Unlike the other settings, it applies to a bound session too. */
export async function permission(parts: Parts, call: Call): Promise<string> {
  const { catalog, conversations } = parts
  const { sender, argument, signal } = call
  const words = parts.wording.setting
  const conversation = await conversations.enter(sender)
  const offered = catalog.permissions()
  const label = (name: string): string => words.permissions[name]?.[0] ?? name
  const explain = (name: string): string =>
    words.permissions[name] ? words.explained(...words.permissions[name]) : name
  const overview = words.show(
    words.permission,
    label(conversation.permission ?? '-'),
    offered.map(explain),
    'permission',
  )
  if (!argument) return overview
  const choice =
    pickByNumber(offered, argument) ?? offered.find((name) => [name, label(name)].includes(plain(argument)))
  if (!choice) return unknown(parts, call, overview)
  const isStricter = choice === 'read-only' || conversation.permission === 'danger-full-access'
  if (call.isStale && !isStricter) return parts.wording.command.stale('permission')
  signal.throwIfAborted()
  // More freedom in one desktop session is no reason for more in all later conversations.
  if (!conversations.stateOf(sender).bound || choice === 'read-only')
    await conversations.choosePermission(sender, choice)
  conversation.setPermission(choice)
  await conversation.flush()
  return words.changed(words.permission, explain(choice))
}

export async function cwd(parts: Parts, call: Call): Promise<string> {
  const { conversations } = parts
  const { sender, argument, record } = call
  const words = parts.wording.setting
  const [now, sessions = []] = await Promise.all([ownSettings(parts, sender), unlessSlow(sessionsOf(parts, sender))])
  if (!argument) {
    const used = [...new Set(sessions.flatMap((session) => session.cwd ?? []))].filter((path) => path !== now.cwd)
    const found = await Promise.all(used.slice(0, 2 * MOST_FOLDERS_SHOWN).map(folderAt))
    const listedFolders = found.filter((path) => path !== undefined).slice(0, MOST_FOLDERS_SHOWN)
    await conversations.update(sender, { listedFolders })
    return show(
      parts,
      call,
      lines(words.show(words.cwd, literal(now.cwd), [], 'cwd'), words.cwdUsage(listedFolders.map(literal))),
    )
  }
  // After a crash this command may run again, and a relative path must not go one folder further.
  const isRepeat = conversations.stateOf(sender).generation === record.id
  const known = isRepeat ? now.cwd : record.extras?.argument
  const folder = (await Promise.all((known ? [known] : pathsMeant(argument, now.cwd)).map(folderAt))).find(Boolean)
  if (!folder) return words.noSuchFolder(literal(excerpt(known ?? resolve(now.cwd, expandPath(argument)), 200)))
  const isMove = isRepeat || folder !== now.cwd
  const earlier = isMove ? sessions.find((session) => session.cwd === folder) : undefined
  const settings = { cwd: folder, ...(earlier && { listedSessions: [earlier.id], searched: folder }) }
  const reply = await change(parts, call, settings, words.changed(words.cwd, literal(folder)), isMove)
  return lines(reply, earlier && words.offerEarlier(topicOf(earlier)))
}

export async function prompt(parts: Parts, { sender, argument }: Call): Promise<string> {
  const words = parts.wording.setting
  if (['', '查看', 'show'].includes(plain(argument))) return words.prompt(parts.conversations.stateOf(sender).prompt)
  const isClear = ['clear', '清除', '清空'].includes(plain(argument))
  await parts.conversations.update(sender, { prompt: isClear ? undefined : argument })
  return isClear
    ? words.promptCleared
    : lines(words.promptSet, (await ownSettings(parts, sender)).preset === 'minimal' && words.promptIgnored)
}

function show({ conversations, wording }: Parts, { sender }: Call, text: string): string {
  return lines(text, conversations.stateOf(sender).bound && wording.setting.boundKeepsOwn)
}

function unknown({ wording }: Parts, { argument }: Call, overview: string): string {
  return lines(wording.setting.unknown(literal(excerpt(argument, 60))), overview)
}

async function change(
  parts: Parts,
  call: Call,
  settings: PersonState,
  reply: string,
  needsFresh: boolean,
): Promise<string> {
  const { conversations, wording } = parts
  call.signal.throwIfAborted()
  if (needsFresh) await conversations.moveTo(call.sender, call.record.id, settings)
  else await conversations.update(call.sender, settings)
  return show(
    parts,
    call,
    lines(reply, needsFresh && lines(wording.setting.needsFresh, permissionNote(parts, call.sender))),
  )
}

async function folderAt(path: string): Promise<string | undefined> {
  const found = await stat(path).catch(() => undefined) // Whatever the cause, it cannot be worked in.
  return found?.isDirectory() ? realpath(path) : undefined
}
