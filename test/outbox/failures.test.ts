import { describe, expect, it, vi } from 'vitest'
import { damaged, DAY, diskFull, fileHandle, HOUR, MINUTE, pass, settle } from '../support/in-process.ts'
import { INVALID, ME, openOutbox, paragraphs, REFUSED, UNKNOWN, WORDS } from './harness.ts'

const idsOf = (box) => new Set(box.tries.map(({ clientId }) => clientId))

describe('a refused bubble', () => {
  it('is tried a few times, minutes apart and under new ids, and then on the user’s next message', async () => {
    const box = await openOutbox()
    box.respond = () => REFUSED
    box.post('report')
    await pass(MINUTE)
    await box.restart()
    await pass(DAY)
    expect(box.tries.map(({ at }) => at / MINUTE)).toEqual([0, 2, 12, 42])
    expect(box.outbox.status(ME)).toMatchObject({ held: 1, obstacle: 'refused', code: 'RET_-2' })
    expect(vi.getTimerCount()).toBe(0)
    box.respond = () => undefined
    await box.write()
    expect(box.shown).toEqual([`${WORDS.writtenAt('03-10 12:00')}\n\nreport`])
    expect(idsOf(box).size).toBe(5)
  })

  it('is tried again at once if the user wrote while it was on its way', async () => {
    const box = await openOutbox()
    box.respond = () => (box.tries.length === 1 ? (box.hear(), REFUSED) : undefined)
    box.post('report')
    await pass(1500)
    expect(box.tries).toMatchObject([{ outcome: 'refused' }, { outcome: 'accepted', contextToken: 'token 2' }])
    expect(idsOf(box).size).toBe(2)
  })

  it('is halved when it is refused twice as the first send after a message', async () => {
    const box = await openOutbox()
    box.respond = ({ text }) => (text.length > 1000 ? REFUSED : undefined)
    box.post('字'.repeat(3000))
    await pass(13 * MINUTE)
    await box.restart()
    await box.write()
    expect(box.tries.map(({ text }) => text.length)).toEqual([2000, 2000, 2000, 2000, 1000, 1000, 1000])
    expect(box.shown.join('')).toBe('字'.repeat(3000))
  })

  it('is halved only once, then set aside with a notice, and /next brings it back', async () => {
    const box = await openOutbox()
    box.respond = ({ text }) => (text.includes('坏') ? REFUSED : undefined)
    box.post('好'.repeat(1000) + '坏'.repeat(1000) + '尾'.repeat(1000))
    await settle()
    for (let i = 0; i < 3; i++) await box.write()
    expect(box.shown).toEqual(['好'.repeat(1000), expect.stringContaining(WORDS.partSetAside)])
    expect(box.shown[1]).toContain('尾'.repeat(1000))
    await box.restart()
    expect(box.outbox.status(ME)).toMatchObject({ held: 0, aside: 1 })
    box.respond = () => undefined
    box.outbox.release(ME)
    await pass(MINUTE)
    expect(box.shown.slice(2)).toEqual(['坏'.repeat(1000)])
  })

  it('cannot jam the outbox by sharing a bubble with the notice about an earlier one', async () => {
    const box = await openOutbox()
    box.respond = ({ text }) => (text.length > 300 ? REFUSED : undefined)
    box.post('字'.repeat(2000))
    await settle()
    for (let i = 0; i < 6; i++) await box.write()
    box.post('later')
    await box.write()
    expect(box.shown.join()).toContain(WORDS.partSetAside)
    expect(box.shown.at(-1)).toContain('later')
  })

  it('sets only one bubble aside while WeChat refuses everything', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    box.respond = () => REFUSED
    box.post(paragraphs(4).join('\n\n'))
    for (let i = 0; i < 12; i++) await box.write()
    expect(box.outbox.status(ME)).toMatchObject({ held: 2, aside: 1 })
    box.post('a newer answer')
    await box.write()
    expect(box.outbox.status(ME).aside, 'what /next continues').toBe(1)
  })

  it('is set aside at once if it can never be sent, and blocks nothing', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    const [first, , third] = paragraphs(3)
    box.respond = ({ text }) => (text.startsWith('P1') ? INVALID : undefined)
    const [item] = box.post(paragraphs(3).join('\n\n'))
    await pass(MINUTE)
    expect(box.shown).toEqual([first, WORDS.partSetAside, third])
    expect(box.outbox.fateOf(item)).toBe('failed')
  })

  it('starts no chain of notices when those cannot be sent either', async () => {
    const box = await openOutbox()
    box.respond = () => INVALID
    box.post('answer')
    await pass(DAY)
    expect(box.tries.map(({ text }) => text)).toEqual(['answer', WORDS.partSetAside])
  })
})

describe('a bubble whose outcome is unknown', () => {
  it('goes again under the same id, after 2 s, doubling to 30 s, and spends one send', async () => {
    const box = await openOutbox({ sendBudget: 3 })
    box.respond = () => (box.tries.length < 8 ? UNKNOWN : undefined)
    box.post('report')
    await pass(MINUTE)
    expect(box.outbox.status(ME)).toMatchObject({ held: 1, obstacle: 'network', code: 'TIMEOUT' })
    await pass(HOUR)
    expect(box.tries.map(({ at }) => at / 1000)).toEqual([0, 2, 6, 14, 30, 60, 90, 120])
    expect(idsOf(box).size).toBe(1)
    box.post('second')
    await settle()
    expect(box.shown).toEqual(['report', 'second'])
  })

  it('does not wait longer because the clock is set back', async () => {
    const box = await openOutbox()
    box.respond = () => (box.tries.length === 1 ? UNKNOWN : undefined)
    box.post('report')
    await settle()
    vi.setSystemTime(Date.now() - HOUR)
    await pass(2000)
    expect(box.shown).toEqual(['report'])
  })

  it('keeps its id through a logout', async () => {
    const box = await openOutbox()
    box.respond = () => ((box.bot = undefined), { outcome: 'logged-out' })
    box.post('report')
    await pass(DAY)
    Object.assign(box, { bot: 'bot', respond: () => undefined }).outbox.wake()
    await settle()
    expect(box.tries.map(({ outcome }) => outcome)).toEqual(['logged-out', 'accepted'])
    expect(idsOf(box).size).toBe(1)
  })
})

it('counts a bubble that was accepted without an id as unconfirmed, and does not resend it', async () => {
  const box = await openOutbox()
  box.respond = () => ({ outcome: 'unconfirmed' })
  const [item] = box.post('report')
  await pass(DAY)
  expect(box.outbox.fateOf(item)).toBe('unconfirmed')
  await box.restart()
  await box.write()
  expect(box.tries).toHaveLength(1)
  expect(box.outbox.status(ME)).toMatchObject({ held: 0, unconfirmed: 1 })
})

it('keeps an answer in memory while the disk is full, and sends it when there is room', async () => {
  const box = await openOutbox()
  const writes = vi.spyOn(fileHandle, 'appendFile').mockRejectedValue(diskFull())
  const [item] = box.post('report')
  await pass(10_000)
  expect(box.outbox.fateOf(item)).toBe('disk')
  expect(writes).toHaveBeenCalledTimes(11)
  box.outbox.postUnjournaled({ to: ME, text: 'the disk is full', signal: new AbortController().signal })
  await pass(2000)
  writes.mockRestore()
  await pass(MINUTE)
  expect(box.shown).toEqual(['the disk is full', 'report'])
})

describe('after a damaged line', () => {
  it('the rest of an answer does not go under the id of its first bubble', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    box.post(paragraphs(2).join('\n\n'))
    await settle()
    await box.restart((text) => damaged(text, ({ type }) => type === 'bubble'))
    await pass(MINUTE)
    expect(box.shown).toEqual(paragraphs(2))
    expect(idsOf(box).size).toBe(2)
  })

  it('a bubble that may have been refused is not taken for sent', async () => {
    const box = await openOutbox({ bubbleChars: 200 })
    const report = 'x'.repeat(200)
    box.respond = ({ text }) => (text === report ? REFUSED : undefined)
    box.post(report)
    await settle()
    box.hear()
    box.post('status', { kind: 'reply' })
    await pass(1500)
    box.respond = () => undefined
    await box.restart((text) => damaged(text, ({ outcome }) => outcome === 'refused'))
    await pass(MINUTE)
    expect(box.shown).toEqual(['status', report])
  })

  it.each([
    ['a field’s name', '"parts"', '"pbrts"'],
    ['the date', /"at":"2(?=[^\n]*"bubble")/, '"at":"x'],
  ])('the outbox goes on when the damage is in %s', async (_, sound, broken) => {
    const box = await openOutbox()
    box.respond = () => (box.tries.length === 1 ? UNKNOWN : undefined)
    box.post('report')
    await settle()
    await box.restart((text) => text.replace(sound, broken))
    await pass(MINUTE)
    expect(box.journal.gaps).toEqual([3])
    expect(box.shown).toEqual(['report'])
  })
})
