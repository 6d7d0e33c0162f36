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

/** What it resends is its reply. */
export function resend({ outbox, wording }: OutboxParts, { sender }: Call): string {
  return outbox.resend(sender) ? '' : wording.outbox.nothingToResend
}

/** The last thing that /stop can do. Gives the reply, or nothing if no answer is being sent. */
export function stopSending({ outbox, wording }: OutboxParts, sender: string): string | undefined {
  return outbox.setAside(sender) ? wording.outbox.setAside : undefined
}

/** The lines of /status about what waits to be sent. */
export function outboxStatus({ outbox, wording: { outbox: words } }: OutboxParts, sender: string): string[] {
  const { held, aside, unconfirmed, missingFiles } = outbox.status(sender)
  return [
    held > 0 && words.held(held),
    aside > 0 && words.aside(aside),
    unconfirmed > 0 && words.offerResend(unconfirmed),
    missingFiles > 0 && words.missingFiles(missingFiles),
  ].filter((line) => line !== false)
}
