// The two bridges that the benchmark runs, each in a real DSH of its own, and what can be read off them.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type Rig, type RigOptions, startRig } from '../../test/support/rig.ts'

export const ROUND_TRIP_MS = 40

/** A little over the default `sendIntervalMs`, so that a message meets an idle sender. */
export const PAUSE_MS = 1600

const open = new Set<Rig>()

async function prepare(options: RigOptions) {
  const rig = await startRig({ ...options, wechat: { latencyMs: ROUND_TRIP_MS, ...options.wechat }, boot: false })
  open.add(rig)
  return rig
}

/** Boots DSH, and gives the time until its bridge first polls. */
export async function boot(rig: Rig) {
  const earlier = rig.wechat.requestsTo('getupdates').length
  const began = Date.now()
  await rig.start()
  // Replaying a long history without a checkpoint may take longer than a test would wait.
  const poll = await rig.until(() => rig.wechat.requestsTo('getupdates')[earlier], { timeoutMs: 600_000 })
  return poll.at - began
}

/** This plugin with its default settings, not yet booted. */
export const ours = (options: RigOptions = {}) =>
  prepare({ ...options, config: { sendIntervalMs: undefined, ...options.config } })

/** The baseline, not yet booted. WeChat's ten sends are lifted for it, or it would lose answers. */
export async function baseline() {
  const rig = await prepare({
    wechat: { quota: Infinity, maxChars: Infinity },
    patches: ['wechat-queue', 'wechat-queue-welink'].map((id) => ({ id, disabled: true })),
    plugins: [join(import.meta.dirname, 'baseline.mjs')],
  })
  rig.env.BASELINE_URL = rig.wechat.baseUrl
  return rig
}

export async function closeAll() {
  await Promise.all([...open].map((rig) => rig.close()))
  open.clear()
}

/** The time from the phone's sending `texts` until it shows a bubble that holds `awaited`. */
export async function timeAnswer({ phone }: Pick<Rig, 'phone'>, texts: string[], awaited: string) {
  const shown = Promise.withResolvers<number>()
  const stop = phone.onBubble(({ text, name }) => (text ?? name)?.includes(awaited) && shown.resolve(performance.now()))
  const after = phone.bubbles.length
  const began = performance.now()
  for (const text of texts) phone.say(text)
  await phone.waitFor(awaited, { after, timeout: 600_000 }).finally(stop)
  return (await shown.promise) - began
}

/** Resident memory in MiB, now and at its highest. Linux only. */
export function memoryOf({ dsh }: Rig) {
  const status = readFileSync(`/proc/${dsh.pid}/status`, 'utf8')
  const mib = (field: string) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1]) / 1024
  return { now: mib('VmRSS'), peak: mib('VmHWM') }
}

export const resetPeak = ({ dsh }: Rig) => writeFileSync(`/proc/${dsh.pid}/clear_refs`, '5')

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!

export async function medianOfFive(measure: () => Promise<number>) {
  const samples: number[] = []
  while (samples.length < 5) samples.push(await measure())
  return median(samples)
}
