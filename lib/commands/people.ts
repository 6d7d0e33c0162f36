import { userIdIn } from '../people/access.ts'
import type { Chat } from '../app/chat.ts'
import { setGuest } from '../app/revocation.ts'
import type { Command } from './command.ts'

export function changeTrust(name: 'trust' | 'distrust'): Command['run'] {
  return async (chat, { sender, argument, signal }) => {
    const { access, journal, wording } = chat
    const typed = userIdIn(argument)
    if (!typed) return wording.guest.usage(name)
    const id = access.spellingOf(typed)
    if (id === sender) return wording.guest.isOwner
    await journal.synced()
    signal.throwIfAborted()
    const isChange = await setGuest(chat, id, name === 'trust')
    if (name === 'trust') return wording.guest.trusted(id)
    return isChange ? wording.guest.distrusted(id) : wording.guest.notGuest(id)
  }
}

export function trustlist({ access, wording }: Chat): string {
  return wording.guest.list(
    access.guests(),
    access.refused.slice(-5).map(({ id }) => id),
  )
}
