// What goes wrong around the bridge, apart from the kills.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Rig } from '../../test/support/rig.ts'
import type { Endpoint, Reply, Switches } from '../../test/support/wechat/index.ts'
import { strictDefaults } from '../../test/support/wechat/switches.ts'
import type { Life } from './plan.ts'
import { PEOPLE } from './tasks.ts'

/** Long enough for clock.mjs to notice, and for the calls that were on their way to arrive. */
const SUSPENDED_MS = 200

const FAILED_CALLS: Record<Exclude<Life['mishap'], 'send-refused' | undefined>, [Endpoint, Reply]> = {
  'poll-dropped': ['getupdates', { drop: true }],
  'poll-500': ['getupdates', { status: 500 }],
  'send-500': ['sendmessage', { status: 500 }],
  'download-dropped': ['download', { drop: true }],
  'upload-500': ['upload', { status: 500 }],
}

/** Makes the server behave as a life says, and for everyone as `always` does. */
export function setMood({ wechat }: Rig, life: Pick<Life, 'switches' | 'switchesFor'>, always?: Partial<Switches>) {
  const { switches, switchesFor } = life
  Object.assign(wechat.switches, strictDefaults(), switchesFor === undefined ? switches : {}, always)
  for (const [index, person] of PEOPLE.entries()) {
    const own = wechat.switchesOf(person)
    for (const name of Object.keys(own)) Reflect.deleteProperty(own, name)
    if (index === switchesFor) Object.assign(own, switches)
  }
}

/** Makes one call go wrong. Gives the way to call that off. */
export function failOneCall({ wechat }: Rig, mishap: NonNullable<Life['mishap']>) {
  const [endpoint, reply] = mishap === 'send-refused' ? (['sendmessage'] as const) : FAILED_CALLS[mishap]
  const remove = wechat.intercept(endpoint, async ({ proceed }) => {
    remove()
    if (reply) return reply
    wechat.switches.refuseSends = true
    return proceed().finally(() => (wechat.switches.refuseSends = false))
  })
  return remove
}

export function filesOf({ dataDir }: Rig, pattern: RegExp) {
  const names = existsSync(dataDir) ? readdirSync(dataDir) : []
  return names.filter((name) => pattern.test(name)).map((name) => join(dataDir, name))
}

/** Damages one of the checkpoint's files, and gives whether there was any. */
export function damageCheckpoint(rig: Rig, damage: NonNullable<Life['checkpoint']>, choice: number) {
  const paths = filesOf(rig, /^checkpoint/)
  const path = paths[choice % paths.length]
  if (!path) return false
  const bytes = readFileSync(path)
  const half = bytes.length >> 1
  if (damage === 'deleted') rmSync(path)
  else writeFileSync(path, damage === 'torn' ? bytes.subarray(0, half) : bytes.fill(0, half))
  return true
}

/** Lets each DSH of a rig take its time from `clock.mjs`. Gives the way to put the computer to sleep. */
export function allowSleep(rig: Rig) {
  const path = join(rig.home, 'clock-ahead.txt')
  let aheadMs = 0
  writeFileSync(path, '0')
  Object.assign(rig.env, { NODE_OPTIONS: `--import=${import.meta.resolve('./clock.mjs')}`, CLOCK_AHEAD_FILE: path })

  /** If DSH has ended, the computer is off for that time. `onAsleep` is called while nothing runs. */
  return async (forMs: number, onAsleep: () => void) => {
    const { dsh, wechat } = rig
    const signal = (name: NodeJS.Signals) => {
      try {
        if (dsh.alive) process.kill(dsh.pid, name)
      } catch {
        // It has just ended.
      }
    }
    // Windows has no signal that suspends a process.
    if (process.platform === 'win32') await dsh.kill()
    signal('SIGSTOP')
    await sleep(SUSPENDED_MS)
    onAsleep()
    wechat.advanceClock(forMs)
    writeFileSync(path, String((aheadMs += forMs)))
    signal('SIGCONT')
  }
}
