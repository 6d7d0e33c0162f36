/** What passes between the panel and the plugin. No answer holds a token. */
import * as v from 'valibot'
import type { LoginView } from '../protocol/login.ts'
import type { Board, Row } from '../report/board.ts'
import type { Finding } from '../report/health.ts'
import type { Trace } from '../report/trace.ts'
import type { Refusal } from '../text/wording/panel.ts'
import type { Phase } from '../app/control.ts'
import type { LoginState } from '../wechat/accounts.ts'

const text = v.pipe(v.string(), v.maxLength(400))

export const RequestSchema = v.variant('action', [
  v.object({ action: v.literal('overview'), language: v.picklist(['zh', 'en']) }),
  v.object({ action: v.picklist(['start', 'stop', 'restart', 'login', 'cancel-login', 'logout', 'release']) }),
  v.object({ action: v.literal('diagnostics') }),
  v.object({ action: v.literal('digits'), digits: text }),
  v.object({ action: v.picklist(['trace', 'log', 'stop-message', 'retry', 'resend']), id: text }),
  v.object({ action: v.picklist(['trust', 'distrust']), user: text }),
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

export interface Overview {
  now: number
  phase: Phase
  health: Finding[]
  login: { state: LoginState; bot?: string; owner?: string; scan?: LoginView }
  board: Board
  activities: Activity[]
  /** The messages that can be run again. */
  retriable: Row['id'][]
  /** Changes with the journal on disk, so a trace needs reading again only then. */
  revision: string
  /** Only while the bridge runs. */
  guests?: { trusted: string[]; refused: { id: string; at: string }[] }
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
