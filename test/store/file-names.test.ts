import * as fc from 'fast-check'
import { expect, it } from 'vitest'
import { safeName, withSuffix } from '../../lib/store/file-names.ts'

it.each([
  ['报告.pdf', '报告.pdf'],
  [' 报告 (终).pdf ', '报告 (终).pdf'],
  ['.gitignore', '.gitignore'],
  ['../../x', 'x'],
  ['..\\..\\x.txt', 'x.txt'],
  ['2024/25.xlsx', '2024_25.xlsx'],
  ['CON', 'CON_'],
  ['nul.txt', 'nul_.txt'],
  ['a:b?.txt', 'a_b_.txt'],
  ['a\u202egpj.exe', 'a_gpj.exe'],
  [`${'长'.repeat(300)}.docx`, `${'长'.repeat(58)}.docx`],
  ['AGENTS.md', 'AGENTS-attached.md'],
  ['../claude.local.md.', 'claude.local-attached.md'],
  ['', undefined],
  ['..', undefined],
  ['???', undefined],
])('turns %j into %j', (name, safe) => expect(safeName(name)).toBe(safe))

it('puts a suffix before the whole extension', () => {
  expect(['a.pdf', 'a.tar.gz', 'a'].map((name) => withSuffix(name, '2'))).toEqual(['a-2.pdf', 'a-2.tar.gz', 'a-2'])
})

it('gives a name that every system accepts, whatever comes in', async () => {
  const unit = fc.oneof(fc.constantFrom('.', '/', '\\', ' ', '\0', ':', '\ud800'), fc.string({ unit: 'binary' }))
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 60, size: 'max' }), (untrusted) => {
      const name = safeName(untrusted) ?? 'none'
      expect(name).not.toMatch(/[<>:"/\\|?*\p{Cc}\p{Cs}]|[. ]$/u)
      expect(Buffer.byteLength(name)).toBeLessThan(240)
    }),
    { seed: 4, numRuns: 300 },
  )
})
