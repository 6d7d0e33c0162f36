// Importing this gives Linux the `O_EXLOCK` of macOS, for `open` of node:fs/promises. Like the real lock, it belongs to
// the inode and ends with its handle or its process. On macOS it only counts.
import { once } from 'node:events'
import fs from 'node:fs/promises'
import { syncBuiltinESMExports } from 'node:module'
import { createServer } from 'node:net'

const O_EXLOCK = 0x20
const { open } = fs

async function openOnLinux(path) {
  const { dev, ino } = await fs.stat(path)
  const server = createServer().listen(`\0exlock-${dev}-${ino}`).unref()
  await once(server, 'listening').catch(() => Promise.reject(Object.assign(new Error('locked'), { code: 'EAGAIN' })))
  return { close: () => once(server.close(), 'close') }
}

const openLocked = process.platform === 'linux' ? openOnLinux : open

export const kernelLock = { refusals: 0 }

fs.open = (path, flags, mode) =>
  typeof flags === 'number' && flags & O_EXLOCK
    ? openLocked(path, flags).catch((error) => (kernelLock.refusals++, Promise.reject(error)))
    : open(path, flags, mode)
syncBuiltinESMExports()
