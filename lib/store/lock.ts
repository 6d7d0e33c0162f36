import { createHash } from 'node:crypto'
import { addAbortListener, once } from 'node:events'
import { constants, open, realpath, rm, type FileHandle } from 'node:fs/promises'
import { connect, createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const LONGEST_SOCKET_PATH_BYTES = 100
const RETRY_MS = 100
/** From <fcntl.h> of macOS and the BSDs. Node has no name for it. */
const O_EXLOCK = 0x20

export interface LockOptions {
  signal: AbortSignal
  /** Called when another process connects. That process gets the result, which must hold no secret, as JSON. */
  onKnock(): unknown
}

type Release = () => Promise<void>

/** Linux and Windows name a socket outside the file system, and free the name when its process dies. */
const socketIsFile = (): boolean => process.platform !== 'linux' && process.platform !== 'win32'

/**
 * Takes a data folder for this process, waiting as long as another has it. The lock is a listening socket, and on macOS
 * also a kernel lock on the folder, so it dies with its process and outlasts any sleep.
 */
export async function lockFolder(folder: string, options: LockOptions): Promise<Release> {
  const address = await addressOf(folder)
  for (;;) {
    options.signal.throwIfAborted()
    const release = await (socketIsFile() ? lockAndListen(folder, address, options) : listen(address, options))
    if (release) return release
    const holder = await reach(address)
    await (holder ? closed(holder, options.signal) : sleep(RETRY_MS))
  }
}

/** Makes the holder of the folder, if there is one, run its `onKnock`. Gives whether one was reached. */
export async function knock(folder: string): Promise<boolean> {
  return addressOf(folder).then(isListening, () => false) // No folder, no holder.
}

/** Knocks and waits for the holder's answer. Gives nothing if there is no holder, and `null` if it stays silent. */
export async function inquire(folder: string, patienceMs: number): Promise<unknown> {
  const address = await addressOf(folder).catch(() => undefined) // No folder, no holder.
  if (!address) return undefined
  const holder = await reach(address)
  if (!holder) return socketIsFile() && (await isLocked(folder)) ? null : undefined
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
  // Not `tmpdir()`, which can differ from one process to the next, and be too long itself.
  return Buffer.byteLength(inFolder) <= LONGEST_SOCKET_PATH_BYTES ? inFolder : `/tmp/${name}.sock`
}

/** Locks the folder itself, since any file in it could be deleted. Gives nothing if it is locked already. */
async function openLocked(folder: string): Promise<FileHandle | undefined> {
  try {
    return await open(folder, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return undefined
    throw error
  }
}

async function isLocked(folder: string): Promise<boolean> {
  const lock = await openLocked(folder)
  await lock?.close()
  return !lock
}

async function lockAndListen(folder: string, address: string, options: LockOptions): Promise<Release | undefined> {
  const lock = await openLocked(folder)
  if (!lock) return undefined
  let stopListening: Release | undefined
  try {
    // A crash leaves the socket's file behind. A live one belongs to release 0.1.0, which takes no kernel lock.
    if (!(await isListening(address))) await rm(address, { force: true })
    stopListening = await listen(address, options)
  } finally {
    if (!stopListening) await lock.close()
  }
  return stopListening && (() => stopListening().finally(() => lock.close()))
}

async function listen(address: string, options: LockOptions): Promise<Release | undefined> {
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

async function isListening(address: string): Promise<boolean> {
  const socket = await reach(address)
  socket?.destroy()
  return socket !== undefined
}

async function closed(socket: Socket, signal: AbortSignal): Promise<void> {
  const listener = addAbortListener(signal, () => socket.destroy())
  await new Promise((resolve) => socket.resume().on('close', resolve))
  listener[Symbol.dispose]()
}
