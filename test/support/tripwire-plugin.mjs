// A plugin row that ends its own DSH at an exact moment. tripwire.ts describes the moments and passes the wire in.
// `BUSY_FILES`, as `{ at, forMs }`, makes the file operations that the bridge causes fail with EBUSY for a while from a
// moment on. With `only`, it is instead those on paths that end so, whoever causes them.
import fs from 'node:fs'
import { open } from 'node:fs/promises'
import { syncBuiltinESMExports } from 'node:module'
import { aborted } from 'node:util'

const JOURNAL_LINE = /^\{"v":\d+,"n":/
const wire = JSON.parse(process.env.TRIPWIRE ?? 'null')
const busy = JSON.parse(process.env.BUSY_FILES ?? 'null')
const never = new Promise(() => {})
let context
let isArmed = !wire?.after
let isTripped = false
let busyUntil = busy?.at === '' ? 'first use' : undefined

function trips(moment) {
  if (busy && new RegExp(busy.at, 's').test(moment)) busyUntil ??= 'first use'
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
    // A quit takes a while, and an answer of the model's in that time would carry the turn past the chosen moment.
    if (isTripped && wire.signal && endpoint === 'completions') await aborted(options.signal, never)
    const response = await fetch(resource, options)
    if (trips(`response ${call}`)) await end()
    return response
  }
}

/** The error for a file operation that the bridge makes now, if its files are busy. */
function busyError(operation, path) {
  if (busyUntil === undefined || performance.now() > busyUntil) return undefined
  const error = Object.assign(new Error(`EBUSY: resource busy or locked, ${operation}`), { code: 'EBUSY' })
  if (!(busy.only ? String(path).endsWith(busy.only) : /dsh-wechat-queue.dist/.test(error.stack))) return undefined
  if (busyUntil === 'first use') busyUntil = performance.now() + busy.forMs
  console.log('a file was busy')
  return error
}

/** These are what Windows refuses while a virus scanner or a backup holds a file. */
function watchFiles() {
  for (const name of ['open', 'readFile', 'writeFile', 'copyFile', 'rename', 'rm', 'unlink', 'truncate']) {
    const [promised, withCallback] = [fs.promises[name], fs[name]]
    fs.promises[name] = (...args) => {
      const error = busyError(name, args[0])
      return error ? Promise.reject(error) : promised(...args)
    }
    fs[name] = (...args) => {
      const error = busyError(name, args[0])
      return error ? process.nextTick(args.at(-1), error) : withCallback(...args)
    }
  }
  syncBuiltinESMExports()
}

if (wire) {
  await watchJournal()
  watchNetwork()
}
if (busy) watchFiles()

export const inject = ['agents', 'sessions']

export function apply(ctx) {
  if (!wire) return
  context = ctx
  ctx.on('session/event', (_, { type, data }) => {
    if (trips(`event ${type} ${JSON.stringify(data)}`)) void end()
  })
}
