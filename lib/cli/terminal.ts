import { join } from 'node:path'
import { styleText } from 'node:util'
import type { Level } from '../report/health.ts'
import { DATA_FOLDER, dshHome } from '../store/home.ts'
import { CLI } from '../text/wording/cli.ts'
import { languageOf, REPORT } from '../text/wording/report.ts'

const { LC_ALL, LC_MESSAGES, LANG } = process.env

/** Windows sets none of these variables; there, Intl knows the system's language. */
export const language = languageOf(
  [LC_ALL, LC_MESSAGES, LANG].find(Boolean) ?? Intl.DateTimeFormat().resolvedOptions().locale,
)

export const words = CLI[language]
export const report = REPORT[language]

export const home = dshHome()
export const folder = join(home, DATA_FOLDER)

export type ExitCode = 0 | 1

export class UsageError extends Error {}

const MARKS = { good: ['green', '✓'], pending: ['cyan', '…'], warning: ['yellow', '!'], bad: ['red', '✗'] } as const

/** Control characters are shown as such, so that nothing in a message can drive the terminal. */
export function harmless(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\P{Cc}\n\t]/gu, '\uFFFD')
}

export function print(...lines: string[]): void {
  for (const line of lines) console.log(harmless(line))
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, undefined, 2))
}

/** What is so, and under it what to do. */
export function printVerdict(level: Level, what: string, next = ''): void {
  const [color, mark] = MARKS[level]
  console.log(`${styleText(color, mark)} ${harmless(what)}`)
  if (next) print(indented(next))
}

export function indented(text: string): string {
  return text.replace(/^/gm, '  ')
}

/** Lines up all cells but the last of each row. A Chinese character takes two columns. */
export function table(rows: string[][]): string[] {
  const widthOf = (cell = ''): number => cell.replace(/[\u2e80-\u9fff\uff00-\uff60]/g, '..').length
  const columnWidth = (column: number): number => Math.max(...rows.map((row) => widthOf(row[column])))
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat(columnWidth(column) - widthOf(cell)))
      .join('  ')
      .trimEnd(),
  )
}
