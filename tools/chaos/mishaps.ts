// What goes wrong around the bridge, apart from the kills.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Rig } from '../../test/support/rig.ts'
import type { Endpoint, Reply } from '../../test/support/wechat/index.ts'
import type { Life } from './plan.ts'

const FAILED_CALLS: Record<Exclude<Life['mishap'], 'send-refused' | undefined>, [Endpoint, Reply]> = {
  'poll-dropped': ['getupdates', { drop: true }],
  'poll-500': ['getupdates', { status: 500 }],
  'send-500': ['sendmessage', { status: 500 }],
  'download-dropped': ['download', { drop: true }],
  'upload-500': ['upload', { status: 500 }],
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

/** Suspends DSH as a closed lid would, and gives whether it did. Windows has no signal for that. */
export async function suspend({ dsh }: Rig, { afterMs, forMs }: NonNullable<Life['sleep']>) {
  const signal = (name: NodeJS.Signals) => {
    try {
      return dsh.alive && process.kill(dsh.pid, name)
    } catch {
      return false // It has just ended.
    }
  }
  await sleep(afterMs)
  if (process.platform === 'win32' || !signal('SIGSTOP')) return false
  await sleep(forMs)
  return signal('SIGCONT')
}
