import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { eraseFromJournal, sendersIn } from '../../lib/journal/erase.ts'
import { remove, tempDir } from '../support/home.ts'
import { asText, life, openState } from './open-journal.ts'

const DAYS = ['queue-2026-03-09.jsonl', 'queue-2026-03-10.jsonl']
const ANN = new Set(['ann'])

/** A message of Ann's, whose text is longer than the blocks that a file is read in. */
const anns = (...args: Parameters<typeof life>) =>
  life(...args).map((line) =>
    JSON.parse(
      JSON.stringify(line)
        .replaceAll('"me"', '"ann"')
        .replace(/你好|好的/, 'secret 密'.repeat(40_000)),
    ),
  )

function folderWith(...days: string[]) {
  const folder = tempDir()
  onTestFinished(() => remove(folder))
  days.forEach((text, index) => writeFileSync(join(folder, DAYS[index]), text))
  const holding = (text: string) =>
    readdirSync(folder).filter((name) => readFileSync(join(folder, name)).includes(text))
  return { folder, holding, read: () => days.map((_, index) => readFileSync(join(folder, DAYS[index]), 'utf8')) }
}

function twoDays() {
  const first = [...life('1'), ...anns('2', 'received', 'received')]
  const extras = { files: [{ kind: 'file', name: 'secret.txt', path: '/project/attachments/secret.txt' }] }
  const both = ['ann', 'me'].map((to) => ({ key: to, to, kind: 'answer', text: to === 'ann' ? 'secret' : 'notice' }))
  const second = [
    { id: '2', state: 'queued', extras },
    ...anns('2', 'delivered', 'replied'),
    { type: 'post', out: both },
    ...life('3', 'received', 'queued'),
  ]
  return folderWith(asText(first), asText(second, first.length + 1))
}

it('leaves no text and no gap, keeps the ids known, and changes nothing of anyone else’s', async () => {
  const { folder, holding, read } = twoDays()
  await (await openState(folder)).journal.close()
  expect(holding('secret')).toEqual(['checkpoint', ...DAYS])
  const removed: string[] = []
  await eraseFromJournal(folder, ANN, async (paths) => void removed.push(...paths))

  expect([holding('secret'), holding('"ann"'), removed]).toEqual([[], [], ['/project/attachments/secret.txt']])
  expect(read()[0].startsWith(asText(life('1')))).toBe(true)
  expect([...(await sendersIn(folder))]).toEqual(['me'])
  for (const isFromCheckpoint of [false, true]) {
    const { journal, state, replayed } = await openState(folder)
    expect([journal.gaps, replayed === 0, [...state.ledger.open.keys()]]).toEqual([[], isFromCheckpoint, ['3']])
    expect([state.knownIds.hasId('2', 'ann', 'bot'), state.knownIds.hasId('2', 'ann', 'other')]).toEqual([true, false])
    expect(state.mailboxes.all().map(({ to, items }) => [to, [...items.keys()]])).toEqual([['me', ['me']]])
    await journal.close()
  }
})

it('finishes what a crash between two files has left', async () => {
  const whole = twoDays()
  const [untouched] = whole.read()
  await eraseFromJournal(whole.folder, ANN, async () => {})
  const halfway = folderWith(untouched, whole.read()[1])
  await eraseFromJournal(halfway.folder, ANN, async () => {})
  expect(halfway.read()).toEqual(whole.read())
})

it('erases their damaged and torn lines too, which still count as such', async () => {
  const lines = asText([...life('1', 'received', 'received'), ...anns('2', 'received', 'received'), ...life('3')])
  const torn = asText(anns('4', 'received', 'received'), 9).slice(0, 200)
  const { folder, holding } = folderWith(lines.replace('"from":"ann"', '"from"?"ann"') + torn)
  await eraseFromJournal(folder, ANN, async () => {})
  const { journal } = await openState(folder)
  expect([holding('secret'), journal.gaps, journal.tornBytes > 0]).toEqual([[], [2], true])
})

it.each(['replaced-queue-2026-03-09.jsonl', 'restoring-2026-03-09.jsonl'])('reaches the copy %s', async (name) => {
  const { folder, holding, read } = twoDays()
  writeFileSync(join(folder, name), read()[0])
  await eraseFromJournal(folder, ANN, async () => {})
  expect([holding('secret'), holding('你好')]).toEqual([[], expect.arrayContaining([name])])
})
