/** How the command line shows and finds people. */
import { readAccess, readNames } from '../report/people.ts'
import { askBridge, type GuestStatus } from './health.ts'
import { folder, indented, table, words } from './terminal.ts'

/** What to call a sender. The owner goes without a name. */
export type Naming = (sender: string) => string | undefined

export async function readNaming(): Promise<Naming> {
  const [{ latestOwner }, names] = await Promise.all([readAccess(folder), readNames(folder)])
  return (sender) => (!latestOwner || sender === latestOwner.id ? undefined : names.nameOf(sender))
}

export function listedGuests(guests: GuestStatus[]): string[] {
  const cells = guests.map(({ name, connection, hasFullTools }, index) => [
    `${index + 1}. ${name}`,
    [words.guests.connection[connection ?? 'none'], hasFullTools && words.guests.fullTools].filter(Boolean).join(' · '),
  ])
  return guests.length > 0 ? ['', words.guests.title, ...table(cells).map(indented)] : []
}

/** The person who is meant by a name, an id, or a number in the list that `status` shows. */
export async function findPerson(typed: string): Promise<string | undefined> {
  const [{ latestOwner, names }, named, { guests }] = await Promise.all([
    readAccess(folder),
    readNames(folder),
    askBridge(),
  ])
  const shown = guests.map(({ id }) => id)
  const known = new Set([...shown, ...Object.keys(names), ...(latestOwner ? [latestOwner.id] : [])])
  return named.find(typed, [...known], shown)
}
