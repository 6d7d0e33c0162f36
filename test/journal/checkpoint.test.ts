import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, it, vi } from 'vitest'
import { replayJournal } from '../../lib/journal/reader.ts'
import { removeExpired } from '../../lib/journal/retention.ts'
import { emptyState } from '../../lib/report/state.ts'
import { DAY, diskFull, fakeClock, fileHandle, journalFiles, pass, tempFolder } from '../support/in-process.ts'
import { asText, life, openState } from './open-journal.ts'

const checkpoints = (folder: string) => readdirSync(folder).filter((name) => name.startsWith('checkpoint'))
const savedOf = (state: object) => Object.values(state).map((projection) => projection.save())
const edit = (path: string, change: (text: string) => string) =>
  writeFileSync(path, change(readFileSync(path, 'latin1')), 'latin1')

/** The folder as `kill -9` would leave it now. */
function copyOf(folder: string, withCheckpoint = true) {
  const copy = tempFolder()
  cpSync(folder, copy, { recursive: true })
  if (!withCheckpoint) for (const name of checkpoints(copy)) rmSync(join(copy, name))
  return copy
}

/** With the known ids' table as text, which is quicker to compare. */
async function read(folder: string) {
  const state = emptyState()
  const { knownIds, ...others } = state
  const { gaps } = await replayJournal(folder, state)
  return { gaps, saved: savedOf(others), ids: knownIds.save().table.toString('base64') }
}

const expectFullReplay = async (folder: string) =>
  expect(await read(folder)).toStrictEqual(await read(copyOf(folder, false)))

async function threeDays() {
  fakeClock()
  const folder = tempFolder()
  const paths = ['07', '08', '09'].map((day) => join(folder, `queue-2026-03-${day}.jsonl`))
  paths.forEach((path, index) => writeFileSync(path, asText(life(`m${index}`), index * 6 + 1)))
  await (await openState(folder)).journal.close()
  return { folder, paths }
}

const failed = (id: string) => [
  ...life(id, 'received', 'running'),
  { id, state: 'failed', stage: 'turn', error: { code: 'QUOTA', message: '' }, target: { session: 'session' } },
]
const ownTurn = (id: string) => [
  { id, state: 'received', from: 'me', kind: 'turn', origin: 'job', text: '' },
  ...life(id, 'queued'),
]
const LIVES = [life, life, failed, ownTurn]
const OTHER_ENTRIES = [
  { type: 'downtime', ms: 60_000 },
  { type: 'background', from: 'me', session: 'session', work: [{ kind: 'job', id: 'job', label: 'make' }] },
  { type: 'background', from: 'me', session: 'session', work: [] },
  { type: 'prompt', to: 'me', kind: 'approval', event: 'shown', lapsesInMs: 1000 },
  { type: 'prompt', to: 'me', kind: 'approval', event: 'lapsed' },
]

it('a checkpoint and the tail give what a full replay gives, through any stops, crashes and damage', async () => {
  fakeClock()
  for (const call of ['sync', 'datasync']) vi.spyOn(fileHandle, call).mockResolvedValue(undefined)
  const step = fc.oneof(
    { weight: 5, arbitrary: fc.record({ advance: fc.nat(3), by: fc.integer({ min: 1, max: 6 }) }) },
    { weight: 2, arbitrary: fc.record({ entry: fc.constantFrom(...OTHER_ENTRIES) }) },
    { weight: 3, arbitrary: fc.constantFrom('stop', 'stop', 'kill', 'midnight') },
    fc.record({ append: fc.constantFrom('null\n', '{"v":1,"n":', 'junk\n', '\n', asText([{}], 900).trim()) }),
    fc.record({ overwrite: fc.nat() }),
  )
  let fromCheckpoint = 0
  const property = fc.property(fc.array(step, { minLength: 14, maxLength: 24 }), async (steps: any[]) => {
    let folder = tempFolder()
    let open = await openState(folder)
    let count = 0
    const lives: object[][] = [[], [], [], []]
    for (const step of [...steps, 'kill']) {
      if (step === 'midnight') vi.setSystemTime(Date.now() + DAY)
      else if (step.entry) await open.write([step.entry])
      else if (step.by) {
        if (lives[step.advance].length === 0) lives[step.advance] = LIVES[step.advance](`m${count++}`)
        // After damage the ledger may refuse a line.
        await open.write(lives[step.advance].splice(0, step.by)).catch(() => open.journal.synced())
      } else {
        if (step === 'kill') folder = copyOf(folder)
        await open.journal.close()
        const paths = journalFiles(folder).map((name) => join(folder, name))
        if (step.append && paths.length) edit(paths.at(-1)!, (text) => text + step.append)
        if (step.overwrite && paths.length) {
          const at = (text: string) => step.overwrite % text.length
          edit(paths[step.overwrite % paths.length], (text) => `${text.slice(0, at(text))}"${text.slice(at(text) + 1)}`)
        }
        await expectFullReplay(folder)
        const full = await openState(copyOf(folder, false))
        open = await openState(folder)
        expect(open.journal.gaps).toEqual(full.journal.gaps)
        if (open.replayed < full.replayed) fromCheckpoint++
        await full.journal.close()
      }
    }
    await open.journal.close()
  })
  await fc.assert(property, { seed: 11, numRuns: 25, endOnFailure: true })
  expect(fromCheckpoint).toBeGreaterThan(40)
})

describe('a checkpoint', () => {
  it.each<[string, (paths: string[], checkpoint: string) => void]>([
    ['is missing', (_, checkpoint) => rmSync(checkpoint)],
    ['is empty', (_, checkpoint) => writeFileSync(checkpoint, '')],
    ['is damaged', (_, checkpoint) => edit(checkpoint, (text) => text.replace('m1', 'm7'))],
    ['covers an old file that was edited', ([path]) => edit(path, (text) => text.replaceAll('m0', 'm9'))],
    ['covers an old file that has grown', ([path]) => edit(path, (text) => `${text}null\n`)],
    [
      'covers a newest file that was edited and has grown',
      (paths) => edit(paths[2], (text) => text.replaceAll('m2', 'm9') + asText([{}], 19)),
    ],
    ['is ahead of the newest file', (paths) => edit(paths[2], (text) => text.slice(0, -20))],
    ...[0, 1, 2].map((index): any => [`covers the removed file ${index}`, (paths) => rmSync(paths[index])]),
  ])('that %s is ignored and rebuilt', async (_, change) => {
    const { folder, paths } = await threeDays()
    change(paths, join(folder, 'checkpoint'))
    await expectFullReplay(folder)
    const first = await openState(folder)
    await first.journal.close()
    expect(first.replayed).toBeGreaterThanOrEqual(12)
    expect((await openState(folder)).replayed).toBe(0)
  })

  it('of another build is ignored', async () => {
    const { folder } = await threeDays()
    vi.resetModules()
    const { replayJournal: replayInOtherBuild } = await import('../../lib/journal/reader.ts')
    const state = emptyState()
    const applied = vi.spyOn(state.knownIds, 'apply')
    await replayInOtherBuild(folder, state)
    expect(applied).toHaveBeenCalledTimes(18)
  })

  it('is written while the bridge runs, also after it was deleted, and leaves no timer', async () => {
    const { folder } = await threeDays()
    const { write } = await openState(folder)
    rmSync(join(folder, 'checkpoint'))
    await write(Array.from({ length: 200 }, (_, index) => life(`n${index}`)).flat())
    await pass(1000)
    await write(life('last'))
    expect(vi.getTimerCount()).toBe(0)
    expect((await openState(copyOf(folder))).replayed).toBe(6)
  })

  it('holds nothing that is not durable', async () => {
    const { folder } = await threeDays()
    const { journal } = await openState(folder)
    const broken = vi.spyOn(fileHandle, 'appendFile').mockRejectedValue(diskFull())
    journal.append(life('unwritten')[0] as any)
    await journal.close()
    broken.mockRestore()
    expect((await openState(folder)).state.knownIds.hasId('unwritten')).toBe(false)
  })

  it('outlasts retention, and loses the gaps of the files that went', async () => {
    const { folder, paths } = await threeDays()
    edit(paths[0], (text) => text.replace('"n":2', '"n":'))
    const { journal } = await openState(folder)
    expect([journal.gaps, await removeExpired(journal, 2)]).toEqual([[2], 1])
    const next = await openState(copyOf(folder))
    expect([next.replayed, next.journal.gaps]).toEqual([0, []])
  })
})

it('known ids that have left memory stay known, whatever becomes of their files', async () => {
  const folder = tempFolder()
  const ids = Array.from({ length: 9000 }, (_, index) => `id${index}`)
  const lines = ids.flatMap((id) => [
    { ...life(id)[0], fingerprint: `print-${id}` },
    { id, state: 'replied' },
  ])
  writeFileSync(join(folder, 'queue-2026-03-09.jsonl'), asText(lines))
  const expectKnown = ({ state: { knownIds } }) => {
    const known = (id: string) => [knownIds.hasId(id), knownIds.hasId(id, 'me'), knownIds.hasFingerprint(`print-${id}`)]
    expect(ids.filter((id) => known(id).includes(false))).toEqual([])
    expect(ids.filter((id) => knownIds.hasId(`${id}x`) || knownIds.hasId(id, 'other'))).toEqual([])
  }
  const first = await openState(folder)
  const [, part] = checkpoints(folder).sort()
  for (const name of checkpoints(folder)) rmSync(join(folder, name))
  expectKnown(first)
  await first.journal.close()

  const second = await openState(folder)
  expectKnown(second)
  await second.journal.close()

  edit(join(folder, part), (text) => '\0'.repeat(text.length))
  const third = await openState(folder)
  expectKnown(third)
  expect([second.replayed, third.replayed, existsSync(join(folder, part))]).toEqual([0, lines.length, false])
})
