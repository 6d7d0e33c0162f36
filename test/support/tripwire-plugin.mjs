// A plugin row that ends its own DSH at an exact moment. tripwire.ts describes the moments and passes the wire in.
import { open } from 'node:fs/promises'

const JOURNAL_LINE = /^\{"v":\d+,"n":/
const wire = JSON.parse(process.env.TRIPWIRE ?? 'null')
const never = new Promise(() => {})
let context
let isArmed = !wire?.after
let isTripped = false

function trips(moment) {
  if (isTripped) return false
  isArmed ||= new RegExp(wire.after, 's').test(moment)
  return (isTripped = isArmed && new RegExp(wire.at, 's').test(moment))
}

/** Awaiting this holds up the step that tripped the wire, if the kill is meant to come right there. */
async function end() {
  const kill = () => process.kill(process.pid, wire.signal ?? 'SIGKILL')
  if (wire.delayMs) return void setTimeout(kill, wire.delayMs)
  if (wire.flush) {
    // DSH's own call, which may be the one that tripped the wire, has to finish first.
    await Promise.resolve()
    await Promise.all(context.agents.list().map(({ session }) => context.sessions.flush(session)))
  }
  kill()
  if (!wire.signal) await never
}

async function watchJournal() {
  const handle = await open(import.meta.filename)
  const files = Object.getPrototypeOf(handle)
  await handle.close()
  const { appendFile } = files
  files.appendFile = async function (data, ...rest) {
    const text = String(data)
    if (!JOURNAL_LINE.test(text)) return appendFile.call(this, data, ...rest)
    if (trips(`write ${text}`)) {
      if (wire.tear) await appendFile.call(this, Buffer.from(data).subarray(0, Math.floor(data.length * wire.tear)))
      await end()
    }
    await appendFile.call(this, data, ...rest)
    if (trips(`written ${text}`)) await end()
  }
}

function watchNetwork() {
  const { fetch } = globalThis
  globalThis.fetch = async (resource, options) => {
    const endpoint = new URL(resource.url ?? resource).pathname.split('/').at(-1)
    const call = `${endpoint} ${typeof options?.body === 'string' ? options.body : ''}`
    if (trips(`request ${call}`)) await end()
    const response = await fetch(resource, options)
    if (trips(`response ${call}`)) await end()
    return response
  }
}

if (wire) {
  await watchJournal()
  watchNetwork()
}

export const inject = ['agents', 'sessions']

export function apply(ctx) {
  if (!wire) return
  context = ctx
  ctx.on('session/event', (_, { type, data }) => {
    if (trips(`event ${type} ${JSON.stringify(data)}`)) void end()
  })
}
