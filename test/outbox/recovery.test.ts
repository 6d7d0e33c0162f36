import * as fc from 'fast-check'
import { describe, expect, it, vi } from 'vitest'
import { deliveries } from '../../lib/outbox/delivery.ts'
import { Mailboxes } from '../../lib/outbox/mailboxes.ts'
import { DAY, HOUR, journalLines, MINUTE, pass, settle } from '../support/in-process.ts'
import { aborted, failure, INVALID, ME, openOutbox, paragraphs, REFUSED, UNKNOWN, WORDS } from './harness.ts'

const BLOCKED = { outcome: 'unconfirmed' }

describe('after a silent block', () => {
  it('each answer stays marked, the user is told once sends arrive, and a resend brings the files too', async () => {
    const box = await openOutbox()
    box.respond = () => BLOCKED
    box.post('one', { message: 'a' })
    box.post('two', { message: 'b', files: [box.snapshot('b.txt')] })
    await pass(MINUTE)
    expect(box.tries).toHaveLength(2)
    box.respond = () => undefined
    await box.restart()
    for (const text of ['later', 'latest']) {
      box.post(text)
      await box.write()
    }
    expect(box.shown).toEqual(['later', WORDS.offerResend(2), 'latest'])
    expect([...deliveries(box.mailboxes)]).toMatchObject(['a', 'b'].map((id) => [id, { unconfirmed: true }]))
    expect([box.outbox.resend(ME), box.outbox.resend(ME)]).toEqual([true, false])
    await pass(MINUTE)
    expect(box.shown.slice(3)).toEqual(['one\n\n———\n\ntwo', 'b.txt'])
    expect(box.outbox.status(ME).unconfirmed).toBe(0)
  })

  it('the offer is repeated only if it was blocked itself, and a resend begins at the blocked bubble', async () => {
    const box = await openOutbox({ bubbleChars: 250 })
    box.respond = () => ([2, 4].includes(box.tries.length) ? BLOCKED : undefined)
    box.post(paragraphs(3).join('\n\n'))
    await pass(10 * MINUTE)
    expect(box.tries.slice(3).map(({ text }) => text)).toEqual([WORDS.offerResend(1)])
    box.post('later')
    await box.write()
    box.outbox.resend(ME)
    await pass(MINUTE)
    expect(box.shown.slice(2)).toEqual(['later', WORDS.offerResend(1), ...paragraphs(3).slice(1)])
  })
})

describe('an upload', () => {
  it('is tried for nine minutes in all, through a restart, while texts and other files go', async () => {
    const box = await openOutbox()
    const { upload } = box
    let attempts = 0
    box.upload = (file) => (file.name === 'a.txt' ? (attempts++, Promise.reject(failure('network'))) : upload(file))
    box.post('files', { message: 'm', files: [box.snapshot('a.txt'), box.snapshot('b.txt')] })
    await pass(4 * MINUTE)
    await box.restart()
    box.post('later')
    await pass(4 * MINUTE)
    expect(box.shown).toEqual(['files', 'b.txt', 'later'])
    await pass(2 * MINUTE)
    expect(attempts).toBe(15)
    expect(deliveries(box.mailboxes).get('m')).toMatchObject({ missingFiles: ['a.txt'], waiting: false })
    expect(box.log.warn.mock.calls[0][1].reason).toContain('-5104001')
  })

  it('waits out an outage of any length', async () => {
    const box = await openOutbox()
    const { upload } = box
    Object.assign(box, { isOffline: true, upload: () => Promise.reject(failure('network')) })
    box.post('', { files: [box.snapshot('a.txt')] })
    await pass(HOUR)
    Object.assign(box, { isOffline: false, upload }).outbox.wake()
    await settle()
    expect(box.shown).toEqual(['a.txt'])
  })
})

it('retries a send at once when the network returns', async () => {
  const box = await openOutbox()
  box.respond = () => UNKNOWN
  box.post('report')
  await pass(65_000)
  box.respond = () => undefined
  box.outbox.wake()
  await settle()
  expect(box.shown).toEqual(['report'])
})

it('is held by no ration, refusal or pace from a clock that was a year ahead', async () => {
  const box = await openOutbox()
  const now = Date.now()
  vi.setSystemTime(now + 365 * DAY)
  for (let i = 0; i < 6; i++) box.post('news', { kind: 'notification' })
  await pass(2000)
  box.respond = () => REFUSED
  box.post('report')
  await settle()
  box.respond = () => undefined
  vi.setSystemTime(now + MINUTE)
  await box.restart()
  box.post('more news', { kind: 'notification' })
  await pass(2000)
  expect(box.shown.slice(1)).toEqual(['report\n\n———\n\nmore news'])
})

it('lets no login hold up another', async () => {
  const box = await openOutbox({ bubbleChars: 250 })
  box.bots = { slow: 'bot 2', guest: 'bot 3' }
  for (const [from, bot] of Object.entries(box.bots)) box.hear({ from, bot })
  box.respond = ({ to }, signal) => (to === 'slow' ? aborted(signal).then(() => UNKNOWN) : undefined)
  for (const to of ['slow', 'guest', ME]) box.post(paragraphs(2).join('\n\n'), { to })
  await pass(MINUTE)
  const times = (user: string) => box.tries.filter(({ to }) => to === user).map(({ at }) => at)
  expect(['slow', 'guest', ME].map(times)).toEqual([[0], [0, 1500], [0, 1500]])
  expect(vi.getTimerCount()).toBe(0)
})

it('journals the session of a bubble, and shares none between sessions', async () => {
  const box = await openOutbox()
  for (const session of ['a', 'a', 'b', undefined]) box.post('text', { session })
  await pass(MINUTE)
  const bubbles = journalLines(box.folder).filter(({ type }) => type === 'bubble')
  expect(bubbles.map(({ session, parts }) => `${session} ${parts.length}`)).toEqual(['a 2', 'b 1', 'undefined 1'])
})

it('has the same state live, after a replay, and after a restore at any entry', async () => {
  const box = await openOutbox({ bubbleChars: 250, sendBudget: 6 })
  let files = 0
  const steps = [
    () => box.hear(),
    () => box.post(paragraphs(3).join('\n\n')),
    () => box.post(paragraphs(9).join('\n\n'), { files: [box.snapshot(`${files++}.txt`)] }),
    () => setTimeout(box.passing('prompt', 'may I?'), 1000),
    () => box.passing('progress', 'working'),
    () => box.outbox.status('nobody'),
    ...(['setAside', 'release', 'resend'] as const).map((verb) => () => box.outbox[verb](ME)),
    ...[undefined, undefined, BLOCKED, REFUSED, INVALID, UNKNOWN].map((result) => () => (box.respond = () => result)),
  ]
  for (const step of await fc.sample(fc.constantFrom(...steps), { seed: 1, numRuns: 200 })) {
    step()
    await pass(2000)
  }
  await box.close()
  const replayed = journalLines(box.folder).reduce((before: Mailboxes, entry) => {
    const mailboxes = new Mailboxes()
    mailboxes.restore(structuredClone(before.save()))
    mailboxes.apply(entry, '2026-03-10')
    return mailboxes
  }, new Mailboxes())
  expect(replayed.save()).toEqual(box.mailboxes.save())
})
