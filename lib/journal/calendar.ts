/** How far the computer's date can be trusted. */
import { DAY_MS } from '../store/clock.ts'
import { localDay } from '../store/files.ts'
import { searchNewestFirst } from './search.ts'

/** A longer step between two dates may be a wrong clock. */
const LONGEST_STEP_DAYS = 7
/** A longer step is believed once the bridge has run on this many dates since. One hour can span two. */
const CONFIRMING_DAYS = 3

export function addDays(day: string, count: number): string {
  return new Date(Math.max(0, Date.parse(day) + count * DAY_MS)).toISOString().slice(0, 10)
}

export function isFarAfter(day: string, earlier: string): boolean {
  return day > addDays(earlier, LONGEST_STEP_DAYS)
}

/** The latest date that has surely come, going by the dates on which the bridge ran and by WeChat's clock. */
export async function trustedDay(folder: string, daysRun: string[]): Promise<string> {
  const today = localDay(Date.now())
  const latest = [...new Set([...daysRun.filter((day) => day < today).sort(), today])].slice(-CONFIRMING_DAYS)
  const beforeStep = latest.find((day, index) => isFarAfter(latest[index + 1] ?? day, day))
  if (!beforeStep) return today
  const server = (await serverDay(folder)) ?? beforeStep
  return server > today ? today : server > beforeStep ? server : beforeStep
}

/** Whether WeChat has stamped a message with a date that is still to come here. */
export async function isClockBehind(folder: string): Promise<boolean> {
  return ((await serverDay(folder)) ?? '') > addDays(localDay(Date.now()), 1)
}

/** The date that WeChat gave the latest message. */
async function serverDay(folder: string): Promise<string | undefined> {
  for await (const entry of searchNewestFirst(folder, '"create_time_ms"')) {
    const { raw } = entry as { raw?: { create_time_ms?: unknown } }
    const time = new Date(Number(raw?.create_time_ms)).getTime()
    if (time > 0) return localDay(time)
  }
  return undefined
}
