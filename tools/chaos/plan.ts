// What a seed stands for: the messages, the moment of each kill, and what else goes wrong in between.
import { hash } from 'node:crypto'
import { afterState, atEvent, beforeState, type Wire } from '../../test/support/tripwire.ts'
import type { Switches } from '../../test/support/wechat/index.ts'
import { HOUR_MS } from '../../test/support/wechat/switches.ts'
import { DECISIONS, type Kind, PEOPLE, type Task, taskAt } from './tasks.ts'

export const MISHAPS = [
  'poll-dropped',
  'poll-500',
  'send-500',
  'send-refused',
  'download-dropped',
  'upload-500',
] as const
export const DAMAGES = ['deleted', 'torn', 'garbled'] as const

/** One DSH process, from its boot to its end. */
export interface Life {
  /** The index of the task at which it ends. */
  target: number
  /** How many tasks may have been sent by then, and how many of these before the boot. */
  sent: number
  sentBeforeBoot: number
  wire: Wire
  switches: Partial<Switches>
  /** The index of the one person whose bot the switches are for, if they are not for all. */
  switchesFor?: number
  mishap?: (typeof MISHAPS)[number]
  /** The configuration is edited this long after the boot. */
  reloadAfterMs?: number
  /** The process is suspended this long after the boot, and finds the clocks ahead by `forMs` when it wakes. */
  sleep?: { afterMs: number; forMs: number }
  /** From this moment on, the bridge finds its files busy for a while. */
  busy?: { at: string; forMs: number }
  /** What has become of the checkpoint before the boot. */
  checkpoint?: (typeof DAMAGES)[number]
  /** The index of the person who scans a new code: the owner before the boot, a guest after it. */
  newLogin?: number
  /** Someone types at the desktop, in a session that no phone follows. */
  desktopTurn?: boolean
}

export interface Plan {
  tasks: Task[]
  lives: Life[]
}

const ANYONES: Kind[] = ['text', 'text', 'long', 'file-in', 'file-out', 'model-error', 'question', 'stop', 'steer']
const OWNERS: Kind[] = [...ANYONES, ...Array<Kind>(5).fill('shell'), 'approval', 'approval', 'approval', 'job', 'job']
const GUESTS: Kind[] = [...ANYONES, 'text', 'shell']
/** A fresh conversation now and then keeps the model's requests, and so the run, short. */
const TASKS_PER_CONVERSATION = 15

/** Longer than every timeout but that of a whole turn, and longer than work may wait to run unasked. */
const SLEEPS_MS = [HOUR_MS / 4, HOUR_MS / 4, 3 * HOUR_MS]

const TURN_MOMENTS = [
  ...['delivered', 'running', 'replied'].flatMap((state) => [beforeState(state), afterState(state)]),
  ...['turn/start', 'user/message', 'assistant/chunk', 'turn/end'].map((e) => atEvent(e)),
  ...['bubble', 'sent'].flatMap((type) => [`^write .*"type":"${type}"`, `^written .*"type":"${type}"`]),
  '^response completions',
  '^request sendmessage',
  '^response sendmessage',
  '^response (upload|sendmessage)',
]
const TOOL_MOMENTS = [atEvent('tool/call'), atEvent('tool/result'), atEvent('step/start', '"step":2')]
const INTAKE_MOMENTS = [
  beforeState('received'),
  beforeState('received'),
  afterState('received'),
  '^(response download|written .*"state":"queued")',
]
const around = (pattern: string) => [`^write .*${pattern}`, `^written .*${pattern}`]
const PROMPT_MOMENTS = [...TOOL_MOMENTS, ...around('"event":"shown"'), ...around('"kind":"control"')]
/** The moments that only some kinds of task have. */
const OWN_MOMENTS: Partial<Record<Kind, string[]>> = {
  shell: TOOL_MOMENTS,
  'file-out': TOOL_MOMENTS,
  approval: PROMPT_MOMENTS,
  question: PROMPT_MOMENTS,
  'model-error': [...around('"state":"failed"'), ...around('"text":"/retry')],
  stop: [...around('"state":"stopped"'), atEvent('turn/end')],
  steer: [...around('"kind":"steer"'), ...around('"joins"'), atEvent('user/message', 'note\\d')],
  job: [
    atEvent('tool/result'),
    ...around('"type":"background"'),
    ...around('"kind":"turn"'),
    atEvent('user/message', 'tool-jobs'),
    atEvent('assistant/chunk', 'job\\d+ part'),
  ],
}

/** Behaviours of the server that a client can survive. */
const MOODS: Partial<Switches>[] = [
  {},
  { latencyMs: 20 },
  ...(['same', 'new', 'none'] as const).map((repeat) => ({ repeat })),
  { quotaPer: 'token', tokenRequired: true },
  { refusedIdStaysRefused: true, secondPoller: 'forbid' },
  { keyForm: 'raw', reference: 'param', uploadAddress: 'param' },
  { reference: 'url', uploadAddress: 'url' },
  { longPollMs: 200 },
  ...(['id-and-ret', 'empty-object', 'ret-only', 'empty-body', 'drop'] as const).map((sendAnswer) => ({ sendAnswer })),
  { stall: { sendmessage: 'headers' } },
  { stall: { download: 'body', upload: 'headers' } },
  { stall: { getconfig: 'headers', sendtyping: 'body', notifystop: 'headers' } },
  { loggedOut: true },
  { windowMs: 1500, ticketLifeMs: 0 },
  { burstPenalty: true },
  { maxChars: 1200 },
  { uploadRefused: true },
]

function dice(seed: string) {
  let throws = 0
  const share = () => hash('sha256', `${seed} ${throws++}`, 'buffer').readUInt32BE() / 2 ** 32
  const below = (limit: number) => Math.floor(share() * limit)
  return { share, below, pick: <T>(choices: readonly T[]) => choices[below(choices.length)]! }
}

type Dice = ReturnType<typeof dice>

function planTask(index: number, { share, below, pick }: Dice): Task {
  const person = share() < 0.6 ? 0 : 1 + below(PEOPLE.length - 1)
  const chatter = share() < 0.1 ? pick(['/status', '/next', '/queue']) : undefined
  return taskAt(index, pick(person === 0 ? OWNERS : GUESTS), {
    person,
    command: below(TASKS_PER_CONVERSATION) === 0 ? '/new' : chatter,
    decision: pick(DECISIONS),
    retries: share() < 0.6,
    jobMs: below(500),
  })
}

const whenDelivered = ({ id }: Task) => `^write .*"id":"${id}","state":"delivered"`

function planWire(task: Task, { share, below, pick }: Dice): Wire {
  const after = whenDelivered(task)
  const way = share()
  if (way < 0.25) return { after, at: '', delayMs: 1 + below(150) }
  const moments = (share() < 0.6 && OWN_MOMENTS[task.kind]) || TURN_MOMENTS
  const wire = way < 0.37 ? { at: pick(INTAKE_MOMENTS) } : { after, at: pick(moments), flush: share() < 0.5 }
  return { ...wire, tear: wire.at.startsWith('^write ') && share() < 0.4 ? share() : undefined }
}

/** Beside the kills, one life in ten ends by SIGTERM. */
export function planRun(seed: string, messages: number, kills: number): Plan {
  const die = dice(seed)
  const { share, below, pick } = die
  const sometimes = <T>(chance: number, value: T) => (share() < chance ? value : undefined)
  const tasks = Array.from({ length: messages }, (_, index) => planTask(index, die))
  const ends = Array.from({ length: kills + Math.floor(kills / 10) }, (_, index) => ({
    target: below(messages),
    isKill: index < kills,
  }))
  let sent = 0
  const lives = ends
    .sort((a, b) => a.target - b.target)
    .map(({ target, isKill }): Life => {
      const before = sent
      const wire = planWire(tasks[target]!, die)
      sent = Math.min(messages, Math.max(sent + 1, target + 2 + below(3)))
      return {
        target,
        sent,
        sentBeforeBoot: before + below(sent - before + 1),
        wire: isKill ? wire : { ...wire, tear: undefined, signal: 'SIGTERM' },
        switches: pick(MOODS),
        switchesFor: sometimes(0.25, below(PEOPLE.length)),
        mishap: sometimes(0.25, pick(MISHAPS)),
        reloadAfterMs: sometimes(0.1, below(200)),
        sleep: sometimes(0.15, { afterMs: below(600), forMs: pick(SLEEPS_MS) }),
        busy: sometimes(0.2, { at: pick(['', ...INTAKE_MOMENTS, ...TURN_MOMENTS]), forMs: 20 + below(400) }),
        checkpoint: sometimes(0.2, pick(DAMAGES)),
        newLogin: sometimes(0.15, below(PEOPLE.length)),
        desktopTurn: sometimes(0.15, true),
      }
    })
  return { tasks, lives }
}
