import type { Chat } from './chat.ts'

/** Admits a guest or revokes one, at once. Gives whether that changed anything. */
export async function setGuest(chat: Chat, id: string, isTrusted: boolean): Promise<boolean> {
  if (!(await chat.access.setTrust(id, isTrusted))) return false
  chat.log.info(isTrusted ? 'guest trusted' : 'guest revoked', { guest: id })
  applyAccess(chat)
  return true
}

/** Brings the agents, the queue and the outbox into line with who is admitted now. */
export function applyAccess(chat: Chat): void {
  const admitted = chat.access.admitted()
  // With no owner, as after a logout, messages only wait: the same person may come back.
  if (admitted.length > 0) {
    dismissOthers(chat, admitted)
    for (const sender of admitted) chat.conversations.rejoin(sender)
  }
  chat.queue.resume()
  chat.outbox.wake()
}

function dismissOthers({ host, journal, log, prompts, queue }: Chat, admitted: string[]): void {
  for (const sender of queue.senders()) {
    if (admitted.includes(sender)) continue
    prompts.withdraw(sender)
    queue.dismiss(sender)
  }
  host.guests.admitOnly(admitted)
  // The queue stops the turns that it follows, but not subagents, jobs, or a turn that ran on through a reload.
  journal
    .trySync()
    .then(() => host.guests.stopBarred())
    .catch((error: unknown) => log.error('agents of a former guest not stopped', error))
}
