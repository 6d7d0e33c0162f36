import { once } from 'node:events'
import { isAbsolute, join } from 'node:path'
import pTimeout from 'p-timeout'
import * as v from 'valibot'
import type { Caller, Tool } from '../dsh/tools.ts'
import type { Fate } from '../outbox/outbox.ts'
import { tailLog } from '../store/log.ts'
import { lines } from '../text/format.ts'
import type { Chat } from './chat.ts'
import { packParcel } from '../replies/answers.ts'
import { statusText } from '../commands/status.ts'

/** How long a tool waits for a send before it reports the send as still waiting. */
const SEND_WAIT_MS = 20_000
const MOST_HELD = 500
const LOG_LINES = 60

/** What the tools, and the panel, can do to the bridge as a whole. */
export interface BridgeControl {
  readonly folder: string
  /** The running bridge's parts. */
  readonly chat: Chat | undefined
  readonly phase: 'starting' | 'running' | 'stopped' | 'disabled' | 'locked' | 'failed'
  /** Why it does not run, in the configured language. */
  readonly problem: string | undefined
  /** None of these rejects: `phase` and `problem` tell what came of it. */
  start(): Promise<void>
  stop(): Promise<void>
  restart(): Promise<void>
}

const FATES: Record<Fate, string> = {
  sent: 'sent',
  unconfirmed: 'handed to WeChat, which gave no receipt, so it may not show on the phone',
  failed: 'not sent: WeChat refused it, and the owner is being told',
  waiting: 'not sent yet: it is in the outbox and goes out in its turn',
  rationed: 'held: the limit of 6 notifications an hour and 50 a day is reached. It is kept and sent later',
  budget: 'held: WeChat allows only so many sends after each message from the owner. It goes out when they write',
  refused: 'held: WeChat refuses sends, as it does 24 hours after the owner last wrote. It goes out when they write',
  'not-written': 'held: the owner has not written to this bot yet. It goes out when they do',
  'logged-out': 'held: the WeChat login has ended. It goes out after the owner scans again',
  network: 'held: WeChat cannot be reached. It is kept and tried again',
  disk: 'held in memory only: the disk cannot be written',
}

const NotifySchema = v.object({
  message: v.pipe(v.string(), v.trim(), v.nonEmpty()),
  files: v.nullish(v.array(v.string()), []),
})
const ACTIONS = ['status', 'logs', 'start', 'stop', 'restart'] as const

/** What a turn from WeChat last asked of a running bridge. */
const deferred = new WeakMap<Chat, 'stop' | 'restart'>()

export function ownerTools(control: BridgeControl): Tool[] {
  return [
    {
      name: 'wechat_notify',
      description:
        "Send a message to the owner's WeChat now, for example when a long task ends while they are away. Not for your answer to a WeChat message, which is sent by itself. At most 6 an hour and 50 a day; the rest are held and sent later. The result says whether it was sent.",
      parameters: {
        type: 'object',
        properties: {
          message: { type: 'string', description: 'Short, for a phone.' },
          files: {
            type: 'array',
            items: { type: 'string' },
            description: 'Files inside deliverables/ in the working directory.',
          },
        },
        required: ['message'],
      },
      run: (args, caller) => notify(control, args, caller),
    },
    {
      name: 'wechat_bridge',
      description:
        'Inspect or control the bridge between WeChat and this computer. Once it is stopped, it cannot be started from WeChat.',
      parameters: { type: 'object', properties: { action: { type: 'string', enum: ACTIONS } }, required: ['action'] },
      run: (args, caller) => operate(control, args, caller),
    },
  ]
}

async function notify(control: BridgeControl, args: unknown, caller: Caller): Promise<string> {
  const parsed = v.safeParse(NotifySchema, args)
  if (!parsed.success) {
    throw new Error('Not sent: `message` must be text that is not empty, and `files` a list of paths.')
  }
  const { chat } = control
  const owner = chat?.access.owner
  if (!chat) throw new Error(`Not sent. ${describePhase(control)}`)
  if (!owner) throw new Error('Not sent: nobody is logged in to WeChat, or no owner is set.')
  const { config, journal, outbox } = chat
  if (outbox.status(owner).held >= MOST_HELD) {
    throw new Error(`Not sent: ${MOST_HELD} messages are already waiting for the owner.`)
  }

  const named = parsed.output.files.map((path) =>
    isAbsolute(path) || /^(\.[\\/])?deliverables[\\/]/.test(path) ? path : join('deliverables', path),
  )
  const { text, files, skipped } = await packParcel(chat.answers, parsed.output.message, named, {
    to: owner,
    cwd: caller.cwd ?? config.cwd,
    since: Date.now() - 60_000,
  })
  const items = outbox.post({ to: owner, kind: 'notification', text, files })
  await journal.trySync()
  const settled = outbox.until(() => items.every((item) => outbox.fateOf(item) !== 'waiting'), SEND_WAIT_MS)
  // A stopped turn that sat out a slow upload would be taken for one that hangs.
  await pTimeout(settled, { milliseconds: Infinity, signal: caller.signal })
  return lines(
    ...items.map((item) => `${item.file?.name ?? 'The message'}: ${FATES[outbox.fateOf(item)]}.`),
    ...skipped,
  )
}

async function operate(control: BridgeControl, args: unknown, { session }: Caller): Promise<string> {
  const parsed = v.safeParse(v.object({ action: v.picklist(ACTIONS) }), args)
  if (!parsed.success) throw new Error(`\`action\` must be one of: ${ACTIONS.join(', ')}.`)
  const { action } = parsed.output
  const { chat } = control
  if (action === 'logs') return (await tailLog(control.folder, LOG_LINES)).join('\n') || 'The log is empty.'
  if (action === 'status') {
    const owner = chat?.access.owner
    return lines(
      describePhase(control),
      chat && (owner ? await statusText(chat, owner) : 'Nobody is logged in, or no owner is set.'),
    )
  }
  const speaker = session && chat?.host.speakerIn(session)
  if (chat && speaker && (action !== 'start' || deferred.has(chat))) {
    // An agent may well spell a restart as a stop and a start.
    const planned = action === 'start' ? 'restart' : action
    if (!deferred.has(chat)) void actAfterAnswer(control, chat, speaker)
    deferred.set(chat, planned)
    return `The bridge will ${planned} once your answer to this message has been sent.`
  }
  await control[action]()
  return describePhase(control)
}

/** The caller's own answer has yet to pass through the bridge. */
async function actAfterAnswer(control: BridgeControl, chat: Chat, sender: string): Promise<void> {
  await answerSent(chat, sender)
  const action = deferred.get(chat)
  if (action && control.chat === chat) await control[action]()
}

async function answerSent({ outbox, queue }: Chat, sender: string): Promise<void> {
  const work = queue.running(sender)
  if (work) await once(work.signal, 'abort')
  const isAsFarAsItGets = (): boolean => {
    const { held, obstacle } = outbox.status(sender)
    return held === 0 || (obstacle !== undefined && obstacle !== 'network')
  }
  await outbox.until(isAsFarAsItGets, SEND_WAIT_MS)
}

function describePhase({ phase, problem }: BridgeControl): string {
  return lines(`The WeChat bridge is ${phase === 'failed' || phase === 'locked' ? 'not running' : phase}.`, problem)
}
