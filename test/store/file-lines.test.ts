import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { findLinesBackward } from '../../lib/store/file-lines.ts'

test('lines come whole and last first, however they fall across blocks', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'wq-lines-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const path = join(folder, 'lines')
  // Up to 900 KB a line, which is several blocks.
  const line = fc
    .tuple(
      fc.constantFrom('a', '微信', '😀x'),
      fc.constantFrom(0, 1, 43_690, 43_691, 150_000),
      fc.constantFrom('', '"7"'),
    )
    .map(([piece, times, mark]) => piece.repeat(times) + mark)
  const files = fc.tuple(fc.array(line, { maxLength: 6 }), fc.constantFrom('', '"7"'))

  const check = async ([lines, needle]) => {
    writeFileSync(path, lines.join('\n'))
    const wanted = lines
      .join('\n')
      .split(/(?<=\n)/)
      .filter(Boolean)
    const seen = await Array.fromAsync(findLinesBackward(path, (bytes) => bytes.includes(needle)))
    expect(seen).toEqual(wanted.filter((each) => each.includes(needle)).reverse())
  }
  await fc.assert(fc.property(files, check), { seed: 1, numRuns: 60 })
})
