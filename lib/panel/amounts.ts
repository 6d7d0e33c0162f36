/** Numbers as the settings form shows them, and as people type them. */
import { UNITS } from '../config-table.ts'

type Unit = keyof typeof UNITS

/** The words that may follow a number, and what one of each is in the stored value. */
type Scales = [names: RegExp, scale: number][]

const TIMES: Scales = [
  [/^(ms|毫秒)$/, 1],
  [/^(s|secs?|seconds?|秒钟?)$/, UNITS.seconds],
  [/^(m|mins?|minutes?|分钟?)$/, UNITS.minutes],
  [/^(h|hrs?|hours?|个?小时)$/, 60 * UNITS.minutes],
  [/^(d|days?|天)$/, 24 * 60 * UNITS.minutes],
]

const SCALES: Record<Unit, Scales> = {
  minutes: TIMES,
  seconds: TIMES,
  megabytes: [
    [/^ki?b?$/, UNITS.megabytes / 1024],
    [/^(mi?b?|兆)$/, UNITS.megabytes],
    [/^gi?b?$/, UNITS.megabytes * 1024],
  ],
  days: [
    [/^(d|days?|天|日)$/, 1],
    [/^(weeks?|周|个?星期)$/, 7],
  ],
  count: [[/^(条|个?字|个|次)$/, 1]],
}

/** With the fewest decimals that still stand for exactly this value. */
export function inUnit(value: number, unit: Unit): number {
  const exact = value / UNITS[unit]
  const rounded = Array.from({ length: 8 }, (_, decimals) => Number(exact.toFixed(decimals)))
  return rounded.find((each) => Math.round(each * UNITS[unit]) === value) ?? exact
}

/** The value to store, or NaN. A bare number is in `unit`. A Chinese keyboard gives `。` for the decimal point. */
export function fromUnit(typed: string, unit: Unit): number {
  const cleaned = typed
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace('。', '.')
    .replace(/,(?=\d{3}(?!\d))/g, '')
  const [, digits, name] = /^(\d*\.?\d+)\s*(\D*)$/.exec(cleaned) ?? []
  const scale = name ? SCALES[unit].find(([names]) => names.test(name))?.[1] : UNITS[unit]
  const value = Number(digits) * (scale ?? NaN)
  // Part of a day or of a message is left for the setting's own check to refuse.
  return UNITS[unit] === 1 ? value : Math.round(value)
}
