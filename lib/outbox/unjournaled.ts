import { lastNoteFor, refusalDelayMs, resendDelayMs } from './budget.ts'
import { noteAfterText } from './compose.ts'
import { newClientId } from '../journal/outbox-entries.ts'
import type { Mailbox } from './mailbox.ts'
import type { Envelope, OutboxSetup, SendResult } from './ports.ts'

export interface UnjournaledLetter {
  to: string
  text: string
  /** For a reader who is not in the journal. */
  contextToken?: string
  /** Aborted when the text is no longer true. */
  signal?: AbortSignal
}

/** One bubble of such a letter. */
interface Slip extends UnjournaledLetter {
  /** What was tried, while its outcome is unknown. */
  pending?: { clientId: string; text: string }
  silences: number
  refusals: number
  /** On the monotonic clock. */
  retryAt: number
  /** A newer window ends the wait after a refusal. */
  refusedIn?: Mailbox['window']
}

/** Texts that bypass the journal. They are tried again as any bubble is, but do not outlive the outbox. */
export class Unjournaled {
  readonly #setup: OutboxSetup
  #slips: Slip[] = []

  constructor(setup: OutboxSetup) {
    this.#setup = setup
  }

  add(letter: UnjournaledLetter): void {
    const { limits, wording } = this.#setup
    const cut = this.#setup.cutter(letter.text)
    for (let offset = 0; offset < letter.text.length;) {
      const { text, end } = cut(offset, limits.bubbleChars - noteAfterText(wording.budgetSpent).length)
      this.#slips.push({ ...letter, text, silences: 0, refusals: 0, retryAt: 0 })
      offset = end
    }
  }

  /** The bubble that is due first, and how long it still has to wait. Each reader's bubbles keep their order. */
  next(): { slip: Slip; waitMs: number } | undefined {
    this.#slips = this.#slips.filter(({ signal }) => !signal?.aborted)
    const heads = [...Map.groupBy(this.#slips, ({ to }) => to).values()].flatMap((slips) => slips.slice(0, 1))
    return heads.map((slip) => ({ slip, waitMs: this.#waitOf(slip) })).sort((a, b) => a.waitMs - b.waitMs)[0]
  }

  async send(slip: Slip, transmit: (envelope: Envelope) => Promise<SendResult>): Promise<void> {
    const { journal, log, mailboxes } = this.#setup
    const { to } = slip
    const mailbox = mailboxes.find(to)
    const window = mailbox?.window
    slip.pending ??= { clientId: newClientId(), text: slip.text + noteAfterText(lastNoteFor(mailbox, this.#setup)) }
    const { clientId, text } = slip.pending
    const { outcome } = await transmit({ to, clientId, text, contextToken: slip.contextToken ?? window?.contextToken })
    log.info('direct notice', { to, outcome })
    if (outcome === 'refused') {
      slip.pending = undefined
      slip.refusedIn = window
      slip.retryAt = performance.now() + refusalDelayMs(++slip.refusals)
    } else if (outcome === 'unknown' || outcome === 'logged-out') {
      slip.refusedIn = undefined
      slip.retryAt = performance.now() + resendDelayMs(++slip.silences)
    } else {
      this.#slips = this.#slips.filter((other) => other !== slip)
      // It spent a send all the same.
      if (mailbox && outcome !== 'invalid') journal.append({ type: 'sent', to, clientId, parts: [], outcome })
    }
  }

  #waitOf({ to, refusedIn, retryAt }: Slip): number {
    const hasWrittenSince = refusedIn && refusedIn !== this.#setup.mailboxes.find(to)?.window
    return hasWrittenSince ? 0 : Math.max(0, retryAt - performance.now())
  }
}
