// One chaos run on one DSH home: the lives of a plan, a last one that finishes the work, and the audit.
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createRig, type Rig } from '../../test/support/rig.ts'
import { startWired, TRIPWIRE } from '../../test/support/tripwire.ts'
import type { Switches } from '../../test/support/wechat/index.ts'
import { ENDS, factsIn, scriptedAgent } from './agent.ts'
import { audit, type Sleep } from './audit.ts'
import { attendDesktop, typeAtDesktop } from './desktop.ts'
import { allowSleep, damageCheckpoint, failOneCall, filesOf, setMood } from './mishaps.ts'
import type { Life, Plan } from './plan.ts'
import { sabotage, type Sabotage } from './sabotage.ts'
import { EFFECTS_FILE, GUEST_NAMES, label, PEOPLE } from './tasks.ts'
import { nothingDone, User } from './user.ts'

/** Behaviours that some reports ascribe to the server, and that no client can survive. */
export const DISPUTED = {
  'consume-on-delivery': { consumeOnDelivery: true },
  'no-dedupe': { dedupeClientIds: false },
} satisfies Record<string, Partial<Switches>>

export interface RunOptions {
  sabotage?: Sabotage
  disputed?: keyof typeof DISPUTED
  /** Leaves the home on disk, with what the phones show and the model was asked. */
  keep?: boolean
  onLife?: () => void
}

const QUIET_MS = 300
/** Only this much time without any progress counts as a jam. */
const JAM_MS = 40_000

/** Whether nothing can be finished as long as the server behaves like this. */
const blocksWork = ({ loggedOut, stall, burstPenalty, sendAnswer }: Partial<Switches>) =>
  loggedOut || stall?.download || stall?.sendmessage || burstPenalty || /drop|empty-body/.test(sendAnswer ?? '')

/** What the journal says of the work. It only tells the run when to go on. */
function progressOf(rig: Rig) {
  const journal = rig.journal()
  const states = new Map<string, string>(journal.flatMap(({ id, state }) => (state ? [[id, state]] : [])))
  const jobs = new Map(journal.flatMap(({ type, session, work }) => (type === 'background' ? [[session, work]] : [])))
  const ended = new Set([...states.keys()].filter((id) => ENDS.includes(states.get(id)!)))
  return { journal, states, ended, isFinished: ended.size === states.size && [...jobs.values()].flat().length === 0 }
}

/** Waits until DSH has ended or, with the journal at rest, `isDone` says so. Gives false after a jam. */
async function rest(rig: Rig, isDone: () => unknown) {
  const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0
  for (let size = -1, since = 0, looks = 1; rig.dsh.alive; await sleep(20)) {
    const now = filesOf(rig, /^queue-.*\.jsonl$/).reduce((sum, path) => sum + sizeOf(path), 0)
    const quietMs = performance.now() - since
    if (now !== size) [size, since, looks] = [now, performance.now(), 1]
    else if (quietMs > JAM_MS) return false
    else if (quietMs > QUIET_MS * looks) {
      if (isDone()) break
      looks++
    }
  }
  return true
}

export async function runChaos({ tasks, lives }: Plan, options: RunOptions = {}) {
  const config = { language: 'en', sendIntervalMs: 0 }
  const rig = await createRig({ boot: false, plugins: [TRIPWIRE], config, guests: GUEST_NAMES })
  const { model, wechat } = rig
  const phones = PEOPLE.map((id) => wechat.phoneOf(id))
  const deeds = nothingDone()
  const users = phones.map((phone) => new User(phone, tasks, deeds))
  const effectsPath = join(rig.workspace, EFFECTS_FILE)
  const agent = scriptedAgent(tasks, {
    effectsPath,
    process: () => rig.processes.length,
    ...factsIn(() => rig.journal()),
    onWorking: (task) => users[task.person]!.onWorking(task),
    noticed: (task) => users[task.person]!.noticed(task),
  })
  const events = {
    kills: 0,
    'of these, with the bridge at rest': 0,
    SIGTERMs: 0,
    reloads: 0,
    'spells of busy files': 0,
    'checkpoints damaged': 0,
    'new logins': 0,
    'turns typed at the desktop': 0,
    'cards answered at the desktop': 0,
  }
  const crashes: string[] = []
  const jams: string[] = []
  const sleeps: Sleep[] = []
  const suspend = allowSleep(rig)
  let sent = 0
  const scanners = new Set<number>()
  let nudgedAt = ''

  const disputed = options.disputed && DISPUTED[options.disputed]
  const ids = () => users.flatMap((user) => user.ids)
  const sendNext = () => users[tasks[sent]!.person]!.send(tasks[sent++]!)
  /** A poll that is held open or comes back empty shows that the server has nothing more to hand out. */
  const isPolling = (person: string, index: number) => {
    const authorization = `Bearer ${wechat.accountOf(person).token}`
    const poll = wechat.requestsTo('getupdates').findLast(({ headers }) => headers.authorization === authorization)
    const isEmpty = (poll?.reply?.json as { msgs?: object[] } | undefined)?.msgs?.length === 0
    return poll && (!poll.reply || (isEmpty && poll.at > users[index]!.wroteAt))
  }
  const isIdle = () => PEOPLE.every(isPolling) && progressOf(rig).isFinished
  const attend = () => attendDesktop(rig.dsh, tasks, deeds, () => events['cards answered at the desktop']++)
  /** Changes whenever the work gets on, and not through a /next that finds nothing. */
  const headway = () => [rig.processes.length, model.requests.length, ...users.map((user) => user.marksShown)].join()

  /** People who have heard nothing ask for what is held back. Gives whether that is worth a try. */
  function nudge() {
    if (nudgedAt === headway()) return false
    nudgedAt = headway()
    for (const user of users) user.say('/next')
    return true
  }

  /** What is left with a bot that has ended is lost at WeChat, so the scan waits until nothing is. */
  async function scanAgain(person: number) {
    if (!scanners.has(person)) return
    const { states } = progressOf(rig)
    if (!users[person]!.ids.every((id) => states.has(id))) return
    scanners.delete(person)
    events['new logins']++
    if (person > 0) return void (await rig.logInGuest(GUEST_NAMES[person - 1]!))
    const { botId, token } = wechat.rebind(PEOPLE[0])
    rig.env.DSH_WECHAT_QUEUE_TOKEN = `${botId}:${token}`
  }

  async function fallAsleep({ afterMs, forMs }: NonNullable<Life['sleep']>) {
    await sleep(afterMs)
    await suspend(forMs, () => sleeps.push({ forMs, sent: [...deeds.sent], asked: agent.seen.asked.length }))
  }

  async function live(life: Life, index: number) {
    const { target, wire, switches, mishap, reloadAfterMs } = life
    setMood(rig, life, disputed)
    if (life.checkpoint && damageCheckpoint(rig, life.checkpoint, target)) events['checkpoints damaged']++
    if (life.newLogin !== undefined) scanners.add(life.newLogin)
    await scanAgain(0)
    const calls = wechat.requests.length
    const callOff = mishap && failOneCall(rig, mishap)
    while (sent < life.sentBeforeBoot) sendNext()
    // With its task behind it already, the wire is live from the start: that is a crash during recovery.
    const isPast = agent.seen.asked.includes(tasks[target]!.tag)
    rig.env.BUSY_FILES = life.busy && JSON.stringify(life.busy)
    await startWired(rig, isPast && wire.after ? { ...wire, after: '^write ' } : wire)
    if (rig.dsh.alive) attend()
    for (const guest of [1, 2]) await scanAgain(guest)
    const asleep = life.sleep && fallAsleep(life.sleep)
    if (life.desktopTurn && rig.dsh.alive) void typeAtDesktop(rig.dsh, rig.workspace, label('desk', index))
    for (; sent < life.sent; await sleep(5)) sendNext()
    await asleep
    if (reloadAfterMs !== undefined && (await sleep(reloadAfterMs, rig.dsh.alive))) {
      await rig.configure({ busyNoticeMs: 100_000 + ++events.reloads })
    }
    // The wire is out of reach once all is done, or while the server lets nothing be done.
    const isBlocked = blocksWork(switches)
    const hasPolled = () => wechat.requests.slice(calls).some(({ endpoint }) => endpoint === 'getupdates')
    const isDone = () => {
      if (!hasPolled() || isBlocked) return hasPolled()
      const isOver = isIdle()
      return isOver && !users.some((user) => user.hasUnsent) ? true : !nudge() && isOver
    }
    if (!(await rest(rig, isDone))) jams.push(`life ${index}`)
    if (rig.dsh.alive && !wire.signal) events['of these, with the bridge at rest']++
    await (wire.signal ? rig.stop() : rig.kill())
    events[wire.signal ? 'SIGTERMs' : 'kills']++
    if (rig.dsh.output.includes('a file was busy')) events['spells of busy files']++
    if (rig.dsh.exit !== (wire.signal ? 0 : 'SIGKILL')) crashes.push(`${rig.dsh.exit}: ${rig.dsh.output}`)
    callOff?.()
    options.onLife?.()
  }

  /** Runs on until nothing runs or waits, and asking for what is held back brings nothing. */
  async function drain() {
    setMood(rig, { switches: {} }, disputed)
    while (sent < tasks.length) sendNext()
    rig.env.BUSY_FILES = undefined
    await rig.start()
    attend()
    const isDone = () => {
      const before = ids().length
      if (!isIdle() || nudge()) return void nudge()
      // After a nudge, the last thing on each phone is the reply that nothing is held.
      if (!phones.every(({ texts }) => texts.at(-1)?.includes('No replies are waiting'))) {
        for (const user of users) user.say('/next')
      } else for (const user of users) user.goOn()
      return ids().length === before
    }
    if (!(await rest(rig, isDone))) jams.push('the last life')
    if (!rig.dsh.alive) crashes.push(`${rig.dsh.exit}: ${rig.dsh.output}`)
  }

  function keepEvidence() {
    const lines = [
      ...phones.flatMap(({ bubbles }, person) =>
        bubbles.map(({ at, text, name }) => [at, `phone ${person}`, text ?? name] as const),
      ),
      ...model.requests.map(({ startedAt, step, prompt }) => [startedAt, `model step ${step}`, prompt] as const),
    ].sort(([a], [b]) => a - b)
    const text = lines.map(([at, who, what]) => `${new Date(at).toISOString()} ${who} ${JSON.stringify(what)}\n`)
    writeFileSync(join(rig.home, 'transcript.txt'), text.join(''))
  }

  try {
    if (options.sabotage) sabotage(rig.home, options.sabotage)
    model.on(/./, agent.reply)
    for (const [index, life] of lives.entries()) await live(life, index)
    await drain()
    if (model.errors.length > 0) throw model.errors[0]
    events['turns typed at the desktop'] = model.prompts.filter((prompt) => prompt.startsWith('desk')).length
    const effects = existsSync(effectsPath) ? readFileSync(effectsPath, 'utf8').trim().split(/\r?\n/) : []
    const refusedUploads = wechat
      .requestsTo('getuploadurl')
      .flatMap(({ body, reply }) => ((reply?.json as { ret?: number } | undefined)?.ret ? body.rawfilemd5 : []))
    const bubbles = phones.map((phone) => phone.bubbles)
    const { ended } = progressOf(rig)
    const { faults, outcomes } = audit({
      tasks,
      ids: ids(),
      deeds,
      phones: bubbles,
      seen: agent.seen,
      effects,
      refusedUploads,
      ended,
      sleeps,
    })
    const figures = {
      messages: ids().length,
      'of these, tasks for the agent': tasks.length,
      ...events,
      sleeps: sleeps.length,
      'side effects': effects.length,
      bubbles: bubbles.flat().length,
      ...outcomes,
    }
    return { figures, faults: { ...faults, jams, 'times that DSH ended by itself': crashes }, home: rig.home }
  } finally {
    if (options.keep) keepEvidence()
    await (options.keep ? rig.stopAll().then(() => Promise.all([wechat.close(), model.close()])) : rig.close())
  }
}
