import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { Mailboxes } from '../../lib/outbox/mailboxes.ts'
import { removeStraySnapshots } from '../../lib/outbox/snapshots.ts'
import { replayJournal } from '../../lib/journal/reader.ts'
import { MINUTE, pass, settle } from '../support/in-process.ts'
import { aborted, failure, ME, openOutbox, REFUSED, UNKNOWN, WORDS } from './harness.ts'

it('sends a file after its text, and then removes the snapshot', async () => {
  const box = await openOutbox()
  const file = box.snapshot('a.txt')
  box.post('here it is', { files: [file] })
  await pass(MINUTE)
  expect(box.tries).toMatchObject([{ text: 'here it is' }, { item: { content: 'content of a.txt' } }])
  expect(existsSync(file.path)).toBe(false)
})

it('holds up no text or reply for an upload, which a restart begins anew', async () => {
  const box = await openOutbox()
  const { upload } = box
  box.upload = (_file, _to, signal) => aborted(signal).then(() => signal.throwIfAborted())
  box.post('here it is', { files: [box.snapshot('a.txt')] })
  await pass(MINUTE)
  box.post('status', { kind: 'reply' })
  await pass(1500)
  box.post('next answer')
  await pass(1500)
  expect(box.shown).toEqual(['here it is', 'status', 'next answer'])
  box.upload = upload
  await box.restart()
  await pass(MINUTE)
  expect(box.shown.slice(3)).toEqual(['a.txt'])
})

it('names a file that cannot be uploaded, and sends the next', async () => {
  const box = await openOutbox()
  const { upload } = box
  box.upload = (file) => (file.name === 'a.txt' ? Promise.reject(failure('refused')) : upload(file))
  const [, first] = box.post('two files', { files: [box.snapshot('a.txt'), box.snapshot('b.txt')] })
  await pass(MINUTE)
  expect(box.shown).toEqual(['two files', WORDS.fileNotSent('a.txt', '/deliverables/a.txt'), 'b.txt'])
  expect(box.outbox.fateOf(first)).toBe('failed')
  await box.restart()
  expect(box.outbox.status(ME).missingFiles).toBe(1)
  box.upload = upload
  box.outbox.resend(ME)
  await pass(MINUTE)
  expect(box.shown.slice(3)).toEqual(['a.txt'])
  expect(readdirSync(join(box.folder, 'outbox'))).toEqual([])
})

it('resends a file as it was after an unknown outcome, and uploads it again after a refusal', async () => {
  const box = await openOutbox()
  let uploads = 0
  box.upload = async () => ({ name: `upload ${++uploads}` })
  box.respond = () => [UNKNOWN, REFUSED][box.tries.length - 1]
  box.post('', { files: [box.snapshot('a.txt')] })
  await pass(3 * MINUTE)
  expect(box.tries.map(({ item }) => item.name)).toEqual(['upload 1', 'upload 1', 'upload 2'])
})

it('gives up on a file that is refused twice as the first send after a message', async () => {
  const box = await openOutbox()
  box.respond = ({ item }) => item && REFUSED
  box.post('', { files: [box.snapshot('a.txt')] })
  await settle()
  await box.write()
  expect(box.shown).toEqual([WORDS.fileNotSent('a.txt', '/deliverables/a.txt')])
})

it('ends the upload of a file that is set aside, and keeps the file', async () => {
  const box = await openOutbox()
  const { upload } = box
  let wasEnded = false
  box.upload = (_file, _to, signal) => aborted(signal).then(() => ((wasEnded = true), signal.throwIfAborted()))
  box.post('here it is', { files: [box.snapshot('a.txt')] })
  await settle()
  box.outbox.setAside(ME)
  await pass(MINUTE)
  expect(wasEnded).toBe(true)
  box.upload = upload
  box.outbox.release(ME)
  await settle()
  expect(box.shown).toEqual(['here it is', 'a.txt'])
})

it.each(['/old/home/outbox/copy-a.txt', 'C:\\Users\\我\\outbox\\copy-a.txt'])(
  'keeps and finds a snapshot in a data folder that was moved from %s, and removes stray ones',
  async (path) => {
    const box = await openOutbox({ silent: true })
    box.snapshot('stray.txt')
    box.post('', { files: [{ ...box.snapshot('a.txt'), path }] })
    await settle()
    const mailboxes = new Mailboxes()
    await replayJournal(box.folder, [mailboxes])
    await removeStraySnapshots(box.folder, mailboxes)
    expect(readdirSync(join(box.folder, 'outbox'))).toEqual(['copy-a.txt'])
    await box.write()
    expect(box.tries).toMatchObject([{ item: { content: 'content of a.txt' } }])
  },
)
