// One chaos run on one DSH home: the lives of a plan, a last one that finishes the work, and the audit.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createRig, type Rig } from '../../test/support/rig.ts'
import { startWired, TRIPWIRE } from '../../test/support/tripwire.ts'
import type { Endpoint, Reply, Switches } from '../../test/support/wechat/index.ts'
import { strictDefaults } from '../../test/support/wechat/switches.ts'
import { EFFECTS_FILE, scriptedAgent, send, TAG } from './actors.ts'
import { audit, isFinished } from './audit.ts'
import { type Life, planRun } from './plan.ts'
import { sabotage, type Sabotage } from './sabotage.ts'

/** Behaviours that some reports ascribe to the server, and that no client can survive. */
export const DISPUTED = {
  'consume-on-delivery': { consumeOnDelivery: true },
  'no-dedupe': { dedupeClientIds: false },
} satisfies Record<string, Partial<Switches>>

export interface RunOptions {
  seed: string
  messages: number
  kills: number
  sabotage?: Sabotage
  disputed?: keyof typeof DISPUTED
  /** Leaves the home on disk. */
  keep?: boolean
  onLife?: () => void
}

const QUIET_MS = 300
/** Only this much time without any progress counts as a jam. */
const JAM_MS = 40_000

const FAILED_CALLS: Record<Exclude<Life['mishap'], 'send-refused' | undefined>, [Endpoint, Reply]> = {
  'poll-dropped': ['getupdates', { drop: true }],
  'poll-500': ['getupdates', { status: 500 }],
  'send-500': ['sendmessage', { status: 500 }],
  'download-dropped': ['download', { drop: true }],
  'upload-500': ['upload', { status: 500 }],
}

/** Makes one call go wrong. Gives the way to call that off. */
function arrange({ wechat }: Rig, mishap: NonNullable<Life['mishap']>) {
  const [endpoint, reply] = mishap === 'send-refused' ? (['sendmessage'] as const) : FAILED_CALLS[mishap]
  const remove = wechat.intercept(endpoint, async ({ proceed }) => {
    remove()
    if (reply) return reply
    wechat.switches.refuseSends = true
    return proceed().finally(() => (wechat.switches.refuseSends = false))
  })
  return remove
}

function journalSize({ dataDir }: Rig) {
  const names = existsSync(dataDir) ? readdirSync(dataDir).filter((name) => name.endsWith('.jsonl')) : []
  return names.reduce((size, name) => size + statSync(join(dataDir, name)).size, 0)
}

/** Waits until DSH has ended, or the journal has stopped growing for good. `isDone` can tell that early. */
async function rest(rig: Rig, isDone: () => unknown) {
  for (let size = -1, since = 0, looks = 1; rig.dsh.alive; await sleep(20)) {
    const now = journalSize(rig)
    const quietMs = performance.now() - since
    if (now !== size) [size, since, looks] = [now, performance.now(), 1]
    else if (quietMs > JAM_MS) return
    else if (quietMs > QUIET_MS * looks) {
      if (isDone()) return
      looks++
    }
  }
}

export async function runChaos(options: RunOptions) {
  const { tasks, lives } = planRun(options.seed, options.messages, options.kills)
  const rig = await createRig({ boot: false, plugins: [TRIPWIRE], config: { language: 'en', sendIntervalMs: 0 } })
  const { phone, wechat } = rig
  const agent = scriptedAgent(tasks)
  const ids: string[] = []
  const events = { kills: 0, 'of these, with the bridge at rest': 0, SIGTERMs: 0, reloads: 0 }
  const crashes: string[] = []
  let sent = 0

  const setMood = (switches: Partial<Switches>) =>
    Object.assign(wechat.switches, strictDefaults(), switches, options.disputed && DISPUTED[options.disputed])
  const sendNext = () => ids.push(...send(phone, tasks[sent++]!))
  /** A poll that the server holds open shows that it has nothing more to hand out. */
  const isIdle = () => wechat.requestsTo('getupdates').at(-1)?.reply === undefined && isFinished(rig.journal())

  async function live({ target, wire, switches, mishap, reloadAfterMs, ...user }: Life) {
    setMood(switches)
    const calls = wechat.requests.length
    const callOff = mishap && arrange(rig, mishap)
    while (sent < user.sentBeforeBoot) sendNext()
    // With its task behind it already, the wire is live from the start: that is a crash during recovery.
    const isPast = (agent.seen.asked.at(-1) ?? '') >= tasks[target]!.tag
    await startWired(rig, isPast && wire.after ? { ...wire, after: '^write ' } : wire)
    for (; sent < user.sent; await sleep(5)) sendNext()
    if (reloadAfterMs !== undefined && (await sleep(reloadAfterMs, rig.dsh.alive))) {
      await rig.configure({ busyNoticeMs: 100_000 + ++events.reloads })
    }
    // The wire is out of reach once all is done, or while the server lets nothing be done.
    const isBlocked = switches.loggedOut || switches.stall?.download
    const hasPolled = () => wechat.requests.slice(calls).some(({ endpoint }) => endpoint === 'getupdates')
    await rest(rig, () => hasPolled() && (isBlocked || isIdle()))
    if (rig.dsh.alive && !wire.signal) events['of these, with the bridge at rest']++
    await (wire.signal ? rig.stop() : rig.kill())
    events[wire.signal ? 'SIGTERMs' : 'kills']++
    if (rig.dsh.exit !== (wire.signal ? 0 : 'SIGKILL')) crashes.push(`${rig.dsh.exit}: ${rig.dsh.output}`)
    callOff?.()
    options.onLife?.()
  }

  /** Asks for what is held back until the bridge says that nothing runs, waits or is held. */
  async function drain() {
    setMood({})
    while (sent < tasks.length) sendNext()
    await rig.start()
    for (let marks = 0, since = performance.now(); rig.dsh.alive;) {
      const wasIdle = isIdle()
      const id = phone.say('/next')
      await rest(rig, isIdle)
      // It has a reply of its own only when it finds nothing to release.
      if (wasIdle && rig.journal().some((line) => line.id === id && line.out)) return
      const shown = phone.texts.filter((text) => TAG.test(text)).length
      if (shown > marks) [marks, since] = [shown, performance.now()]
      if (performance.now() - since > JAM_MS) return
    }
    crashes.push(`${rig.dsh.exit}: ${rig.dsh.output}`)
  }

  try {
    if (options.sabotage) sabotage(rig.home, options.sabotage)
    rig.model.on(/./, agent.reply)
    for (const life of lives) await live(life)
    await drain()
    if (rig.model.errors.length > 0) throw rig.model.errors[0]
    const effectsPath = join(rig.workspace, EFFECTS_FILE)
    const effects = existsSync(effectsPath) ? readFileSync(effectsPath, 'utf8').trim().split(/\r?\n/) : []
    const journal = rig.journal()
    const refusedUploads = wechat
      .requestsTo('getuploadurl')
      .flatMap(({ body, reply }) => ((reply?.json as { ret?: number } | undefined)?.ret ? body.rawfilemd5 : []))
    const observed = { bubbles: phone.bubbles, seen: agent.seen, effects, refusedUploads, journal }
    const { faults, outcomes } = audit({ tasks, ids, ...observed })
    const figures = {
      messages: ids.length,
      'of these, tasks for the agent': tasks.length,
      ...events,
      'side effects': effects.length,
      bubbles: phone.bubbles.length,
      ...outcomes,
    }
    return { figures, faults: { ...faults, 'times that DSH ended by itself': crashes }, home: rig.home }
  } finally {
    await (options.keep ? rig.stopAll().then(() => Promise.all([wechat.close(), rig.model.close()])) : rig.close())
  }
}
