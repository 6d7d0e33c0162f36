import { expect, it } from 'vitest'
import { SentFiles } from '../../lib/replies/sent-files.ts'

const AT = Date.UTC(2027, 0, 1)
const SAME = { size: 5, mtimeMs: AT - 1 }
const posted = (source) => ({
  type: 'post',
  at: new Date(AT).toISOString(),
  out: [{ key: `key of ${source}`, to: 'me', file: { source, size: 5 } }],
})

it('knows a file for the person who got it, until it changes or its upload fails', () => {
  const sent = new SentFiles()
  sent.apply(posted('/a'))
  expect(sent.has('me', '/a', SAME)).toBe(true)
  expect(sent.has('guest', '/a', SAME)).toBe(false)
  expect(sent.has('me', '/a', { ...SAME, size: 6 })).toBe(false)
  expect(sent.has('me', '/a', { ...SAME, mtimeMs: AT + 1 })).toBe(false)
  sent.apply({ type: 'upload-failed', key: 'key of /a' })
  expect(sent.has('me', '/a', SAME)).toBe(false)
})

it('keeps the thousand that were sent last, through a checkpoint', () => {
  const sent = new SentFiles()
  for (const index of [...Array(1000).keys(), 0, 1000]) sent.apply(posted(`/${index}`))
  const restored = new SentFiles()
  restored.restore(structuredClone(sent.save()))
  expect([0, 1, 2, 1000].map((index) => restored.has('me', `/${index}`, SAME))).toEqual([true, false, true, true])
})
