import { charactersLeft, isPassing, isUnconfirmed } from './item.ts'
import { keptItems } from './mailbox.ts'
import type { Mailboxes } from './mailboxes.ts'

/** What keeps one message's answer from being known to be whole on the phone. */
export interface Delivery {
  /** Some of it is in line to be sent. */
  waiting: boolean
  setAside: boolean
  /** WeChat took some of it without returning a message id. */
  unconfirmed: boolean
  /** The names of the files that could not be sent. */
  missingFiles: string[]
  /** How much waits or is set aside. */
  charactersLeft: number
  filesLeft: number
}

/** By message id. An answer that has arrived whole, or has expired, is not among them. */
export function deliveries(mailboxes: Mailboxes): Map<string, Delivery> {
  const byMessage = new Map<string, Delivery>()
  for (const mailbox of mailboxes.all()) {
    const kept = keptItems(mailbox).filter((item) => !isPassing(item))
    for (const [message, items] of Map.groupBy(kept, (item) => item.message)) {
      if (message === undefined) continue
      const unsent = items.filter(({ key }) => mailbox.items.has(key))
      byMessage.set(message, {
        waiting: unsent.some(({ aside }) => !aside),
        setAside: unsent.some(({ aside }) => aside),
        unconfirmed: items.some(isUnconfirmed),
        missingFiles: items.flatMap(({ file, failed }) => (file && failed ? file.name : [])),
        charactersLeft: unsent.reduce((sum, item) => sum + charactersLeft(item), 0),
        filesLeft: unsent.filter(({ file }) => file).length,
      })
    }
  }
  return byMessage
}
