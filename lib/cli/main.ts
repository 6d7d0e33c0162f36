import { existsSync } from 'node:fs'
import { parseArgs } from 'node:util'
import manifest from '../../package.json' with { type: 'json' }
import { DEFAULT_BASE_URL } from '../protocol/origins.ts'
import { typedId } from '../report/trace.ts'
import { faultOf } from '../store/errors.ts'
import { doctor } from './doctor.ts'
import { login } from './login.ts'
import { logs } from './logs.ts'
import { recent, status, trace } from './messages.ts'
import { folder, harmless, print, UsageError, words, type ExitCode } from './terminal.ts'

const OPTIONS = {
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
  json: { type: 'boolean' },
  follow: { type: 'boolean', short: 'f' },
  id: { type: 'string' },
  search: { type: 'string' },
  from: { type: 'string' },
  guest: { type: 'string' },
  'base-url': { type: 'string' },
} as const

type Values = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>['values']

interface Command {
  options: (keyof Values)[]
  takesId?: true
  needsFolder?: true
  run(values: Values, id: string): Promise<ExitCode>
}

const COMMANDS = new Map<string, Command>([
  [
    'login',
    {
      options: ['base-url', 'guest'],
      run: (values) => login(values['base-url']?.normalize('NFKC').trim() ?? DEFAULT_BASE_URL, values.guest),
    },
  ],
  ['status', { options: ['json'], needsFolder: true, run: ({ json = false }) => status(json) }],
  [
    'trace',
    {
      options: ['json', 'search', 'from'],
      takesId: true,
      needsFolder: true,
      run: ({ json = false, search, from }, id) =>
        id && search === undefined && from === undefined
          ? trace(id, json)
          : recent(json, `${search ?? ''} ${id}`.trim(), from),
    },
  ],
  [
    'logs',
    {
      options: ['json', 'follow', 'id'],
      needsFolder: true,
      run: ({ id = '', follow = false, json = false }) => logs(typedId(id), follow, json),
    },
  ],
  ['doctor', { options: ['json'], run: ({ json = false }) => doctor(json) }],
])

async function main(): Promise<ExitCode> {
  const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true })
  const [typed = 'help', ...rest] = positionals
  const name = typed.normalize('NFKC').trim().toLowerCase()
  if (values.version ?? values.help ?? name === 'help') {
    print(values.version ? manifest.version : words.usage)
    return 0
  }
  const command = COMMANDS.get(name)
  if (!command) throw new UsageError(words.unknownCommand(typed))
  const id = (command.takesId && rest.shift()) ?? ''
  const strays = Object.keys(values).filter((option) => !command.options.includes(option as keyof Values))
  const [stray] = [...strays.map((option) => `--${option}`), ...rest]
  if (stray !== undefined) throw new UsageError(words.unexpected(stray, name))
  if (command.needsFolder && !existsSync(folder)) throw new Error(words.noFolder(folder))
  return command.run(values, typedId(id))
}

// The reader of a pipe has gone, as `head` does.
process.stdout.on('error', () => process.exit())

process.exitCode = await main().catch((error: unknown) => {
  const { code, message } = faultOf(error)
  const isMisuse = error instanceof UsageError || code.startsWith('ERR_PARSE_ARGS')
  console.error(harmless(isMisuse ? `${message}\n\n${words.usage}` : message))
  return isMisuse ? 2 : 1
})
