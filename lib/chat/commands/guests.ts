import { userIdIn } from '../access.ts'
import type { Chat } from '../chat.ts'
import { setGuest } from '../guests.ts'
import type { Call } from './command.ts'

export async function trust(chat: Chat, { sender, argument }: Call): Promise<string> {
  const words = chat.wording.guest
  const id = idIn(chat, argument)
  if (!id) return words.usage('trust')
  if (id === sender) return words.isOwner
  await chat.journal.synced()
  await setGuest(chat, id, true)
  return words.trusted(id)
}

export async function distrust(chat: Chat, { sender, argument }: Call): Promise<string> {
  const words = chat.wording.guest
  const id = idIn(chat, argument)
  if (!id) return words.usage('distrust')
  if (id === sender) return words.isOwner
  await chat.journal.synced()
  if (!chat.access.roleOf(id)) return words.notGuest(id)
  await setGuest(chat, id, false)
  return words.distrusted(id)
}

export function trustlist({ access, wording }: Chat): string {
  return wording.guest.list(
    access.guests(),
    access.refused.slice(-5).map(({ id }) => id),
  )
}

function idIn({ access }: Chat, argument: string): string | undefined {
  const typed = userIdIn(argument)
  return typed && access.spellingOf(typed)
}
