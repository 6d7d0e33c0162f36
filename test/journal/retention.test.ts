import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, vi } from 'vitest'
import { removeExpired } from '../../lib/journal/retention.ts'
import { diskFull, fakeClock, fileHandle, journalFiles, pass, tempFolder } from '../support/in-process.ts'
import { asText, life, openJournal } from './open-journal.ts'

/** Today is 10 March, so with 5 days' retention the files of 5 March and later are young. */
async function journalOf(linesByDay: Record<number, object[]>) {
  fakeClock()
  const folder = tempFolder()
  // The bridge ran lately, so today's date is believed.
  writeFileSync(join(folder, 'wechat-queue-2026-03-05.log'), '')
  let n = 1
  for (const [day, lines] of Object.entries(linesByDay)) {
    writeFileSync(join(folder, `queue-2026-03-0${day}.jsonl`), asText(lines, n))
    n += lines.length
  }
  const days = () => journalFiles(folder).map((name) => Number(name.slice(14, 16)))
  return { folder, days, ...(await openJournal(folder)) }
}

it('removes journal and log files past their age, and nothing else', async () => {
  const { folder, journal } = await journalOf({ 3: life('a'), 4: life('b'), 5: life('c') })
  const others = ['queue-2026-03-01 - Copy.jsonl', 'wechat-queue-2026-03-04.log', 'wechat-queue-2026-03-05.log']
  for (const name of others) writeFileSync(join(folder, name), '')
  expect(await removeExpired(journal, 5)).toBe(2)
  expect(readdirSync(folder).sort()).toEqual([others[0], 'queue-2026-03-05.jsonl', others[2]])
})

it.each([
  ['an unfinished message', life('b', 'received', 'queued')],
  ['an unsent answer', life('b', 'received', 'replied')],
  ['an answer that was set aside', [...life('b', 'received', 'replied'), { type: 'set-aside', to: 'me' }]],
])('stops at the first file that holds %s', async (_, lines) => {
  const { journal, days } = await journalOf({ 1: life('a'), 2: lines, 3: life('c'), 9: life('d') })
  await removeExpired(journal, 5)
  expect(days()).toEqual([2, 3, 9])
})

it('keeps the newest file however old it is, so that the numbers run on', async () => {
  const { journal, days } = await journalOf({ 1: life('a'), 2: life('b') })
  await removeExpired(journal, 5)
  expect(days()).toEqual([2])
})

it('ignores the lines of a message whose beginning has expired, but still sends its answer', async () => {
  const { folder, journal, days } = await journalOf({
    1: life('a', 'received', 'queued'),
    2: life('a', 'delivered', 'replied'),
  })
  await removeExpired(journal, 5)
  const again = await openJournal(folder)
  expect([days(), again.journal.gaps, again.ledger.open.size]).toEqual([[2], [], 0])
  expect([...again.mailboxes.of('me').items.keys()]).toEqual(['key-a'])
})

it('keeps the file that began a message until its end is on disk', async () => {
  const { journal, days } = await journalOf({ 1: life('a', 'received', 'queued') })
  const broken = vi.spyOn(fileHandle, 'appendFile').mockRejectedValue(diskFull())
  journal.append({ id: 'a', state: 'stopped', reason: 'user' })
  const removed = removeExpired(journal, 5)
  await pass(3000)
  expect(days()).toEqual([1, 10])
  broken.mockRestore()
  await pass(1000)
  expect([await removed, days()]).toEqual([1, [10]])
})
