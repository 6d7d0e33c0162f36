import { describe, expect, it, vi } from 'vitest'
import { HOUR, journalLines, MINUTE, pass, settle } from '../support/in-process.ts'
import { aborted, ME, openOutbox, paragraphs, UNKNOWN, WORDS } from './harness.ts'

const RULE = '\n\n———\n\n'

describe('the sender', () => {
  it('has a bubble on disk before it leaves, under the id that was journaled with the answer', async () => {
    const box = await openOutbox()
    let onDisk
    box.respond = () => void (onDisk = journalLines(box.folder))
    box.post('hello')
    await settle()
    const [{ clientId, contextToken }] = box.tries
    expect(onDisk.slice(1)).toMatchObject([{ out: [{ key: clientId }] }, { type: 'bubble', clientId, text: 'hello' }])
    expect(contextToken).toBe('token 1')
    expect(journalLines(box.folder).at(-1)).toMatchObject({ type: 'sent', outcome: 'accepted', messageId: 'm1' })
  })

  it('sends one bubble at a time, and counts the pause from the end of the one before', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    box.respond = () => new Promise((resolve) => setTimeout(resolve, 4000))
    box.post(paragraphs(3).join('\n\n'))
    await pass(MINUTE)
    expect(box.shown).toEqual(paragraphs(3))
    expect(box.tries.map(({ at }) => at)).toEqual([0, 5500, 11_000])
  })

  it('goes on after a restart at the first bubble not yet accepted, and keeps the pace', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    box.post(paragraphs(4).join('\n\n'))
    await pass(2000)
    await box.restart()
    await pass(MINUTE)
    expect(box.shown).toEqual(paragraphs(4))
    expect(box.tries.map(({ at }) => at)).toEqual([0, 1500, 3000, 4500])
  })

  it('lets people take turns, and sends nothing to one who is not admitted', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    for (const from of ['guest', 'stranger']) box.hear({ from })
    box.post(paragraphs(3).join('\n\n'))
    for (const to of ['guest', 'stranger']) box.post('hello', { to })
    await pass(MINUTE)
    expect(box.tries.map(({ to }) => to)).toEqual([ME, 'guest', ME, ME])
  })

  it('has no timer when it is idle, out of sends, or left with what was set aside', async () => {
    const box = await openOutbox()
    for (let i = 0; i < 6; i++) box.post('news', { kind: 'notification' })
    box.post('unwanted')
    box.outbox.setAside(ME)
    await pass(2000)
    expect(vi.getTimerCount()).toBe(0)
    await box.spend(10)
    expect(box.outbox.status(ME)).toMatchObject({ held: 1, aside: 1, obstacle: 'budget' })
    expect(vi.getTimerCount()).toBe(0)
  })

  it('closes at once in the middle of a send, and repeats it under the same id after the restart', async () => {
    const box = await openOutbox()
    box.respond = (_, signal) => aborted(signal).then(() => UNKNOWN)
    box.post('hello')
    await settle()
    const waiting = box.outbox.until(() => false, HOUR)
    box.respond = () => undefined
    await box.restart()
    await waiting
    await pass(MINUTE)
    expect(box.tries.map(({ outcome }) => outcome)).toEqual(['unknown', 'accepted'])
    expect(box.tries[1].clientId).toBe(box.tries[0].clientId)
  })

  it('never sends an empty bubble', async () => {
    const box = await openOutbox({ bubbleChars: 200 })
    box.post(' \n')
    box.post(`${'x'.repeat(200)}\n\n \n`)
    box.post('', { files: [box.snapshot('a.txt')] })
    await pass(MINUTE)
    expect(box.shown).toEqual(['x'.repeat(200), 'a.txt'])
  })
})

describe('texts that wait together', () => {
  it('share a bubble, clearly separated, as long as they fit whole and in order', async () => {
    const box = await openOutbox({ bubbleChars: 200 })
    const long = 'x'.repeat(190)
    for (const text of ['one', 'two', long, 'three']) box.post(text)
    await pass(MINUTE)
    expect(box.shown).toEqual([`one${RULE}two`, long, 'three'])
  })

  it('do not join a bubble that has been tried', async () => {
    const box = await openOutbox()
    box.respond = () => (box.tries.length === 1 ? UNKNOWN : undefined)
    box.post('one')
    await settle()
    box.post('two')
    await pass(MINUTE)
    expect(box.tries.map(({ text }) => text)).toEqual(['one', 'one', 'two'])
  })

  it('go in this order: replies and prompts, answers, progress', async () => {
    const box = await openOutbox()
    box.passing('progress', 'working')
    box.post('first')
    box.post('status', { kind: 'reply' })
    box.post('second')
    box.passing('prompt', 'may I?')
    await pass(MINUTE)
    expect(box.shown).toEqual([['status', 'may I?', 'first', 'second', 'working'].join(RULE)])
  })

  it('let a reply in between two bubbles of a long answer', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    const [first, ...rest] = paragraphs(3)
    box.post(paragraphs(3).join('\n\n'))
    await settle()
    box.post('status', { kind: 'reply' })
    await pass(MINUTE)
    expect(box.shown).toEqual([first, 'status', ...rest])
  })

  it('wait for /next once they are set aside, through a restart, and hold up no later answer', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    const [first, ...rest] = paragraphs(3)
    box.post(paragraphs(3).join('\n\n'))
    await settle()
    expect([box.outbox.setAside(ME), box.outbox.setAside(ME)]).toEqual([true, false])
    await box.restart()
    box.post('later')
    await box.write()
    expect(box.shown).toEqual([first, 'later'])
    expect(box.outbox.release(ME)).toBe(true)
    await pass(MINUTE)
    expect(box.shown).toEqual([first, 'later', ...rest])
    expect(box.outbox.release(ME)).toBe(false)
  })
})

describe('progress notices and prompts', () => {
  it('are dropped once stale, and the newest progress replaces the one before', async () => {
    const box = await openOutbox()
    box.post('answer')
    await settle()
    box.passing('prompt', 'may I?')()
    box.passing('progress', 'one minute')
    box.passing('progress', 'two minutes')
    await pass(MINUTE)
    expect(box.shown).toEqual(['answer', 'two minutes'])
  })

  it('are not resent once stale, or after a restart', async () => {
    const box = await openOutbox()
    box.respond = () => UNKNOWN
    const goStale = box.passing('progress', 'working')
    await settle()
    goStale()
    await pass(MINUTE)
    box.passing('prompt', 'may I?')
    await settle()
    await box.restart()
    await pass(MINUTE)
    expect(box.tries.map(({ text }) => text)).toEqual(['working', 'may I?'])
  })

  it('leave the last three sends to answers and prompts', async () => {
    const box = await openOutbox()
    await box.spend(6)
    for (const text of ['seventh', 'eighth']) {
      box.passing('progress', text)
      await pass(MINUTE)
    }
    box.passing('prompt', 'may I?')
    await pass(MINUTE)
    expect(box.shown).toEqual(['seventh', 'may I?'])
  })

  it('are resent although stale if they carry the word that the budget is spent', async () => {
    const box = await openOutbox()
    await box.spend(9)
    box.respond = () => (box.tries.length === 1 ? UNKNOWN : undefined)
    const goStale = box.passing('prompt', 'may I?')
    await settle()
    goStale()
    await pass(MINUTE)
    expect(box.shown).toEqual([`may I?\n\n${WORDS.budgetSpent}`])
  })
})
