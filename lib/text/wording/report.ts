/** The words that the panel and the command line share. It runs in the browser too. */
import { reportEn } from './report-en.ts'
import { reportZh } from './report-zh.ts'
import type { Language } from './index.ts'

export type ReportWording = typeof reportZh
export type FindingKind = keyof ReportWording['health']
export type BubbleFate = keyof ReportWording['fate']

export const REPORT: Record<Language, ReportWording> = { zh: reportZh, en: reportEn }

/** What there is to say about one step in a message's life. */
export interface StepFacts {
  lagMs?: number
  attempt?: number
  session?: string
  stage?: keyof ReportWording['stage']
  reason?: keyof ReportWording['stoppedBy']
  error?: { code: string; message: string }
}

/** As much of a QR login as its words depend on. */
export interface LoginFacts {
  step: keyof ReportWording['login']['step']
  reason?: keyof ReportWording['login']['failure']
  wrongDigits: boolean
  blocked: boolean
  trouble?: string
}

/** A lag below this is only the way from WeChat to the computer. */
const NOTABLE_LAG_MS = 5000

export function languageOf(tag: string): Language {
  return /^zh/i.test(tag) ? 'zh' : 'en'
}

export function duration(ms: number, { units }: ReportWording): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ${units.ms}`
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)} ${units.s}`
  const seconds = Math.floor(ms / 1000)
  const minutes = Math.floor(seconds / 60)
  if (minutes === 0) return `${seconds} ${units.s}`
  if (minutes < 60) return `${minutes} ${units.min} ${seconds % 60} ${units.s}`
  return `${Math.floor(minutes / 60)} ${units.h} ${minutes % 60} ${units.min}`
}

/** Enough of an id to tell it from its neighbours, and to give to `trace`. */
export function shortId(id: string): string {
  return id.length > 12 ? `…${id.slice(-10)}` : id
}

export function stepNote({ lagMs = 0, attempt = 1, stage, reason, error }: StepFacts, words: ReportWording): string {
  return [
    lagMs >= NOTABLE_LAG_MS && words.lag(duration(lagMs, words)),
    attempt > 1 && words.attempt(attempt),
    stage && words.stage[stage],
    reason && words.stoppedBy[reason],
    error && [error.code, error.message].filter(Boolean).join(': '),
  ]
    .filter(Boolean)
    .join(' · ')
}

/** What to do now, and what went wrong just before, if anything did. */
export function loginWords(view: LoginFacts, { login }: ReportWording): { prompt: string; warning?: string } {
  const warnings = [
    view.reason && login.failure[view.reason],
    view.wrongDigits && login.wrongDigits,
    view.blocked && login.blocked,
    view.trouble && login.trouble(view.trouble),
  ]
  return { prompt: login.step[view.step], warning: warnings.filter(Boolean).join(' ') || undefined }
}
