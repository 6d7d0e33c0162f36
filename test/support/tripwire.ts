// Ends DSH at an exact moment of a message's life. The rig needs `plugins: [TRIPWIRE]`.
import type { Rig } from './rig.ts'

export const TRIPWIRE = new URL('tripwire-plugin.mjs', import.meta.url)

/**
 * Moments are regular expressions over these lines, which the process goes through as it works:
 * `write <lines>` and `written <lines>` around a write to the journal, `request <endpoint> <body>` and
 * `response <endpoint> <body>` around a call to WeChat or the model, and `event <type> <data>` for a session's event.
 */
export interface Wire {
  at: string
  /** Until this moment has come, `at` does not count. */
  after?: string
  /** Lets the process run on for this long. */
  delayMs?: number
  /** At a `write`: this share of the bytes reaches the file, as in a power cut. */
  tear?: number
  /** Puts the sessions' logs on disk first, as DSH does by itself every 200 ms. */
  flush?: boolean
  signal?: 'SIGTERM'
}

export const beforeState = (state: string) => `^write .*"state":"${state}"`
export const afterState = (state: string) => `^written .*"state":"${state}"`
export const atEvent = (type: string, data = '') => `^event ${type} .*${data}`

/** Boots a DSH whose end is expected, even during its boot. Resolves once it has booted or ended. */
export async function startWired(rig: Rig, wire: Wire) {
  const booted = rig.start({ TRIPWIRE: JSON.stringify(wire) })
  // The caller judges how it ended.
  await Promise.race([booted, rig.dsh.died()]).catch(() => undefined)
}

/** Boots DSH, runs `act`, and waits until the wire has ended the process. */
export async function crashAt(rig: Rig, wire: Wire, act?: () => unknown) {
  await startWired(rig, wire)
  await act?.()
  await rig.dsh.died()
  const { exit, output } = rig.dsh
  if (exit !== (wire.signal ? 0 : 'SIGKILL')) throw new Error(`DSH ended with ${exit}, not by the wire:\n${output}`)
}
