// `npm run chaos`: kills the real DSH again and again while messages flow, and counts what went wrong.
import { randomBytes } from 'node:crypto'
import { parseArgs } from 'node:util'
import { planRun } from './plan.ts'
import { DISPUTED, runChaos } from './run.ts'
import { SABOTAGES } from './sabotage.ts'

/** Independent DSH homes that share the work, so that one boots while the other waits. */
const HOMES = 2
const MOST_EXAMPLES = 5

const USAGE = `Usage: npm run chaos -- [options]

  --seed <text>      repeats the messages, kill points and server faults of an earlier run
  --messages <n>     tasks for the agent (1000)
  --kills <n>        kill -9s (200)
  --sabotage <name>  breaks a copy of the plugin, so that the run must fail: ${Object.keys(SABOTAGES).join(', ')}
  --disputed <name>  a server behaviour that no client survives: ${Object.keys(DISPUTED).join(', ')}
  --keep             leaves the DSH homes on disk, with their journals and logs

The exit code is 1 if any fault was counted, and 2 for a wrong option.`

function count(option: string, value: string) {
  if (!/^[1-9]\d{0,4}$/.test(value)) throw new Error(`--${option} takes a number from 1 to 99999, not "${value}"`)
  return Number(value)
}

function choice<Choices extends object>(option: string, value: string | undefined, choices: Choices) {
  if (value !== undefined && !Object.hasOwn(choices, value)) throw new Error(`There is no --${option} "${value}"`)
  return value as keyof Choices | undefined
}

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        seed: { type: 'string', default: randomBytes(4).toString('hex') },
        messages: { type: 'string', default: '1000' },
        kills: { type: 'string', default: '200' },
        sabotage: { type: 'string' },
        disputed: { type: 'string' },
        keep: { type: 'boolean' },
        help: { type: 'boolean' },
      },
    })
    return {
      ...values,
      messages: count('messages', values.messages),
      kills: count('kills', values.kills),
      sabotage: choice('sabotage', values.sabotage, SABOTAGES),
      disputed: choice('disputed', values.disputed, DISPUTED),
    }
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`)
    process.exit(2)
  }
}

const { help, keep, ...options } = readOptions()
if (help) {
  console.log(USAGE)
  process.exit()
}

const flags = Object.entries(options).flatMap(([name, value]) => (value ? `--${name} ${value}` : []))
console.log(`npm run chaos -- ${flags.join(' ')}`)

const perHome = (total: number) => Math.ceil(total / HOMES)
const startedAt = performance.now()
const runs = await Promise.all(
  Array.from({ length: HOMES }, (_, home) =>
    runChaos(planRun(`${options.seed}/${home}`, perHome(options.messages), perHome(options.kills)), {
      ...options,
      keep,
      onLife: () => process.stderr.write('.'),
    }),
  ),
)

const row = (name: string, value: number, note = '') => console.log(`${String(value).padStart(7)}  ${name}${note}`)
const byName = <T>(entries: [string, T][]) => Map.groupBy(entries, ([name]) => name)

console.log(`\n\nIn ${Math.round((performance.now() - startedAt) / 1000)} s:`)
for (const [name, entries] of byName(runs.flatMap(({ figures }) => Object.entries(figures)))) {
  const total = entries.reduce((sum, [, value]) => sum + value, 0)
  row(name, total)
}
console.log('\nFaults:')
for (const [name, entries] of byName(runs.flatMap(({ faults }) => Object.entries(faults)))) {
  const cases = entries.flatMap(([, found], home) => found.map((which) => `${which} in home ${home}`))
  row(name, cases.length, cases.length > 0 ? `: ${cases.slice(0, MOST_EXAMPLES).join(', ')}` : '')
  if (cases.length > 0) process.exitCode = 1
}
if (keep) runs.forEach(({ home }, index) => console.log(`Home ${index}: ${home}`))
