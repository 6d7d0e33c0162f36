import { expect, it } from 'vitest'
import { journalLines, MINUTE, pass, settle } from '../support/in-process.ts'
import { aborted, failure, ME, openOutbox } from './harness.ts'

function ask(box, signal = new AbortController().signal) {
  const document = { name: '命令', text: 'rm -r 旧稿' }
  return box.outbox.postPassing({ to: ME, kind: 'prompt', text: 'may I?', document }, signal)
}

it('sends a prompt and its document ahead of answers and uploads, and confirms it after both', async () => {
  const box = await openOutbox()
  const { upload } = box
  box.upload = (file, _to, signal) =>
    file.name === 'video.mp4' ? aborted(signal) : new Promise((done) => setTimeout(done, 5000, upload(file)))
  box.post('', { files: [box.snapshot('video.mp4')] })
  await settle()
  box.post('answer')
  const item = ask(box)
  const start = Date.now()
  const wokenAt = box.outbox.until(() => item.confirmedAt !== undefined).then(() => Date.now())
  await pass(4000)
  expect([box.outbox.fateOf(item), item.confirmedAt]).toEqual(['waiting', undefined])
  await pass(MINUTE)
  expect(box.shown).toEqual(['may I?', '命令.txt', 'answer'])
  expect(box.tries[1].item.content).toBe('\uFEFFrm -r 旧稿')
  expect([item.confirmedAt, await wokenAt]).toEqual([start + 5000, start + 5000])
})

it.each([0, 1])('does not confirm a prompt whose bubble %i got no message id', async (index) => {
  const box = await openOutbox()
  box.respond = () => (box.tries.length === index + 1 ? { outcome: 'unconfirmed' } : undefined)
  const item = ask(box)
  await pass(MINUTE)
  expect([box.outbox.fateOf(item), item.confirmedAt]).toEqual(['unconfirmed', undefined])
  expect(box.outbox.resend(ME)).toBe(false)
})

it.each([
  ['hangs', (_file, _to, signal) => aborted(signal)],
  ['keeps failing', () => Promise.reject(failure('network'))],
])('fails a prompt whose upload %s, after a minute', async (_, upload) => {
  const box = Object.assign(await openOutbox(), { upload })
  const item = ask(box)
  box.post('answer')
  await pass(MINUTE + 5000)
  expect([box.outbox.fateOf(item), item.confirmedAt]).toEqual(['failed', undefined])
  expect(box.shown).toEqual(['may I?', 'answer'])
})

it('withdraws a prompt by an entry, when it ends and at the next start', async () => {
  const box = await openOutbox({ silent: true })
  const [first, second] = [new AbortController(), new AbortController()]
  const items = [ask(box, first.signal), ask(box, second.signal)]
  first.abort()
  expect(box.outbox.fateOf(items[0])).toBe('failed')
  await box.restart()
  second.abort()
  await box.write()
  const withdrawn = journalLines(box.folder).filter(({ type }) => type === 'withdraw')
  expect(withdrawn.map((entry) => entry.items)).toEqual(items.map(({ key }) => [{ key }]))
  expect(box.tries).toEqual([])
})
