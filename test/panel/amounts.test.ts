import { expect, test } from 'vitest'
import { fromUnit, inUnit } from '../../lib/panel/amounts.ts'

test.each([
  [' １２。５', 'minutes', 750_000],
  ['30分钟', 'minutes', 1_800_000],
  ['30 Min', 'minutes', 1_800_000],
  ['2个小时', 'minutes', 7_200_000],
  ['90秒', 'minutes', 90_000],
  ['1,500ms', 'seconds', 1500],
  ['５０ＭＢ', 'megabytes', 50 * 2 ** 20],
  ['1G', 'megabytes', 2 ** 30],
  ['7天', 'days', 7],
  ['2周', 'days', 14],
  ['2，000字', 'count', 2000],
  ['1.5', 'days', 1.5],
  ['1,5', 'minutes', NaN],
  ['-1', 'minutes', NaN],
  ['50MB', 'minutes', NaN],
  ['1小时30分', 'minutes', NaN],
  ['2小时', 'days', NaN],
  ['分钟', 'minutes', NaN],
] as const)('%j in a field of %s is stored as %d', (typed, unit, stored) => {
  expect(fromUnit(typed, unit)).toBe(stored)
})

test('a value is shown as it was typed, and saving what is shown changes nothing', () => {
  expect(inUnit(fromUnit('0.01', 'megabytes'), 'megabytes')).toBe(0.01)
  for (const unit of ['minutes', 'seconds', 'megabytes'] as const) {
    for (const value of [0, 100, 100_000, 123_456_789, 2 ** 31 - 1]) {
      expect(fromUnit(String(inUnit(value, unit)), unit)).toBe(value)
    }
  }
})
