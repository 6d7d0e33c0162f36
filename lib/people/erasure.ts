import { rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { Host } from '../dsh/host.ts'
import { sessionPrefix } from '../dsh/session-ids.ts'
import { eraseFromJournal } from '../journal/erase.ts'
import { rewriteLines } from '../store/file-lines.ts'
import { isWithin } from '../store/file-names.ts'
import { dayPath, listDays } from '../store/files.ts'
import { LOG_FILES, type Log } from '../store/log.ts'
import type { Access } from './access.ts'
import { guestFolder, type Conversations } from './conversations.ts'

export interface ErasureSetup {
  folder: string
  access: Access
  conversations: Conversations
  host: Pick<Host, 'eraseSessions'>
  log: Log
}

/**
 * Erases the people who are marked for it, before the journal is opened. The mark stays until all is done, so what a
 * crash or a fault cuts short is finished by the next start.
 */
export async function eraseMarked(setup: ErasureSetup): Promise<void> {
  const { folder, access, conversations, host, log } = setup
  const { toErase: people, workspaceToErase, sessionsToErase } = access.erasures
  if (people.length + sessionsToErase.length === 0) return

  const prefixes = people.flatMap((id) => [sessionPrefix('owner', id), sessionPrefix('guest', id)])
  const ranges = [...sessionsToErase, ...prefixes.map((prefix) => ({ prefix, before: Date.now() }))]
  const sessionsLeft = await host.eraseSessions(ranges).catch((error: unknown) => {
    log.error('conversations not erased', error)
    return ranges
  })
  const folders = [
    ...people.map((id) => guestFolder(folder, id)),
    ...(workspaceToErase ? [join(folder, 'workspace')] : []),
  ]
  await removeAll(folders, log)
  if (people.length > 0) {
    await eraseFromJournal(folder, new Set(people), async (attachments) => {
      // A guest's have gone with their folder. One with full tools could have left a link there.
      const elsewhere = attachments.filter((path) => !isWithin(join(folder, 'guests'), path) && isAttachment(path))
      await removeAll(elsewhere, log)
    })
    await conversations.forget(people, prefixes)
    await eraseFromLog(setup, people)
    log.info('people erased', { count: people.length })
  }
  await access.noteErased(sessionsLeft)
}

function isAttachment(path: string): boolean {
  return [dirname(path), dirname(dirname(path))].some((parent) => basename(parent) === 'attachments')
}

/** A file that another program holds open is logged and left: it must not keep everyone from being served. */
async function removeAll(paths: string[], log: Log): Promise<void> {
  for (const path of paths) {
    await rm(path, { recursive: true, force: true, maxRetries: 5 }).catch((error: unknown) =>
      log.error('file not erased', error),
    )
  }
}

async function eraseFromLog({ folder, log }: ErasureSetup, people: string[]): Promise<void> {
  await log.flushed()
  for (const day of await listDays(folder, LOG_FILES)) {
    await rewriteLines(dayPath(folder, LOG_FILES, day), (line) => (people.some((id) => line.includes(id)) ? '' : line))
  }
}
