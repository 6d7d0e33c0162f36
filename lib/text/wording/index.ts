import * as answers from './answers.ts'
import * as commands from './commands.ts'
import * as native from './native.ts'
import * as notices from './notices.ts'
import * as outbox from './outbox.ts'
import * as people from './people.ts'
import * as prompts from './prompts.ts'
import * as settings from './settings.ts'
import * as startup from './startup.ts'
import * as status from './status.ts'

export type Language = 'zh' | 'en'

const zh = {
  ...answers.zh,
  ...commands.zh,
  ...native.zh,
  ...notices.zh,
  ...outbox.zh,
  ...people.zh,
  ...prompts.zh,
  ...settings.zh,
  ...startup.zh,
  ...status.zh,
}

/** Everything that the bridge itself says. The Chinese wording gives the shape that the English must match. */
export type Wording = typeof zh

const en: Wording = {
  ...answers.en,
  ...commands.en,
  ...native.en,
  ...notices.en,
  ...outbox.en,
  ...people.en,
  ...prompts.en,
  ...settings.en,
  ...startup.en,
  ...status.en,
}

export const WORDING: Record<Language, Wording> = { zh, en }
