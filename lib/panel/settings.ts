/** The settings form: what each field shows, and the check of what is typed into it. */
import { access, constants, realpath, stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import * as v from 'valibot'
import type { BridgeControl } from '../app/control.ts'
import { Refused } from '../app/refused.ts'
import type { OwnSettings } from '../commands/status.ts'
import { FOLLOW_UPS, KEYS, LANGUAGES, SETTINGS, UNITS, type Input, type Key } from '../config-table.ts'
import { isBlank, type Config, type Values } from '../config.ts'
import type { ModelChoice } from '../dsh/services.ts'
import { unlessSlow, type PersonState } from '../people/conversations.ts'
import { ensureFolder } from '../store/ensure-folder.ts'
import { faultOf } from '../store/errors.ts'
import { unlessMissing } from '../store/files.ts'
import { WORDING, type Language } from '../text/wording/index.ts'
import { SETTINGS_FORM } from '../text/wording/panel-settings.ts'
import { fromUnit, inUnit } from './amounts.ts'

/** `enabled` has the Start and Stop buttons, and the provider is chosen with the model. */
export type FieldKey = Exclude<Key, 'enabled' | 'provider'>
export const FIELD_KEYS = KEYS.filter((key) => key !== 'enabled' && key !== 'provider')

export interface Field {
  key: FieldKey
  input: Input
  /** As the form shows it, a number in its unit. */
  value: string
  /** With `bad-file`, the config file has a value that is not allowed. */
  source: 'default' | 'file' | 'bad-file' | 'panel' | 'chat'
  /** An empty one stands for DSH's default. */
  choices?: string[]
  /** What DSH's default is now. */
  hostDefault?: string
  /** What the present conversation keeps instead, as it began with it. */
  kept?: string
}

export interface Form {
  fields: Field[]
  /** The phone continues a desktop session, which has settings of its own. */
  isBound: boolean
}

export interface Edit {
  key: FieldKey
  /** `null` resets it. */
  value: string | null
  /** The question that this edit brought has been answered with yes. */
  isAgreed?: boolean
  language: Language
}

/** Empty if the edit was saved. */
export interface Verdict {
  problem?: string
  question?: string
}

export async function readForm(control: BridgeControl): Promise<Form> {
  const { bridge, catalog, config, saved } = control
  const state = bridge?.desktop.state
  const [choices, agentPreset, inUse] = await Promise.all([
    choicesOf(control),
    unlessSlow(catalog.defaultPreset()),
    state && bridge.desktop.settingsInUse({ catalog, wording: WORDING[config.language] }),
  ])
  const byChat = chatChoices(state ?? {}, config.permission)
  // It may also have been changed in the conversation itself, at the desktop.
  if (inUse && inUse.permission !== config.permission) byChat.permission = inUse.permission
  const model = (config.model ?? config.provider) ? modelName(catalog.resolveModel(config)) : ''
  const hostDefaults: Partial<Record<FieldKey, string>> = { agentPreset, model: catalog.resolveModel({}).model }
  const fields = FIELD_KEYS.map((key): Field => {
    const { input } = SETTINGS[key]
    const source = byChat[key] ? 'chat' : sourceOf(key, saved)
    const own = config[key]
    const shown = input.kind === 'number' ? inUnit(Number(own), input.unit) : [own].flat().join(', ')
    const value = byChat[key] ?? (key === 'model' ? model : String(shown))
    return {
      key,
      input,
      value,
      source,
      hostDefault: hostDefaults[key],
      choices: choices[key] && [...new Set([...choices[key], value])],
    }
  })
  for (const field of fields) field.kept = inUse && (await keptInstead(field, inUse))
  return { fields, isBound: state?.bound !== undefined }
}

export async function saveEdit(control: BridgeControl, edit: Edit): Promise<Verdict> {
  if (control.phase === 'locked') throw new Refused('elsewhere')
  const { key, value: typed, isAgreed, language } = edit
  const words = SETTINGS_FORM[language]
  const change = typed === null ? { [key]: undefined } : await parse(control, key, typed)
  if (!change) return { problem: words.needs(allowedFor(key, language)) }
  if (key === 'model' && !change.provider) change.provider = change.model

  const next = typed === null ? control.saved.inConfigFile[key] : change[key]
  const question = !isAgreed && questionBefore(key, next, control.config, language)
  if (question) return { question }
  if (key === 'cwd' && typeof next === 'string') {
    try {
      if (!isAgreed && !(await unlessMissing(stat(next)))) return { question: words.askCreate(next) }
      await ensureFolder(next)
      await access(next, constants.W_OK)
    } catch (error) {
      return { problem: words.unusableFolder(faultOf(error).code) }
    }
  }
  await control.changeSettings(change)
  return {}
}

async function keptInstead({ key, value, hostDefault }: Field, inUse: OwnSettings): Promise<string | undefined> {
  if (key === 'cwd') return (await isSameFolder(value, inUse.cwd)) ? undefined : inUse.cwd
  if (key !== 'agentPreset') return undefined
  return inUse.preset === (value || hostDefault) ? undefined : inUse.preset
}

function sourceOf(key: FieldKey, { values, inConfigFile }: BridgeControl['saved']): Field['source'] {
  const isSetBy = (given: Values): boolean => key in given || (key === 'model' && 'provider' in given)
  if (isSetBy(values)) return 'panel'
  if (inConfigFile[key] === null) return 'bad-file'
  return isSetBy(inConfigFile) ? 'file' : 'default'
}

/** What to ask before a change that gives something away or deletes it. `next` is blank for the default. */
function questionBefore(key: FieldKey, next: unknown, config: Config, language: Language): string | undefined {
  const words = SETTINGS_FORM[language]
  if (key === 'permission' && next === 'danger-full-access') return words.askFullAccess
  if (key === 'retentionDays') {
    const days = Number(next ?? SETTINGS.retentionDays.standard)
    return days < config.retentionDays ? words.askDelete(days) : undefined
  }
  const added = [next]
    .flat()
    .filter((each) => typeof each === 'string' && ![config[key]].flat().includes(each))
    .join(', ')
  if (!added) return undefined
  if (key === 'owner') return words.askOwner(added)
  if (key === 'allowFrom') return words.askGuests(added)
  return key === 'baseUrl' ? words.askAddress(added) : undefined
}

/** The values to save, or nothing if the text is not allowed. */
async function parse(control: BridgeControl, key: FieldKey, typed: string): Promise<Values | undefined> {
  if (isBlank(typed)) return { [key]: null }
  const { input, schema } = SETTINGS[key]
  if (key === 'model') return (await control.catalog.models()).find((each) => modelName(each) === typed)
  if (input.kind === 'choice' && !(await choicesOf(control))[key]?.includes(typed)) return undefined
  const result = v.safeParse(schema, input.kind === 'number' ? fromUnit(typed, input.unit) : typed)
  return result.success ? { [key]: result.output } : undefined
}

async function choicesOf({ catalog }: BridgeControl): Promise<Partial<Record<FieldKey, string[]>>> {
  const [models, presets] = await Promise.all([catalog.models(), catalog.presets()])
  return {
    permission: [...catalog.permissions()],
    model: ['', ...models.map(modelName)],
    agentPreset: ['', ...presets],
    language: [...LANGUAGES],
    followUps: [...FOLLOW_UPS],
  }
}

function chatChoices(state: PersonState, permission: string): Partial<Record<FieldKey, string>> {
  const { cwd, preset, model, chosenPermission: chosen } = state
  return {
    cwd,
    agentPreset: preset,
    model: model && modelName(model),
    permission: chosen?.over === permission ? chosen.name : undefined,
  }
}

function allowedFor(key: FieldKey, language: Language): string {
  const setting = SETTINGS[key]
  const { input } = setting
  const { allowed } = WORDING[language].startup
  if (key === 'cwd') return SETTINGS_FORM[language].fullPath(join(homedir(), 'Documents'))
  if (input.kind === 'choice') return SETTINGS_FORM[language].listed
  if (input.kind !== 'number' || UNITS[input.unit] === 1) return setting.allowed(allowed)
  const unit = UNITS[input.unit]
  return allowed.number(Math.ceil((input.least / unit) * 100) / 100, Math.floor(input.most / unit))
}

function modelName({ provider, model }: ModelChoice): string {
  return `${provider}/${model}`
}

async function isSameFolder(one: string, other: string): Promise<boolean> {
  const real = (path: string): Promise<string> => realpath(path).catch(() => path) // One that is gone has only its name.
  return (await real(one)) === (await real(other))
}
