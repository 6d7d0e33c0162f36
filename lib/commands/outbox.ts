import type { Outbox } from '../outbox/outbox.ts'
import type { Wording } from '../text/wording/index.ts'
import type { Call } from './command.ts'

export interface OutboxParts {
  outbox: Outbox
  wording: Wording
}

/** What it releases is its reply. */
export function next({ outbox, wording }: OutboxParts, { sender }: Call): string {
  return outbox.release(sender) ? '' : wording.outbox.nothingHeld
}

export function resend({ wording }: OutboxParts): string {
  return wording.outbox.nothingHeld
}

/** The last thing that /stop can do. Gives the reply, or nothing if no answer is being sent. */
export function stopSending({ outbox, wording }: OutboxParts, sender: string): string | undefined {
  return outbox.setAside(sender) ? wording.outbox.setAside : undefined
}

/** The lines of /status about what waits to be sent. */
export function outboxStatus({ outbox, wording: { outbox: words } }: OutboxParts, sender: string): string[] {
  const { held, aside, unconfirmed } = outbox.status(sender)
  return [
    held > 0 && words.held(held),
    aside > 0 && words.aside(aside),
    unconfirmed > 0 && words.unconfirmed(unconfirmed),
  ].filter((line) => line !== false)
}
