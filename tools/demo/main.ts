// `npm start`: the packed plugin in the pinned DSH, with the terminal as the phone.
import { mkdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { buildTemplate, remove } from '../../test/support/home.ts'
import { ROOT } from '../../test/support/host.ts'
import { type Rig, startRig } from '../../test/support/rig.ts'
import { runLive } from './live.ts'
import { openScreen, type Screen } from './screen.ts'
import { script, SUGGESTIONS } from './script.ts'

const USAGE = `Usage: npm start [-- options]

Runs the plugin in a real DSH, with this terminal as the phone. Type lines or pipe them in.
The model is scripted unless DEEPSEEK_API_KEY is set.

  --live              use the real WeChat and the real model instead: scan a code, then write from your phone
  --base-url <url>    with --live, a server that stands in for WeChat
  --language <zh|en>  what the bridge itself speaks (default: the system's language)
  --dir <folder>      where the demo keeps its DSH home and workspace (default: .demo)`

/** A piped line follows the one before it when that has been answered, or has run for this long. */
const TYPING_MS = 1500
/** The bubbles of one answer follow each other much faster than this. */
const QUIET_MS = 700
const UNFINISHED = ['received', 'queued', 'delivered', 'running']

function readOptions() {
  const chinese = Intl.DateTimeFormat().resolvedOptions().locale.startsWith('zh')
  const { values } = parseArgs({
    options: {
      language: { type: 'string', default: chinese ? 'zh' : 'en' },
      dir: { type: 'string', default: join(ROOT, '.demo') },
      live: { type: 'boolean' },
      'base-url': { type: 'string' },
      help: { type: 'boolean' },
    },
  })
  if (!['zh', 'en'].includes(values.language)) throw new Error(`--language is zh or en, not "${values.language}"`)
  if (values['base-url'] !== undefined && !values.live) throw new Error('--base-url needs --live')
  return values
}

async function boot(dir: string, language: string) {
  // The fake WeChat forgets everything at exit, so the DSH home starts afresh too. The workspace is kept.
  const disposable = join(dir, 'last-run')
  const cwd = join(dir, 'workspace')
  remove(disposable)
  mkdirSync(cwd, { recursive: true })
  const { home } = await buildTemplate(disposable)
  const { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL, DEEPSEEK_SEARCH_BASE_URL } = process.env
  const realModel = { env: { DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL, DEEPSEEK_SEARCH_BASE_URL }, online: true }
  const rig = await startRig({ home, config: { cwd, language }, ...(DEEPSEEK_API_KEY && realModel) })
  script(rig.model)
  return rig
}

function greeting(rig: Rig) {
  const scripted = !process.env.DEEPSEEK_API_KEY
  const tries = { ...(scripted && SUGGESTIONS), '/help': "the bridge's commands" }
  const table = (rows: object) => Object.entries(rows).map(([name, text]) => `  ${name.padEnd(10)} ${text}`)
  const model = scripted ? 'scripted; set DEEPSEEK_API_KEY for the real one' : 'DeepSeek, with your DEEPSEEK_API_KEY'
  return [
    ...table({ DSH: rig.dsh.url, Model: model, Workspace: rig.workspace, Journal: rig.dataDir }),
    '\nThis terminal is the phone; Ctrl+D leaves. Try:',
    ...table(tries),
    '',
  ].join('\n')
}

/** Sends each line. Piped lines are paced as a person would, and the last is waited for. */
async function converse(rig: Rig, screen: Screen) {
  const wait = (check: () => unknown) => rig.until(check, { timeoutMs: Infinity })
  const finished = (id: string) => !UNFINISHED.includes(rig.states(id).at(-1) ?? 'received')
  const quietSince = (time: number) => Date.now() - Math.max(time, rig.phone.bubbles.at(-1)?.at ?? 0) > QUIET_MS
  const running = () => rig.journal().some(({ id, state }) => state === 'running' && !finished(id))
  const isSending = () => rig.journal().findLast(({ type }) => type === 'bubble' || type === 'sent')?.type === 'bubble'
  const sent: string[] = []

  for await (const line of screen.lines) {
    rig.assertHealthy()
    screen.sent(line)
    if (!line.trim()) continue
    const [shown, sentAt] = [rig.phone.bubbles.length, Date.now()]
    const id = rig.phone.say(line)
    sent.push(id)
    if (screen.typed) continue
    const answered = () => finished(id) && (rig.phone.bubbles.length > shown || quietSince(sentAt))
    await wait(() => answered() || (running() && Date.now() - sentAt > TYPING_MS))
  }
  if (screen.typed) return
  await wait(() => sent.every(finished))
  const finishedAt = Date.now()
  await wait(() => quietSince(finishedAt) && !isSending())
}

async function main() {
  const options = readOptions()
  if (options.help) return console.log(USAGE)

  console.log('Building the plugin and starting DSH…\n')
  const { language, 'base-url': baseUrl } = options
  const dir = resolve(options.dir)
  if (options.live) return runLive({ dir, language, baseUrl })
  const rig = await boot(dir, language)
  const screen = openScreen()
  try {
    rig.phone.onBubble(screen.bubble)
    screen.note(greeting(rig))
    await converse(rig, screen)
  } finally {
    screen.close()
    await rig.close()
  }
  if (screen.typed) console.log()
}

await main().catch((error) => {
  console.error(error.message)
  if (error.code?.startsWith('ERR_PARSE_ARGS')) console.error(`\n${USAGE}`)
  process.exitCode = 1
})
