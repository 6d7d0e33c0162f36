// `npm run bench [-- name…]`: prints the table of docs/performance.md, and fails if a target is missed.
import { cpus } from 'node:os'
import { closeAll } from './bridges.ts'
import { inside } from './inside.ts'
import { files, idle } from './memory.ts'
import { modelInput } from './model-input.ts'
import { roundTrip } from './round-trip.ts'
import { panel } from './panel.ts'
import { busyPeople, idleLogins } from './people.ts'
import { markdown, type Row } from './rows.ts'
import { sessions } from './sessions.ts'
import { backlog, burst, commands, turnCommands } from './speed.ts'
import { answerBlock, replayBlock, start } from './start.ts'
import { unload } from './unload.ts'

const GROUPS: Record<string, () => Promise<Row[]>> = {
  roundTrip,
  burst,
  commands,
  turnCommands,
  sessions,
  modelInput,
  backlog,
  files,
  start30k: () => start(30_000),
  start300k: () => start(300_000),
  panel30k: () => panel(30_000),
  panel300k: () => panel(300_000),
  replayBlock,
  answerBlock,
  inside,
  unload,
  idle,
  busyPeople,
  idleLogins,
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS)
const unknown = names.find((name) => !(name in GROUPS))
if (unknown) {
  console.error(`There is no group "${unknown}". The groups are: ${Object.keys(GROUPS).join(', ')}.`)
  process.exit(2)
}

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, ${process.platform}\n`)
console.log('| Measure | Result | Baseline | Target |\n| --- | --- | --- | --- |')
for (const name of names) {
  const rows = await GROUPS[name]!().finally(closeAll)
  for (const row of rows) console.log(markdown(row))
  if (rows.some(({ isMet }) => isMet === false)) process.exitCode = 1
}
