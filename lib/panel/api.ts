/** What passes between the panel and the plugin. No answer holds a token. */
import * as v from 'valibot'
import type { Board, Row } from '../report/board.ts'
import type { Finding } from '../report/health.ts'
import type { Trace } from '../report/trace.ts'
import type { Refusal } from '../text/wording/panel.ts'
import type { Phase } from '../app/control.ts'
import { PeopleRequestSchema, type PeopleOverview } from './people.ts'

const text = v.pipe(v.string(), v.maxLength(400))

export const RequestSchema = v.variant('action', [
  v.object({ action: v.literal('overview'), language: v.picklist(['zh', 'en']) }),
  v.object({ action: v.picklist(['start', 'stop', 'restart', 'release']) }),
  v.object({ action: v.literal('diagnostics') }),
  v.object({ action: v.picklist(['trace', 'log', 'stop-message', 'retry', 'resend']), id: text }),
  PeopleRequestSchema,
])

export type Request = v.InferOutput<typeof RequestSchema>

export type Answer = { value?: unknown } | { refusal: Refusal; detail: string }

/** A turn under way. */
export interface Activity {
  user: string
  message: string
  startedAt: number
  step: string
}

export interface Overview extends PeopleOverview {
  now: number
  phase: Phase
  health: Finding[]
  board: Board
  activities: Activity[]
  /** The messages that can be run again. */
  retriable: Row['id'][]
  /** Changes with the journal on disk, so a trace needs reading again only then. */
  revision: string
  /** One that is not set is `null`, which JSON keeps. */
  settings: Record<string, string | number | boolean | string[] | null>
  folder: string
  version: string
}

/** The requests that give something back. */
export interface Values {
  overview: Overview
  trace: Trace
  log: string[]
  diagnostics: string
}
