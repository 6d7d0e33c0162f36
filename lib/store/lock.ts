import { createHash } from 'node:crypto'
import { addAbortListener, once } from 'node:events'
import { realpath, rm } from 'node:fs/promises'
import { connect, createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const LONGEST_SOCKET_PATH_BYTES = 100

export interface LockOptions {
  signal: AbortSignal
  /** Another process called `knock`. */
  onKnock(): void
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
    } else if (address.endsWith('.sock')) {
      // A crash leaves the socket's file behind. The pause keeps two newcomers from both clearing it.
      await sleep(Math.random() * 100)
      if (!(await knock(folder))) await rm(address, { force: true })
    }
  }
}

/** Whether a bridge holds the folder. If one does, it hears the knock. */
export async function knock(folder: string): Promise<boolean> {
  const holder = await addressOf(folder).then(reach, () => undefined) // No folder, no holder.
  holder?.destroy()
  return holder !== undefined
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
    options.onKnock()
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
