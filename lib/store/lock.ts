import { createHash } from 'node:crypto'
import { addAbortListener, once } from 'node:events'
import { rmSync, statSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import { connect, createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const LONGEST_SOCKET_PATH_BYTES = 100
const LONGEST_PAUSE_MS = 100

export interface LockOptions {
  signal: AbortSignal
  /** Another process is at the door. It gets the result, which must hold no secret, as JSON. */
  onKnock(): unknown
}

/**
 * Takes a data folder for this process, waiting as long as another has it. The lock is a listening socket, so it
 * dies with its process and outlasts any sleep. Gives the function that releases it.
 */
export async function lockFolder(folder: string, options: LockOptions): Promise<() => Promise<void>> {
  const address = await addressOf(folder)
  for (;;) {
    options.signal.throwIfAborted()
    const release = await listen(address, options)
    if (release) return release
    const holder = await reach(address)
    if (holder) {
      await closed(holder, options.signal)
    } else {
      // The pause keeps newcomers apart, and this loop from spinning on an address that is taken and deaf.
      await sleep(Math.random() * LONGEST_PAUSE_MS)
      if (address.endsWith('.sock')) await clearIfDead(address)
    }
  }
}

/** Whether a bridge holds the folder. If one does, it hears the knock. */
export async function knock(folder: string): Promise<boolean> {
  const holder = await addressOf(folder).then(reach, () => undefined) // No folder, no holder.
  holder?.destroy()
  return holder !== undefined
}

/** A crash leaves the socket's file behind. */
async function clearIfDead(path: string): Promise<void> {
  const madeAt = (): bigint | undefined => statSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs
  const before = madeAt()
  const holder = await reach(path)
  holder?.destroy()
  // With no `await` between the look and the removal, or this could remove the socket of another newcomer.
  if (!holder && madeAt() === before) rmSync(path, { force: true })
}

/** Knocks and waits for the holder's answer. Gives nothing if there is no holder, and `null` if it stays silent. */
export async function inquire(folder: string, patienceMs: number): Promise<unknown> {
  const holder = await addressOf(folder).then(reach, () => undefined) // No folder, no holder.
  if (!holder) return undefined
  let answer = ''
  holder.setEncoding('utf8').setTimeout(patienceMs, () => holder.destroy())
  holder.on('data', (text: string) => (answer += text).endsWith('\n') && holder.destroy())
  await new Promise((resolve) => holder.on('close', resolve))
  return answer.endsWith('\n') ? JSON.parse(answer) : null
}

async function addressOf(folder: string): Promise<string> {
  const real = await realpath(folder)
  const name = `dsh-wechat-queue-${createHash('sha256').update(real).digest('hex').slice(0, 16)}`
  if (process.platform === 'win32') return `\\\\.\\pipe\\${name}`
  if (process.platform === 'linux') return `\0${name}`
  const inFolder = join(real, 'lock.sock')
  return Buffer.byteLength(inFolder) <= LONGEST_SOCKET_PATH_BYTES ? inFolder : join(tmpdir(), `${name}.sock`)
}

async function listen(address: string, options: LockOptions): Promise<(() => Promise<void>) | undefined> {
  const waiters = new Set<Socket>()
  const server = createServer((socket) => {
    waiters.add(socket)
    socket.on('error', () => undefined) // A waiter that dies is no concern of the holder's.
    socket.on('close', () => waiters.delete(socket)).resume()
    Promise.resolve()
      .then(() => options.onKnock())
      .then((answer) => socket.write(`${JSON.stringify(answer ?? null)}\n`))
      .catch(() => socket.write('null\n')) // A knock must not end DSH; the visitor learns only that the lock is held.
  })
  try {
    await once(server.listen(address), 'listening')
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined
    throw error
  }
  server.on('error', () => undefined) // A failed accept leaves the lock held.
  return async () => {
    const done = once(server.close(), 'close')
    for (const socket of waiters) socket.destroy()
    await done
  }
}

function reach(address: string): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket: Socket = connect(address, () => resolve(socket)).on('error', () => resolve(undefined))
  })
}

async function closed(socket: Socket, signal: AbortSignal): Promise<void> {
  const listener = addAbortListener(signal, () => socket.destroy())
  await new Promise((resolve) => socket.resume().on('close', resolve))
  listener[Symbol.dispose]()
}
