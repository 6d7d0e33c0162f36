import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isAbout } from '../../lib/report/log.ts'
import { findTrace, type Trace } from '../../lib/report/trace.ts'
import { scratch } from '../support/e2e.ts'

const FILE = 'queue-2027-01-01.jsonl'

/** A journal whose lines are a second apart. */
function journalOf(...lines: object[]) {
  const folder = scratch()
  const entries = lines.map((line, n) => ({ v: 1, n: n + 1, at: new Date(n * 1000).toISOString(), ...line }))
  writeFileSync(join(folder, FILE), entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''))
  return folder
}

const received = (id: string, text = '') => ({ id, state: 'received', from: 'me', kind: 'text', text, raw: {} })
const attempt = (clientId: string, end: number, outcome?: string) => {
  const parts = [
    { key: 'other', end: 5, message: '99' },
    { key: 'text', end, message: '11' },
  ]
  return [
    { type: 'bubble', clientId, parts, text: 'other and ours' },
    ...(outcome ? [{ type: 'sent', clientId, parts, outcome }] : []),
  ]
}
const replied = {
  id: '11',
  state: 'replied',
  out: [
    { key: 'text', message: '11', text: 'one two three' },
    { key: 'file', message: '11', file: { name: 'a.pdf' } },
  ],
}
const fates = async (folder: string, id: string) =>
  ((await findTrace(folder, id)) as Trace).bubbles.map(({ text, fate }) => `${text}: ${fate}`)

test("every try of a bubble shows with its own message's words, and then what is still to go", async () => {
  const tries = [...attempt('a', 8, 'halved'), ...attempt('b', 4, 'accepted'), ...attempt('c', 8, 'unconfirmed')]
  const failedUpload = { type: 'upload-failed', key: 'file', message: '11', code: 'network' }
  expect(await fates(journalOf(received('11'), replied, ...tries, failedUpload), '11')).toEqual([
    'one two: halved',
    'one: accepted',
    'two: unconfirmed',
    'a.pdf: upload-failed',
    'three: waiting',
  ])
})

test('what waits behind a bubble of unknown outcome is listed too', async () => {
  const folder = journalOf(received('11'), replied, ...attempt('a', 4))
  expect(await fates(folder, '11')).toEqual(['one: sending', 'two three: waiting', 'a.pdf: waiting'])
})

test('what was set aside shows as that, and an acknowledgement is not taken for the answer', async () => {
  const acknowledged = { type: 'post', out: [{ key: 'ack', kind: 'progress', message: '11', text: 'queued' }] }
  const stopped = { type: 'set-aside', items: [{ key: 'text', message: '11' }] }
  const folder = journalOf(received('11'), acknowledged, replied, ...attempt('a', 4, 'accepted'), stopped)
  expect(await fates(folder, '11')).toEqual(['one: accepted', 'two three: set-aside', 'a.pdf: waiting'])
  expect(await findTrace(folder, '11')).toMatchObject({ answer: 'one two three' })
})

test('a merged message has its own times and the answer of the turn that it shared', async () => {
  const folder = journalOf(
    received('11'),
    received('22', 'caption'),
    { id: '22', state: 'queued' },
    { id: '22', state: 'delivered', attempt: 1, with: '11' },
    replied,
    { id: '22', state: 'replied' },
  )
  expect(await findTrace(folder, '2')).toMatchObject({
    mergedWith: '11',
    answer: 'one two three',
    steps: [{ ms: 1000 }, { ms: 1000 }, { ms: 2000 }, { state: 'replied', ms: undefined }],
  })
})

test('a whole id wins over the longer ones that end in it, and a text that ends in it counts for nothing', async () => {
  const folder = journalOf(received('11'), received('211'), received('5', 'page 11'))
  expect(await findTrace(folder, '11')).toMatchObject({ id: '11' })
  expect(await findTrace(folder, '1')).toEqual(['11', '211'])
})

test('an id is found where it lies across two reads of the file', async () => {
  const id = '7545112966748700675'
  const offsetAfter = (text: string) =>
    readFileSync(join(journalOf(received('1', text), received(id)), FILE), 'utf8').indexOf(id)
  const padding = 'x'.repeat(2 ** 20 - 5 - offsetAfter(''))
  expect(await findTrace(journalOf(received('1', padding), received(id)), id)).toMatchObject({ id })
})

test('a log line is about the ids in its id field, and no other number', () => {
  const line = '2027-01-01 12:00:00.123 INFO  send accepted id=711,822 clientId=x:933'
  expect(['11', '822', '123', '933', '71'].filter((ending) => isAbout(line, ending))).toEqual(['11', '822'])
})
