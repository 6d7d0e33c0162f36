import { appendFile } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import pLimit from 'p-limit'
import { faultOf } from './errors.ts'
import { findLinesBackward } from './file-lines.ts'
import { dayPath, FILE_MODE, listDays, localDay, localTime, type DayFiles } from './files.ts'
import { retrying } from './retry.ts'

export const LOG_FILES: DayFiles = { prefix: 'wechat-queue-', suffix: '.log' }

/** Lines are gathered for this long, so that neither wording nor writing them holds up a message. */
const GATHER_MS = 25

/** Ids, codes, counts and timings. Never message text or a secret: people paste this log into bug reports. */
export type LogFields = Record<string, string | number | boolean | undefined>

interface LogEvent {
  time: number
  level: string
  event: string
  fields: LogFields
}

/** One line an event. It never throws and nothing waits for it. */
export class Log {
  readonly #folder: string
  readonly #inTurn = pLimit(1)
  #events: LogEvent[] = []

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
    return this.#inTurn(() => undefined)
  }

  #add(level: string, event: string, fields: LogFields = {}): void {
    if (this.#events.push({ time: Date.now(), level, event, fields }) === 1) void this.#inTurn(() => this.#write())
  }

  async #write(): Promise<void> {
    await sleep(GATHER_MS)
    const text = this.#events.map(lineOf).join('')
    this.#events = []
    const path = dayPath(this.#folder, LOG_FILES, localDay(Date.now()))
    // A full disk shows in the status.
    await retrying(() => appendFile(path, text, { mode: FILE_MODE })).catch(() => undefined)
  }
}

/** The log's last lines, oldest first; only those that hold `containing` and pass `test`. It reads no further back. */
export async function tailLog(
  folder: string,
  count: number,
  containing = '',
  test: (line: string) => boolean = () => true,
): Promise<string[]> {
  const lines: string[] = []
  for (const day of (await listDays(folder, LOG_FILES)).reverse()) {
    for await (const found of findLinesBackward(dayPath(folder, LOG_FILES, day), (bytes) =>
      bytes.includes(containing),
    )) {
      const line = found.trim()
      if (line && test(line) && lines.push(line) >= count) return lines.reverse()
    }
  }
  return lines.reverse()
}

function lineOf({ time, level, event, fields }: LogEvent): string {
  const pairs = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${show(value)}`))
  return [localTime(time), level.padEnd(5), event, ...pairs].join(' ') + '\n'
}

/** Quotes a value that could otherwise pass for more fields or another line. */
function show(value: string | number | boolean): string {
  const text = String(value)
  return /^[\w@.:/+,-]+$/.test(text) ? text : JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029]/g, ' ')
}
