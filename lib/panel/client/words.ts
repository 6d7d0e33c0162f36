import { PANEL, type PanelWording } from '../../text/wording/panel.ts'
import { languageOf, REPORT, type ReportWording } from '../../text/wording/report.ts'
import type { Language } from '../../text/wording/index.ts'

/** DSH keeps the document's language in step with its own setting. */
export function pageWords(): { language: Language; panel: PanelWording; report: ReportWording } {
  const language = languageOf(document.documentElement.lang || navigator.language)
  return { language, panel: PANEL[language], report: REPORT[language] }
}

/** The time of day, with the date unless that is today. */
export function clock(at: string): string {
  const time = new Date(at)
  const date = time.toDateString() === new Date().toDateString() ? {} : ({ month: 'short', day: 'numeric' } as const)
  const parts = { ...date, hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const
  return time.toLocaleString(pageWords().language, parts)
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
