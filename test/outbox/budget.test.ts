import { describe, expect, it, vi } from 'vitest'
import { DAY, diskFull, fileHandle, HOUR, MINUTE, pass, settle } from '../support/in-process.ts'
import { ME, openOutbox, WORDS } from './harness.ts'

const NOTE = `\n\n${WORDS.budgetSpent}`

describe('the send budget', () => {
  it('ends in a bubble that says so within the length limit, and any message releases the rest', async () => {
    const box = await openOutbox()
    const answer = '字'.repeat(25_000)
    box.post(answer.slice(0, 12_000))
    box.post(answer.slice(12_000))
    await pass(DAY)
    expect(box.shown.map((text) => text.endsWith(NOTE))).toEqual([...Array(9).fill(false), true])
    expect(box.shown[9]).toHaveLength(2000)
    expect(box.outbox.status(ME)).toMatchObject({ held: 1, obstacle: 'budget' })
    await box.write()
    expect(box.shown).toHaveLength(13)
    expect(box.shown.join('').replace(NOTE, '')).toBe(answer)
    expect(box.tries.at(-1).contextToken).toBe('token 2')
  })

  it('says so on the last bubble even when nothing waits yet, and is remembered through a restart', async () => {
    const box = await openOutbox()
    await box.spend(9)
    await box.restart()
    for (const text of ['tenth', 'eleventh']) {
      box.post(text)
      await pass(MINUTE)
    }
    expect(box.shown).toEqual([`tenth${NOTE}`])
  })

  it('is reset by each message, not added to', async () => {
    const box = await openOutbox()
    box.hear()
    box.hear()
    for (let i = 0; i < 20; i++) box.post('字'.repeat(2000))
    await pass(HOUR)
    expect(box.shown).toHaveLength(10)
  })

  it('counts the sends made while a message was on its way here', async () => {
    const box = await openOutbox()
    await box.spend(8)
    box.hear({ lagMs: 3 * 1500 + 100 })
    for (let i = 0; i < 20; i++) box.post('字'.repeat(2000))
    await pass(HOUR)
    expect(box.shown).toHaveLength(7)
  })

  it('is not renewed by a message that did not come from WeChat, or by someone else’s', async () => {
    const box = await openOutbox()
    await box.spend(10)
    box.post('held')
    box.hear({ bot: undefined })
    box.hear({ from: 'guest' })
    await pass(HOUR)
    expect(box.tries).toEqual([])
  })

  it('begins only when the user has written to the bot that is logged in', async () => {
    const box = await openOutbox({ silent: true })
    const [item] = box.post('one')
    await pass(HOUR)
    expect(box.outbox.fateOf(item)).toBe('not-written')
    box.hear()
    box.bot = undefined
    await pass(HOUR)
    expect(box.outbox.fateOf(item)).toBe('logged-out')
    box.bot = 'another bot'
    box.outbox.wake()
    await pass(HOUR)
    expect(box.tries).toEqual([])
    box.hear({ contextToken: undefined })
    await settle()
    expect(box.tries).toMatchObject([{ text: `${WORDS.writtenAt('12:00')}\n\none`, contextToken: undefined }])
    expect(box.outbox.fateOf(item)).toBe('sent')
  })

  it('counts files, and gives the last send to the note in place of a file', async () => {
    const box = await openOutbox()
    await box.spend(7)
    box.post('two files', { files: [box.snapshot('a.txt'), box.snapshot('b.txt')] })
    await pass(MINUTE)
    expect(box.shown).toEqual(['two files', 'a.txt', WORDS.budgetSpent])
    await box.write()
    expect(box.shown.slice(3)).toEqual(['b.txt'])
  })

  it('counts the notice of a full disk, which keeps to the limit and carries the note too', async () => {
    const box = await openOutbox({ bubbleChars: 200 })
    await box.spend(8)
    const writes = vi.spyOn(fileHandle, 'appendFile').mockRejectedValue(diskFull())
    box.outbox.postPassing({ to: ME, kind: 'disk-notice', text: '字'.repeat(210) }, new AbortController().signal)
    box.post('held')
    await pass(MINUTE)
    writes.mockRestore()
    await pass(MINUTE)
    expect(box.shown).toHaveLength(2)
    expect(box.shown.join('')).toBe('字'.repeat(210) + NOTE)
  })
})

describe('the agent’s notifications', () => {
  it('go six to an hour, through a restart too, and hold up no answer', async () => {
    const box = await openOutbox()
    const items = [1, 2, 3, 4, 5, 6, 7].flatMap((i) => box.post(`news ${i}`, { kind: 'notification' }))
    await pass(MINUTE)
    expect(items.map((item) => box.outbox.fateOf(item))).toEqual([...Array(6).fill('sent'), 'rationed'])
    await box.restart()
    box.post('answer')
    await pass(58 * MINUTE)
    expect(box.shown.slice(1)).toEqual(['answer'])
    await pass(MINUTE)
    expect(box.shown.slice(1)).toEqual(['answer', `${WORDS.writtenAt('12:00')}\n\nnews 7`])
  })

  it('go fifty to a day', async () => {
    const box = await openOutbox({ sendBudget: 100 })
    const sent = () => box.shown.join().match(/news/g)!.length
    for (let i = 0; i < 52; i++) box.post('news', { kind: 'notification' })
    await pass(DAY - MINUTE)
    expect(sent()).toBe(50)
    await pass(MINUTE)
    expect(sent()).toBe(52)
  })
})
