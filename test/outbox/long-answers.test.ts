import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, vi } from 'vitest'
import { deliveries } from '../../lib/outbox/delivery.ts'
import { DAY, journalLines, MINUTE, pass, settle } from '../support/in-process.ts'
import { failure, INVALID, ME, openOutbox, paragraphs, WORDS } from './harness.ts'

const long = (count: number, mark = 'P') => paragraphs(count).join('\n\n').replaceAll('P', mark)
const marks = (box) => box.shown.join().match(/[A-C]\d+/g)

describe('an answer of more than eight bubbles', () => {
  it('goes as its opening and a file, through a restart, and is journaled once', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    box.post(long(9))
    await settle()
    await box.restart()
    await pass(MINUTE)
    expect(box.shown).toEqual([`${paragraphs(1)[0]}\n\n${WORDS.fullTextFollows}`, WORDS.fullTextName])
    expect(box.tries[1].item.content).toBe(`\uFEFF${long(9)}`)
    expect(JSON.stringify(journalLines(box.folder).map((line) => [line.out, line.text])).match(/P8 /g)).toHaveLength(1)
    expect(readdirSync(join(box.folder, 'outbox'))).toEqual([])
  })

  it('is not one of eight', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    box.post(long(8))
    await pass(MINUTE)
    expect(box.shown).toEqual(paragraphs(8))
  })

  it.each([
    ['cannot be uploaded', { upload: () => Promise.reject(failure('network')) }],
    ['is refused', { respond: ({ item }) => item && INVALID }],
  ])('goes as bubbles if the file %s', async (_, fault) => {
    const box = Object.assign(await openOutbox({ bubbleChars: 250, sendBudget: 20 }), fault)
    const [item] = box.post(long(9))
    await pass(2 * MINUTE)
    expect(box.shown.slice(1)).toEqual([WORDS.fullTextNotSent, ...paragraphs(9).slice(1)])
    expect(box.outbox.fateOf(item)).toBe('sent')
  })
})

describe('/next', () => {
  async function stopped(limits = {}) {
    const box = await openOutbox({ bubbleChars: 300, ...limits })
    box.post(long(3, 'A'), { message: 'a', files: [box.snapshot('a.txt')] })
    await settle()
    box.outbox.setAside(ME)
    const next = async () => {
      await box.write()
      const isComing = box.outbox.release(ME)
      await pass(MINUTE)
      return isComing
    }
    return { box, next }
  }

  it('continues the answer that was stopped last, and never the one before', async () => {
    const { box, next } = await stopped()
    await box.write()
    box.post(long(2, 'B'))
    await settle()
    box.outbox.setAside(ME)
    await box.restart()
    expect([await next(), await next()]).toEqual([true, false])
    expect(marks(box)).toEqual(['A0', 'B0', 'B1'])
    expect(deliveries(box.mailboxes).get('a')).toMatchObject({ setAside: true, waiting: false, filesLeft: 1 })
    expect(box.outbox.resend(ME, 'a')).toBe(true)
    await pass(MINUTE)
    expect(box.shown.slice(3)).toEqual([...long(3, 'A').split('\n\n').slice(1), 'a.txt'])
    expect(deliveries(box.mailboxes).size).toBe(0)
  })

  it('continues an answer that the budget cut off, and not one that was stopped before it', async () => {
    const { box, next } = await stopped({ sendBudget: 3 })
    box.post(long(3, 'B'))
    await pass(MINUTE)
    await next()
    await next()
    expect(marks(box)).toEqual(['A0', 'B0', 'B1', 'B2'])
  })

  it('still continues it after the clock was a year ahead', async () => {
    const { box, next } = await stopped()
    const now = Date.now()
    box.hear({ raw: { create_time_ms: now } })
    vi.setSystemTime(now + 365 * DAY)
    box.outbox.wake()
    vi.setSystemTime(now)
    await next()
    expect(marks(box)).toEqual(['A0', 'A1', 'A2'])
  })

  it('has nothing to continue once that has expired, which frees its journal file and snapshot', async () => {
    const { box, next } = await stopped({ retentionDays: 2 })
    await pass(DAY)
    await box.write()
    expect(box.mailboxes.oldestDay()).toBe('2026-03-10')
    await pass(2 * DAY)
    expect(await next()).toBe(false)
    expect(box.mailboxes.oldestDay()).toBeUndefined()
    expect(readdirSync(join(box.folder, 'outbox'))).toEqual([])
  })
})

it('lets old mail for someone who was removed expire, but none because the owner is logged out', async () => {
  const box = await openOutbox({ retentionDays: 2, silent: true })
  for (const to of [ME, 'stranger']) box.post('held', { to })
  const held = () => [ME, 'stranger'].map((to) => box.outbox.status(to).held)
  await pass(3 * DAY)
  box.admits = () => false
  await box.restart()
  expect(held()).toEqual([1, 1])
  box.admits = (user) => user === ME
  await box.restart()
  expect(held()).toEqual([1, 0])
})
