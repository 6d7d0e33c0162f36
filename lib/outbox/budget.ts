/** WeChat's rationing, and the bridge's own: when a mailbox or an item may be sent. */
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../store/clock.ts'
import type { Item } from './item.ts'
import type { Mailbox } from './mailbox.ts'
import type { OutboxSetup } from './ports.ts'

/** Few and far apart, as attempts during a penalty are reported to lengthen it. After these, the user has to write. */
const RETRIES_AFTER_REFUSAL_MS = [2 * MINUTE_MS, 10 * MINUTE_MS, 30 * MINUTE_MS]

const FIRST_RESEND_MS = 2000
export const LAST_RESEND_MS = 30_000

const NOTIFICATION_RATIONS = [
  { most: 6, perMs: HOUR_MS },
  { most: 50, perMs: DAY_MS },
]

/** Sends that acknowledgements and progress notices leave for answers. */
export const RESERVED_SENDS = 3

/** Why a mailbox cannot be sent to, and until when. */
export interface Hold {
  reason: 'logged-out' | 'not-written' | 'budget' | 'refused'
  until: number
}

export function holdOf(mailbox: Mailbox, bot: string | undefined, sendBudget: number, now: number): Hold | undefined {
  if (!bot) return { reason: 'logged-out', until: Infinity }
  if (mailbox.window?.bot !== bot) return { reason: 'not-written', until: Infinity }
  if (mailbox.spent.length >= sendBudget) return { reason: 'budget', until: Infinity }
  // A time in the future was read from a wrong clock.
  if (!mailbox.refusal || mailbox.refusal.at > now) return undefined
  const until = mailbox.refusal.at + refusalDelayMs(mailbox.refusal.count)
  return until > now ? { reason: 'refused', until } : undefined
}

/** How long to wait after this many refusals in a row, unless the user writes. */
function refusalDelayMs(refusals: number): number {
  return RETRIES_AFTER_REFUSAL_MS[refusals - 1] ?? Infinity
}

/** How long to wait after this many sends in a row whose outcome is unknown. */
export function resendDelayMs(failures: number): number {
  return Math.min(LAST_RESEND_MS, FIRST_RESEND_MS * 2 ** (failures - 1))
}

/** The note that the next bubble has to carry, if it is the last that the budget allows. */
export function lastNoteFor(mailbox: Mailbox, { limits, wording }: OutboxSetup): string | undefined {
  return mailbox.spent.length === limits.sendBudget - 1 ? wording.budgetSpent : undefined
}

/** When a further notification may go, if those at the given times went before it. */
export function nextNotificationAt(notified: number[], now: number): number {
  // Times in the future were read from a wrong clock.
  const past = notified.filter((time) => time <= now)
  return Math.max(...NOTIFICATION_RATIONS.map(({ most, perMs }) => (past.at(-most) ?? -Infinity) + perMs))
}

export function isRationed(item: Item): boolean {
  return item.kind === 'notification' && !item.file && item.offset === 0
}

/** The items that only wait for their turn, oldest first: not set aside, over their ration or behind their text. */
export function dueItems(mailbox: Mailbox, now: number): Item[] {
  const notified = [...mailbox.notified]
  return [...mailbox.items.values()].filter((item) => {
    if (item.aside || (item.after && mailbox.items.has(item.after))) return false
    if (!isRationed(item)) return true
    if (nextNotificationAt(notified, now) > now) return false
    notified.push(now)
    return true
  })
}
