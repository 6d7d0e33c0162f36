/** DSH locks a file by creating `FILE.lock` with its process id in it. Older hosts never clear one that a kill leaves. */
import { readdir, stat } from 'node:fs/promises'
import { uptime } from 'node:os'
import { basename, dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { readText, removeFile, unlessMissing } from '../store/files.ts'
import { lockFolder } from '../store/lock.ts'

/** A write takes milliseconds. One from a container, whose process ids mean nothing here, is over after this time. */
const WATCH_MS = 1000
const PATIENCE_MS = 5000

interface Lock {
  inode: number
  writtenAt: number
  text: string
}

/** Removes the lock on a file if its owner is dead, and with it the copy of the file that the owner was writing. */
export async function clearOrphanedLock(file: string): Promise<void> {
  const [path, folder] = [`${file}.lock`, dirname(file)]
  const lock = await readLock(path)
  if (!lock || !isOrphaned(lock)) return
  await sleep(WATCH_MS)
  // Of two who clear it at once, the slower could otherwise remove the lock of the next writer.
  const release = await lockFolder(folder, { signal: AbortSignal.timeout(PATIENCE_MS), onKnock: () => undefined })
  try {
    if (!isDeepStrictEqual(await readLock(path), lock)) return
    const copies = (await readdir(folder)).filter(
      (name) => /^(.+)\.[\da-f]{12}\.tmp$/.exec(name)?.[1] === basename(file),
    )
    for (const name of copies) await removeFile(join(folder, name))
    await removeFile(path)
  } finally {
    await release()
  }
}

async function readLock(path: string): Promise<Lock | undefined> {
  const facts = await unlessMissing(stat(path))
  return facts && { inode: facts.ino, writtenAt: facts.mtimeMs, text: (await readText(path)) ?? '' }
}

function isOrphaned({ writtenAt, text }: Lock): boolean {
  // After a power cut the lock may be empty, or its id may be another program's by now.
  if (writtenAt < Date.now() - uptime() * 1000) return true
  if (!/^[1-9]\d*\n$/.test(text)) return false
  const pid = Number(text)
  // In a container, each start of DSH gets the same id.
  if (pid === process.pid) return writtenAt < performance.timeOrigin
  try {
    process.kill(pid, 0)
    return false
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH'
  }
}
