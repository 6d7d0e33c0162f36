import { createReadStream } from 'node:fs'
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
  if (!follow) {
    show(await logTail(folder, TAIL_LINES, ending))
    return 0
  }
  const read = new Map<string, number>()
  const days = await listDays(folder, LOG_FILES)
  let lines: string[] = []
  const wanted = async (day: string): Promise<string[]> =>
    (await newLines(day, read)).filter((line) => isAbout(line, ending))
  for (const day of days.toReversed()) if (lines.length < TAIL_LINES) lines = [...(await wanted(day)), ...lines]
  show(lines.slice(-TAIL_LINES))
  const skipped = new Set(days.filter((day) => !read.has(day)))
  for (;;) {
    await sleep(FOLLOW_MS)
    for (const day of await listDays(folder, LOG_FILES)) if (!skipped.has(day)) show(await wanted(day))
  }
}

/** A day's whole lines that have not been read yet. `read` holds how many bytes of each day's file have. */
async function newLines(day: string, read: Map<string, number>): Promise<string[]> {
  const start = read.get(day) ?? 0
  const bytes = await unlessMissing(buffer(createReadStream(dayPath(folder, LOG_FILES, day), { start })))
  const length = (bytes?.lastIndexOf(NEWLINE) ?? -1) + 1
  read.set(day, start + length)
  return new TextDecoder().decode(bytes?.subarray(0, length)).split(/\r?\n/).filter(Boolean)
}

function asJson(line: string): string {
  const [, time, level, text = line] = /^(\S+ \S+) ([A-Z]+) +(.*)$/.exec(line) ?? []
  return JSON.stringify({ time, level, text })
}
