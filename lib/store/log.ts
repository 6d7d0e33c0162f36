import { appendFile } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { faultOf } from './errors.ts'
import { dayPath, FILE_MODE, listDays, localDay, localTime, readText, type DayFiles } from './files.ts'

export const LOG_FILES: DayFiles = { prefix: 'wechat-queue-', suffix: '.log' }

/** Lines wait this long for company, which keeps the log's writes out of the way of the journal's. */
const GATHER_MS = 25

/** Ids, codes, counts and timings. Never message text or a secret: people paste this log into bug reports. */
export type LogFields = Record<string, string | number | boolean | undefined>

/** One line an event. It never throws and nothing waits for it. */
export class Log {
  readonly #folder: string
  #lines: string[] = []
  #written: Promise<void> = Promise.resolve()

  constructor(folder: string) {
    this.#folder = folder
  }

  info(event: string, fields?: LogFields): void {
    this.#add('INFO', event, fields)
  }

  warn(event: string, fields?: LogFields): void {
    this.#add('WARN', event, fields)
  }

  error(event: string, error: unknown, fields?: LogFields): void {
    this.#add('ERROR', event, { ...fields, ...faultOf(error) })
  }

  flushed(): Promise<void> {
    return this.#written
  }

  #add(level: string, event: string, fields: LogFields = {}): void {
    const pairs = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${show(value)}`))
    const line = [localTime(Date.now()), level.padEnd(5), event, ...pairs].join(' ')
    if (this.#lines.push(line + '\n') === 1) this.#written = this.#written.then(() => this.#write())
  }

  async #write(): Promise<void> {
    await sleep(GATHER_MS)
    const text = this.#lines.join('')
    this.#lines = []
    const path = dayPath(this.#folder, LOG_FILES, localDay(Date.now()))
    await appendFile(path, text, { mode: FILE_MODE }).catch(() => undefined) // A full disk shows in the status.
  }
}

/** The log's last lines, oldest first; with `containing`, only those that hold that text. */
export async function tailLog(folder: string, count: number, containing = ''): Promise<string[]> {
  let lines: string[] = []
  for (const day of (await listDays(folder, LOG_FILES)).reverse()) {
    const text = (await readText(dayPath(folder, LOG_FILES, day))) ?? ''
    lines = [...text.split(/\r?\n/).filter((line) => line && line.includes(containing)), ...lines].slice(-count)
    if (lines.length === count) break
  }
  return lines
}

/** Quotes a value that could otherwise pass for more fields or another line. */
function show(value: string | number | boolean): string {
  const text = String(value)
  return /^[\w@.:/+,-]+$/.test(text) ? text : JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029]/g, ' ')
}
