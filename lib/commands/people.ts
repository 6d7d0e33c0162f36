import type { Journal } from '../journal/journal.ts'
import { userIdIn, type Access } from '../people/access.ts'
import type { Conversations } from '../people/conversations.ts'
import { lines, literal } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Call } from './command.ts'

export interface PeopleParts {
  access: Access
  conversations: Conversations
  journal: Journal
  wording: Wording
  /** The guests who need a new scan. */
  cutOff: () => { id: string; name: string }[]
  /** Admits a guest or revokes one, at once. Gives whether that changed anything. */
  setGuest: (id: string, isTrusted: boolean) => Promise<boolean>
}

export async function changeTrust(
  { access, conversations, journal, setGuest, wording }: PeopleParts,
  name: 'trust' | 'distrust',
  { sender, argument, signal }: Call,
): Promise<string> {
  const typed = userIdIn(argument)
  // A number stands for the list that was shown, so that it cannot slip to the next guest.
  const guest = name === 'distrust' ? access.findGuest(argument, conversations.stateOf(sender).listedGuests) : undefined
  const id = typed ? access.spellingOf(typed) : guest
  if (!id)
    return name === 'distrust' && argument ? wording.guest.notGuest(literal(argument)) : wording.guest.usage[name]
  if (id === sender) return wording.guest.isOwner
  await journal.synced()
  signal.throwIfAborted()
  const isChange = await setGuest(id, name === 'trust')
  if (name === 'trust') return wording.guest.trusted(id)
  return wording.guest[isChange ? 'distrusted' : 'notGuest'](literal(typed ? id : access.nameOf(id)))
}

export async function trustlist(
  { access, conversations, cutOff, wording }: PeopleParts,
  { sender }: Call,
): Promise<string> {
  const guests = access.guests()
  await conversations.update(sender, { listedGuests: guests })
  const ended = cutOff()
  const list = wording.guest.list(
    guests.map((id) => ({
      name: literal(access.nameOf(id)),
      hasFullTools: access.withFullTools().includes(id),
      isCutOff: ended.some((guest) => guest.id === id),
    })),
    access.refused.slice(-5).map(({ id }) => literal(id)),
  )
  return lines(list, cutOffLine(ended, wording))
}

export function cutOffLine(guests: { name: string }[], wording: Wording): string | false {
  return guests.length > 0 && wording.guest.cutOff(guests.map(({ name }) => literal(name)))
}
