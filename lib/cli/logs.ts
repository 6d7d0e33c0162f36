import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { isAbout, logTail } from '../report/log.ts'
import { NEWLINE } from '../store/file-lines.ts'
import { dayPath, listDays, unlessMissing } from '../store/files.ts'
import { LOG_FILES } from '../store/log.ts'
import { folder, print, type ExitCode } from './terminal.ts'

const TAIL_LINES = 100
const FOLLOW_MS = 250

export async function logs(ending: string, follow: boolean, json: boolean): Promise<ExitCode> {
  const show = (lines: string[]): void => print(...(json ? lines.map(asJson) : lines))
  const read = follow ? await sizes() : undefined
  const tail = await logTail(folder, TAIL_LINES, ending)
  show(tail)
  if (!read) return 0
  // A line that was written while the tail was read comes in the first round again.
  for (let shown = new Set(tail); ; shown = new Set()) {
    show((await newLines(read)).filter((line) => isAbout(line, ending) && !shown.has(line)))
    await sleep(FOLLOW_MS)
  }
}

async function sizes(): Promise<Map<string, number>> {
  const byDay = new Map<string, number>()
  for (const day of await listDays(folder, LOG_FILES)) {
    byDay.set(day, (await unlessMissing(stat(dayPath(folder, LOG_FILES, day))))?.size ?? 0)
  }
  return byDay
}

/** The whole lines that have not been read yet. `read` holds how many bytes of each day's file have. */
async function newLines(read: Map<string, number>): Promise<string[]> {
  const texts: string[] = []
  for (const day of await listDays(folder, LOG_FILES)) {
    const start = read.get(day) ?? 0
    const bytes = await unlessMissing(buffer(createReadStream(dayPath(folder, LOG_FILES, day), { start })))
    const length = (bytes?.lastIndexOf(NEWLINE) ?? -1) + 1
    read.set(day, start + length)
    texts.push(new TextDecoder().decode(bytes?.subarray(0, length)))
  }
  return texts.join('').split(/\r?\n/).filter(Boolean)
}

function asJson(line: string): string {
  const [, time, level, text = line] = /^(\S+ \S+) ([A-Z]+) +(.*)$/.exec(line) ?? []
  return JSON.stringify({ time, level, text })
}
