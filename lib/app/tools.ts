import { once } from 'node:events'
import * as v from 'valibot'
import type { Caller, Tool } from '../dsh/tools.ts'
import type { TurnView } from '../replies/naming.ts'
import { tailLog } from '../store/log.ts'
import { lines } from '../text/format.ts'
import type { Bridge } from './bridge.ts'
import type { BridgeControl } from './control.ts'

const LOG_LINES = 60

const NotifySchema = v.object({
  message: v.pipe(v.string(), v.trim(), v.nonEmpty()),
  files: v.nullish(v.array(v.string()), []),
})
const ACTIONS = ['status', 'logs', 'start', 'stop', 'restart'] as const

/** What a turn from WeChat last asked of a running bridge. */
const deferred = new WeakMap<Bridge, 'stop' | 'restart'>()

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
  if (!control.bridge) throw new Error(`Not sent. ${describePhase(control)}`)
  return control.bridge.notifier.notify(parsed.output, { ...caller, cwd: caller.cwd ?? control.config.cwd })
}

async function operate(control: BridgeControl, args: unknown, { session }: Caller): Promise<string> {
  const parsed = v.safeParse(v.object({ action: v.picklist(ACTIONS) }), args)
  if (!parsed.success) throw new Error(`\`action\` must be one of: ${ACTIONS.join(', ')}.`)
  const { action } = parsed.output
  const { bridge } = control
  if (action === 'logs') return (await tailLog(control.folder, LOG_LINES)).join('\n') || 'The log is empty.'
  if (action === 'status') {
    const owner = bridge?.view.owner
    return lines(
      describePhase(control),
      bridge && (owner ? await bridge.statusOf(owner) : 'Nobody is logged in, or no owner is set.'),
    )
  }
  const turn = session ? bridge?.view.turnIn(session) : undefined
  if (bridge && turn && (action !== 'start' || deferred.has(bridge))) {
    // An agent may well spell a restart as a stop and a start.
    const planned = action === 'start' ? 'restart' : action
    if (!deferred.has(bridge)) void actAfterAnswer(control, bridge, turn)
    deferred.set(bridge, planned)
    return `The bridge will ${planned} once your answer to this message has been sent.`
  }
  await control[action]()
  return describePhase(control)
}

/** The caller's own answer has yet to pass through the bridge. */
async function actAfterAnswer(control: BridgeControl, bridge: Bridge, turn: TurnView): Promise<void> {
  await once(turn.signal, 'abort')
  await bridge.notifier.drained(turn.sender)
  const action = deferred.get(bridge)
  if (action && control.bridge === bridge) await control[action]()
}

function describePhase(control: BridgeControl): string {
  const { phase } = control
  return lines(
    `The WeChat bridge is ${phase === 'failed' || phase === 'locked' ? 'not running' : phase}.`,
    control.problemIn(),
  )
}
