/** What passes between the panel and the plugin. No answer holds a token. */
import * as v from 'valibot'
import type { Fate } from '../outbox/outbox.ts'
import type { Board } from '../report/board.ts'
import type { Page } from '../report/history.ts'
import type { Finding } from '../report/health.ts'
import type { Trace } from '../report/trace.ts'
import type { Refusal } from '../text/wording/panel.ts'
import type { Phase } from '../app/control.ts'
import { PeopleRequestSchema, type PeopleOverview } from './people.ts'
import { ReplySchema, type PromptView } from './prompts.ts'
import { FIELD_KEYS, type Form, type Verdict } from './settings.ts'

const text = v.pipe(v.string(), v.maxLength(400))
const language = v.picklist(['zh', 'en'])
const flag = v.optional(v.boolean())

export const RequestSchema = v.variant('action', [
  v.object({ action: v.literal('overview'), language }),
  v.object({ action: v.picklist(['start', 'stop', 'restart', 'release']) }),
  v.object({ action: v.picklist(['diagnostics', 'settings', 'new-conversation', 'test']) }),
  v.object({
    action: v.literal('set'),
    key: v.picklist(FIELD_KEYS),
    value: v.nullable(v.pipe(v.string(), v.maxLength(4000))),
    isAgreed: flag,
    language,
  }),
  v.object({
    action: v.literal('history'),
    words: v.optional(text),
    from: v.optional(text),
    withCommands: flag,
    needsAttention: flag,
    before: v.optional(v.number()),
  }),
  v.object({ action: v.literal('manual'), page: v.pipe(text, v.regex(/^[a-z-]+$/)), language }),
  v.object({ action: v.literal('away'), isAway: v.boolean() }),
  v.object({ action: v.literal('prompt'), code: text, language }),
  v.object({ action: v.literal('answer'), code: text, reply: ReplySchema }),
  v.object({ action: v.picklist(['trace', 'log', 'stop-message', 'retry', 'resend']), id: text }),
  PeopleRequestSchema,
])

export type Request = v.InferOutput<typeof RequestSchema>

export type Answer = { value?: unknown } | { refusal: Refusal; detail: string }

/** A turn under way. */
export interface Activity {
  user: string
  message: string
  step: string
}

export interface Overview extends PeopleOverview {
  now: number
  phase: Phase
  /** Of the running bridge. A start may have erased people from the journal. */
  startedAt?: number
  health: Finding[]
  board: Board
  activities: Activity[]
  /** The messages that can be run again. */
  retriable: string[]
  /** Changes with the journal on disk, so a trace needs reading again only then. */
  revision: string
  /** The codes of the prompts that wait for the owner. */
  prompts: string[]
  /** Absent unless the bridge runs and has an owner. */
  isAway?: boolean
  /** What has become of the text, the picture and the file of the latest test. */
  test: Fate[]
  /** Everyone who is admitted, the owner first. */
  senders: { id: string; name?: string; isOwner: boolean }[]
  folder: string
  version: string
}

/** The requests that give something back. */
export interface Values {
  overview: Overview
  trace: Trace
  log: string[]
  diagnostics: string
  history: Page
  /** Markdown. */
  manual: string
  prompt: PromptView
  settings: Form
  set: Verdict
}
