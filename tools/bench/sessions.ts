// How long it takes to find a conversation among many.
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Rig } from '../../test/support/rig.ts'
import { sessionCopier } from '../../test/support/stored-sessions.ts'
import { boot, medianOfFive, ours, PAUSE_MS, timeAnswer } from './bridges.ts'
import { time } from './inside.ts'
import { ms, type Row } from './rows.ts'

const COUNT = 1000
const A_SECOND_MS = 1000
const QUESTION = '整理季度报表'
/** What the scripted model calls every session. */
const TITLE = 'A scripted title'
/** Every list of conversations has a first item. */
const LIST = '1. '

async function timeCommand(rig: Rig, command: string, awaited: string) {
  await sleep(PAUSE_MS)
  return timeAnswer(rig, [command], awaited)
}

/** Leaves `COUNT` closed desktop sessions, each on a topic of its own, and DSH stopped. */
async function fillSessions(rig: Rig) {
  await boot(rig)
  const id = await rig.dsh.gui.createSession()
  await rig.dsh.gui.prompt(id, QUESTION)
  await rig.until(async () => (await rig.dsh.gui.history(id)).some(({ type }) => type === 'turn/end'))
  await rig.stop()
  const copy = sessionCopier(rig.home, id)
  for (let n = 1; n < COUNT; n++) copy(`session-${n}`, (log) => log.replaceAll(TITLE, `${QUESTION} no${n}`))
  rmSync(join(rig.dataDir, 'session-index.json'), { force: true })
}

export async function sessions(): Promise<Row[]> {
  const rig = await ours()
  await fillSessions(rig)
  await boot(rig)
  // On a slow machine this outlasts the command's deadline, and the user is told to ask again.
  const isListed = async () => (await rig.ask('/sessions')).includes(LIST)
  const firstEver = await time(() => rig.until(isListed, { timeoutMs: 300_000 }))
  // Lets that send finish, or the next start would repeat it and hold the timed answer back.
  await sleep(PAUSE_MS)
  await rig.stop()
  await boot(rig)
  const afterRestart = await timeAnswer(rig, ['/sessions'], LIST)
  const later = await medianOfFive(() => timeCommand(rig, '/sessions', LIST))
  const search = await medianOfFive(() => timeCommand(rig, '/sessions 报表 no777', 'no777'))
  return [
    ms('With 1,000 conversations: `/sessions`', later, A_SECOND_MS),
    ms('… the first one after a restart', afterRestart, A_SECOND_MS),
    ms('… the first one ever, which reads every log', firstEver),
    ms('… `/sessions WORDS`', search, A_SECOND_MS),
  ]
}
