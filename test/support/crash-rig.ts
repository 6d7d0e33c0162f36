// What the tests of crashes and reloads share.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { said } from './chat.ts'
import { type Rig, startRig } from './e2e.ts'
import type { RigOptions } from './rig.ts'
import { TRIPWIRE } from './tripwire.ts'

export const CARRY_ON = /carry on/
export const OBSTACLES = new URL('obstacles-plugin.mjs', import.meta.url)

/** A rig that can be crashed, in English and not yet booted. */
export function startCrashRig({ config, plugins = [], ...options }: RigOptions = {}) {
  return startRig({ boot: false, ...options, plugins: [TRIPWIRE, ...plugins], config: { language: 'en', ...config } })
}

/** A rig that has answered `first`, and after a restart is held up in opening that conversation for `second`. */
export async function startWhileOpening(first: string, second: string) {
  const rig = await startCrashRig({ boot: true, plugins: [OBSTACLES] })
  await rig.ask(first)
  await rig.stop()
  rig.phone.say(second)
  await rig.start({ HOLD_FIRST_OPENING: '1' })
  await rig.until(() => rig.dsh.output.includes('opening held'))
  return rig
}

/** The lines that scripted commands have appended to effects.txt. */
export function effectsOf({ workspace }: Rig) {
  const path = join(workspace, 'effects.txt')
  return existsSync(path) ? readFileSync(path, 'utf8').trim().split(/\r?\n/) : []
}

/** The latest state change of a message. */
export const endOf = (rig: Rig, id: string) => rig.journal().findLast((line) => line.id === id && line.state)

/**
 * All that the phone has been told, text by text, once the queue and the outbox are empty. A command that waits its
 * turn proves that they are, and its own reply is left out.
 */
export async function settle(rig: Rig) {
  const { phone } = rig
  const after = phone.bubbles.length
  phone.say('/prompt')
  await phone.waitFor('/prompt', { after, timeout: 40_000 })
  return said(rig).filter((text) => !text.includes('/prompt'))
}
