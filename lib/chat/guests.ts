import type { Chat } from './chat.ts'

/** Admits a guest or revokes one, at once. Gives whether that changed anything. */
export async function setGuest(chat: Chat, id: string, isTrusted: boolean): Promise<boolean> {
  if (!(await chat.access.setTrust(id, isTrusted))) return false
  chat.log.info(isTrusted ? 'guest trusted' : 'guest revoked', { guest: id })
  applyAccess(chat)
  return true
}

/** Brings the queue and the outbox into line with who is admitted now. */
export function applyAccess({ access, conversations, host, journal, outbox, prompts, queue }: Chat): void {
  // With no owner, as after a logout, messages only wait: the same person may come back.
  for (const sender of access.owner ? queue.senders() : []) {
    if (access.roleOf(sender)) continue
    prompts.withdraw(sender)
    queue.dismiss(sender)
    // The queue stops the turns that it follows, but not subagents, nor a turn that ran on through a reload.
    void journal.trySync().then(() => host.cancelAll(conversations.prefixOf(sender)))
  }
  queue.resume()
  outbox.wake()
}
