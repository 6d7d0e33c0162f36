/** A spreadsheet stores a date as a count of days. Only the cell's number format tells it from any other number. */

const DAY_SECONDS = 86_400
/** The count for 1 January 1970, and how much lower all counts are in a workbook that begins in 1904. */
const UNIX_EPOCH = 25_569
const SHIFT_1904 = 1462
const LAST_DAY = 2_958_465
/** Excel allows no longer one. */
const LONGEST_CODE = 255

/** The formats that need no code in the file. From 27 on, most are those of Chinese, Japanese and Korean Excel. */
const BUILT_IN = [
  [14, 22],
  [27, 36],
  [50, 58],
] as const

/** A duration, such as `[h]:mm`, is no date. */
export function isDateFormat(id: number, code: string | undefined): boolean {
  if (code === undefined) return BUILT_IN.some(([first, last]) => id >= first && id <= last)
  const letters = code.slice(0, LONGEST_CODE).replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi, '')
  return /[ymdh]/i.test(letters) && !letters.includes('[')
}

/** As `2026-03-10`, `2026-03-10 14:30:00` or `14:30:00`. Nothing for a count that is no date. */
export function dateText(days: number, isFrom1904: boolean): string | undefined {
  if (!(days >= 0 && days <= LAST_DAY)) return undefined
  // The count from 1900 includes a 29 February that never was.
  const shift = isFrom1904 ? SHIFT_1904 : Number(days < 60)
  const seconds = Math.round((days + shift - UNIX_EPOCH) * DAY_SECONDS)
  const [date, time] = new Date(seconds * 1000).toISOString().split(/[T.]/)
  if (days < 1) return time
  return seconds % DAY_SECONDS === 0 ? date : `${date} ${time}`
}
