/** A spreadsheet stores a date as a count of days. Only the cell's number format tells it from any other number. */

const DAY_SECONDS = 86_400
/** The count for 1 January 1970, and how much lower all counts are in a workbook that begins in 1904. */
const UNIX_EPOCH = 25_569
const SHIFT_1904 = 1462
const LAST_DAY = 2_958_465
/** Excel allows no longer one. */
const LONGEST_CODE = 255

/** The formats that need no code in the file, with those of Chinese Excel. */
const BUILT_IN_DATES = [14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58]
const BUILT_IN_TIMES = [18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 55, 56]

export type DateKind = 'date' | 'time' | undefined

/** A duration, such as `[h]:mm`, is neither. `aaa` is the day of the week. */
export function dateKindOf(id: number, code: string | undefined): DateKind {
  if (code === undefined) return BUILT_IN_DATES.includes(id) ? 'date' : BUILT_IN_TIMES.includes(id) ? 'time' : undefined
  const letters = code.slice(0, LONGEST_CODE).replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi, '')
  if (letters.includes('[')) return undefined
  if (/[hs]/i.test(letters) && !/[yd]/i.test(letters)) return 'time'
  return /[ymd]|aaa/i.test(letters) ? 'date' : undefined
}

/** As `2026-03-10`, `2026-03-10 14:30:00` or `14:30:00`. Nothing for a count that is out of range. */
export function dateText(days: number, kind: NonNullable<DateKind>, isFrom1904: boolean): string | undefined {
  if (!(days >= 0 && days <= LAST_DAY)) return undefined
  // The count from 1900 includes a 29 February that never was.
  const shift = isFrom1904 ? SHIFT_1904 : Number(days < 60)
  const seconds = Math.round((days + shift - UNIX_EPOCH) * DAY_SECONDS)
  const [date, time] = new Date(seconds * 1000).toISOString().split(/[T.]/)
  if (kind === 'time' || days < 1) return time
  return seconds % DAY_SECONDS === 0 ? date : `${date} ${time}`
}
