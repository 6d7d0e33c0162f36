// What a seed stands for: the messages, the moment of each kill, and the server's mood in between.
import { hash } from 'node:crypto'
import { afterState, atEvent, beforeState, type Wire } from '../../test/support/tripwire.ts'
import type { Switches } from '../../test/support/wechat/index.ts'

export type Kind = 'text' | 'shell' | 'long' | 'file-in' | 'file-out' | 'model-error'

export interface Task {
  /** Names it in the message, the answer, a notice and the side effect. */
  tag: string
  /** The WeChat id of its text. The two numbers below are free for a command and an attachment ahead of it. */
  id: bigint
  kind: Kind
  /** A command that the user sends just before it. */
  command?: string
}

export const MISHAPS = [
  'poll-dropped',
  'poll-500',
  'send-500',
  'send-refused',
  'download-dropped',
  'upload-500',
] as const

/** One DSH process, from its boot to its end. */
export interface Life {
  /** The index of the task at which it ends. */
  target: number
  /** How many tasks the user has sent by then, and how many of these before the boot. */
  sent: number
  sentBeforeBoot: number
  wire: Wire
  switches: Partial<Switches>
  mishap?: (typeof MISHAPS)[number]
  /** The configuration is edited this long after the boot. */
  reloadAfterMs?: number
}

export const hasEffect = ({ kind }: Task) => kind === 'shell' || kind === 'file-out'

const KINDS: Kind[] = ['text', 'text', 'shell', 'shell', 'shell', 'shell', 'long', 'file-in', 'file-out']
const FIRST_ID = 7_400_000_000_000_000_000n
/** A fresh conversation now and then keeps the model's requests, and so the run, short. */
const TASKS_PER_CONVERSATION = 25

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

function planTask(index: number, { share, pick }: Dice): Task {
  const chatter = share() < 0.1 ? pick(['/status', '/next', '/queue']) : undefined
  return {
    tag: `task${String(index).padStart(5, '0')}`,
    id: FIRST_ID + BigInt(index * 3),
    kind: share() < 0.03 ? 'model-error' : pick(KINDS),
    command: index % TASKS_PER_CONVERSATION === TASKS_PER_CONVERSATION - 1 ? '/new' : chatter,
  }
}

function planWire(task: Task, { share, below, pick }: Dice): Wire {
  const after = `^write .*"id":"${task.id}","state":"delivered"`
  const way = share()
  if (way < 0.3) return { after, at: '', delayMs: 1 + below(80) }
  const moments = hasEffect(task) && share() < 0.4 ? TOOL_MOMENTS : TURN_MOMENTS
  const wire = way < 0.45 ? { at: pick(INTAKE_MOMENTS) } : { after, at: pick(moments), flush: share() < 0.5 }
  return { ...wire, tear: wire.at.startsWith('^write ') && share() < 0.4 ? share() : undefined }
}

/** Beside the kills, one life in ten ends by SIGTERM and one in ten has its configuration edited. */
export function planRun(seed: string, messages: number, kills: number) {
  const die = dice(seed)
  const { share, below, pick } = die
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
        mishap: share() < 0.25 ? pick(MISHAPS) : undefined,
        reloadAfterMs: share() < 0.1 ? below(200) : undefined,
      }
    })
  return { tasks, lives }
}
