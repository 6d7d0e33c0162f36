import type { Journal } from '../journal/journal.ts'
import { userIdIn, type Access } from '../people/access.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Call } from './command.ts'

export interface PeopleParts {
  access: Access
  journal: Journal
  wording: Wording
  /** Admits a guest or revokes one, at once. Gives whether that changed anything. */
  setGuest: (id: string, isTrusted: boolean) => Promise<boolean>
}

export async function changeTrust(
  { access, journal, setGuest, wording }: PeopleParts,
  name: 'trust' | 'distrust',
  { sender, argument, signal }: Call,
): Promise<string> {
  const typed = userIdIn(argument)
  if (!typed) return wording.guest.usage(name)
  const id = access.spellingOf(typed)
  if (id === sender) return wording.guest.isOwner
  await journal.synced()
  signal.throwIfAborted()
  const isChange = await setGuest(id, name === 'trust')
  if (name === 'trust') return wording.guest.trusted(id)
  return isChange ? wording.guest.distrusted(id) : wording.guest.notGuest(id)
}

export function trustlist({ access, wording }: PeopleParts): string {
  return wording.guest.list(
    access.guests(),
    access.refused.slice(-5).map(({ id }) => id),
  )
}
