import type { Bubble } from '../journal/outbox-entries.ts'
import { Wakeup } from '../store/wakeup.ts'
import { dueItems, holdOf, isRationed, lastNoteFor, nextNotificationAt, resendDelayMs } from './budget.ts'
import { LAST_RESEND_MS, RESERVED_SENDS } from './budget.ts'
import { composeBubble } from './compose.ts'
import type { Item } from './item.ts'
import { itemsOf, type Mailbox } from './mailbox.ts'
import { judgeRefusal, recordOutcome } from './outcome.ts'
import type { Carrier, Envelope, OutboxSetup, SendResult } from './ports.ts'
import { Uploader } from './uploader.ts'

/** What the outbox shares with the senders of all bots. */
export interface SendingState {
  /** Users to whom a bubble is on its way. A user's new login must not send it at the same time. */
  busy: Set<string>
  /** By user: the pending bubble met a network failure, and is tried again `at` this time on the monotonic clock. */
  resends: Map<string, { at: number; failures: number; code: string }>
  /** Called when a send or an upload has ended, whatever came of it. */
  changed(): void
}

/** The serial, paced sender of one bot. */
export class Sender {
  readonly uploader: Uploader

  readonly #bot: string
  readonly #setup: OutboxSetup
  readonly #state: SendingState
  readonly #wakeup = new Wakeup()
  readonly #closing = new AbortController()
  readonly #oneOffs: { carrier: Carrier; envelope: Envelope }[] = []
  readonly #stopped: Promise<void>
  /** On the monotonic clock. */
  #nextSendAt: number
  #lastServed: Mailbox | undefined

  constructor(bot: string, setup: OutboxSetup, state: SendingState) {
    const sentAt = setup.mailboxes.all().map(({ window, lastSentAt }) => (window?.bot === bot ? lastSentAt : 0))
    const sinceLastMs = Math.max(0, Date.now() - Math.max(0, ...sentAt))
    this.#bot = bot
    this.#setup = setup
    this.#state = state
    this.#nextSendAt = performance.now() + setup.limits.sendIntervalMs - sinceLastMs
    this.uploader = new Uploader(setup, () => state.changed())
    this.#stopped = this.#run()
  }

  wake(): void {
    this.#wakeup.notify()
  }

  /** Makes one attempt, at the bot's pace, and journals nothing. */
  sendOnce(carrier: Carrier, envelope: Envelope): void {
    this.#oneOffs.push({ carrier, envelope })
    this.wake()
  }

  async close(): Promise<void> {
    this.#closing.abort()
    this.wake()
    await Promise.all([this.#stopped, this.uploader.close()])
  }

  async #run(): Promise<void> {
    await Promise.resolve() // Lets the caller finish its journal write.
    while (!this.#isClosing()) {
      try {
        const next = this.#next()
        await (typeof next === 'number' ? this.#wakeup.wait(next) : next)
      } catch (error) {
        this.#setup.log.error('sending failed', error)
        if (!this.#isClosing()) await this.#wakeup.wait(LAST_RESEND_MS)
      }
    }
  }

  /** Begins the next send, or says how long to sleep if nothing changes. */
  #next(): Promise<void> | number {
    const paceMs = this.#nextSendAt - performance.now()
    const oneOff = paceMs > 0 ? undefined : this.#oneOffs.shift()
    if (oneOff) {
      const { carrier, envelope } = oneOff
      const { log } = this.#setup
      return this.#transmit(carrier, envelope).then(({ outcome }) => log.info('direct notice', { outcome }))
    }

    this.uploader.abortUnwanted()
    let waitMs = this.#oneOffs.length > 0 ? paceMs : Infinity
    const all = this.#setup.mailboxes.all()
    // People take turns, so that one person's long answer does not hold up another's.
    const turn = this.#lastServed ? all.indexOf(this.#lastServed) + 1 : 0
    for (const mailbox of [...all.slice(turn), ...all.slice(0, turn)]) {
      const next = this.#serve(mailbox, paceMs)
      if (typeof next !== 'number') return next
      waitMs = Math.min(waitMs, next)
    }
    return waitMs
  }

  /** Like `#next`, for one mailbox. */
  #serve(mailbox: Mailbox, paceMs: number): Promise<void> | number {
    const setup = this.#setup
    const { to } = mailbox
    const { busy, resends } = this.#state
    const carrier = setup.carrier(to)
    if (carrier?.bot !== this.#bot || !setup.admits(to) || busy.has(to)) return Infinity
    const now = Date.now()
    const items = this.#sendable(mailbox, now)
    const pending = mailbox.pending.find(({ urgent }) => urgent ?? !setup.journal.fault)
    const rationedMs = nextNotificationAt(mailbox.notified, now) - now
    const isOverRation = rationedMs > 0 && [...mailbox.items.values()].some(isRationed)
    const idleMs = isOverRation ? rationedMs : Infinity
    if (items.length === 0 && !pending) return idleMs

    const hold = holdOf(mailbox, carrier.bot, setup.limits.sendBudget, now)
    const heldMs = Math.max((hold?.until ?? 0) - now, (resends.get(to)?.at ?? 0) - performance.now())
    if (heldMs > 0) return Math.max(heldMs, paceMs)
    const uploadMs = this.uploader.serve(items, carrier)
    if (paceMs > 0) return paceMs
    const uploadOf = this.uploader.resultFor.bind(this.uploader)
    const bubble = pending ?? composeBubble(setup, items, { lastNote: lastNoteFor(mailbox, setup), uploadOf })
    if (!bubble) return Math.min(uploadMs, idleMs)

    if (!pending) setup.journal.append({ type: 'bubble', ...bubble })
    this.#lastServed = mailbox
    busy.add(to)
    return this.#send(carrier, mailbox, bubble).finally(() => {
      busy.delete(to)
      this.#state.changed()
    })
  }

  #sendable(mailbox: Mailbox, now: number): Item[] {
    const { journal, limits } = this.#setup
    const canSpare = limits.sendBudget - mailbox.spent.length > RESERVED_SENDS
    return dueItems(mailbox, now).filter(({ kind }) => {
      if (journal.fault) return kind === 'disk-notice'
      return kind !== 'disk-notice' && (canSpare || kind !== 'progress')
    })
  }

  async #send(carrier: Carrier, mailbox: Mailbox, bubble: Bubble): Promise<void> {
    const setup = this.#setup
    const { resends } = this.#state
    const { to, clientId, parts, text, item, urgent } = bubble
    // The bubble is on disk before it leaves, so that after a crash the same one goes again under the same id.
    if (!(urgent ?? (await setup.journal.trySync())) || this.#isClosing()) return
    const items = itemsOf(mailbox, parts)
    const failures = (resends.get(to)?.failures ?? 0) + 1
    const settle = (result: Parameters<typeof recordOutcome>[2]): void => {
      resends.delete(to)
      for (const each of items) this.uploader.forget(each)
      recordOutcome(setup, bubble, result)
    }
    // The budget's last bubble goes even when it is stale, or nothing would tell the user to write.
    if (parts.length > 0 && items.length === 0 && !bubble.noteLength) return settle({ outcome: 'dropped' })

    const { window } = mailbox
    const result = await this.#transmit(carrier, { to, clientId, text, item, contextToken: window?.contextToken })
    if (result.outcome === 'accepted' || result.outcome === 'unconfirmed') {
      settle(result)
    } else if (result.outcome === 'invalid' || (result.outcome === 'refused' && mailbox.window === window)) {
      settle({ outcome: judgeRefusal(mailbox, items, result.outcome), code: result.code })
    } else if (result.outcome === 'refused') {
      // The user wrote meanwhile, which may have lifted the refusal.
      settle({ outcome: 'outdated', code: result.code })
    } else if (!this.#isClosing()) {
      const code = 'code' in result ? result.code : result.outcome
      const delayMs = resendDelayMs(failures)
      resends.set(to, { at: performance.now() + delayMs, failures, code })
      setup.log.warn('send outcome unknown', { id: parts[0]?.message, clientId, code, resendInMs: delayMs })
    }
  }

  async #transmit(carrier: Carrier, envelope: Envelope): Promise<SendResult> {
    const result = await carrier.send(envelope, this.#closing.signal)
    this.#nextSendAt = performance.now() + this.#setup.limits.sendIntervalMs
    return result
  }

  #isClosing(): boolean {
    return this.#closing.signal.aborted
  }
}
