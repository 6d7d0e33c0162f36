import { sessionPrefix } from '../dsh/session-ids.ts'
import type { Access } from './access.ts'

/** By data folder. The latest bridge's stays while the bridge is stopped, as its agents do. */
const accessByFolder = new Map<string, Access>()

export function decideFullToolsBy(folder: string, access: Access): void {
  accessByFolder.set(folder, access)
}

/** Tells whether a conversation is that of a guest with full tools. Until a bridge has started, none is. */
export function fullToolsOf(folder: string): (sessionId: string) => boolean {
  return (sessionId) =>
    accessByFolder
      .get(folder)
      ?.withFullTools()
      .some((guest) => sessionId.startsWith(sessionPrefix('guest', guest))) ?? false
}
