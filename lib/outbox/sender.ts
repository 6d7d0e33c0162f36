import { Wakeup } from '../store/wakeup.ts'
import { dueItems, holdOf, isRationed, lastNoteFor, nextNotificationAt, resendDelayMs } from './budget.ts'
import { LAST_RESEND_MS, RESERVED_SENDS } from './budget.ts'
import { composeBubble, type Cutter } from './compose.ts'
import type { Bubble, BubbleOutcome } from '../journal/outbox-entries.ts'
import type { Item, Mailbox } from './mailbox.ts'
import type { Carrier, Envelope, OutboxSetup, SendResult } from './ports.ts'
import { removeSnapshot } from './snapshots.ts'
import { Unjournaled } from './unjournaled.ts'
import { failureNotice, Uploader } from './uploader.ts'

/** The one serial, paced sender of everything that the bridge says. */
export class Sender {
  /** Notified whenever a send has ended, whatever came of it. */
  readonly progress = new Wakeup()
  /** When the first send of each item began. */
  readonly began = new WeakMap<Item, number>()
  /** Items that are journaled and not to go yet. */
  readonly deferred = new Set<string>()
  /** Mailboxes whose pending bubble met a network failure, and when it is tried again, on the monotonic clock. */
  readonly resends = new Map<Mailbox, { at: number; silences: number; code: string }>()
  readonly unjournaled: Unjournaled

  readonly #setup: OutboxSetup
  readonly #wakeup = new Wakeup()
  readonly #closing = new AbortController()
  readonly #cutters = new WeakMap<Item, Cutter>()
  readonly #uploader: Uploader
  readonly #stopped: Promise<void>
  /** On the monotonic clock. */
  #nextSendAt: number
  #lastServed: Mailbox | undefined

  constructor(setup: OutboxSetup) {
    const sinceLastMs = Math.max(0, Date.now() - setup.mailboxes.lastSentAt)
    this.#setup = setup
    this.#nextSendAt = performance.now() + setup.limits.sendIntervalMs - sinceLastMs
    this.unjournaled = new Unjournaled(setup)
    this.#uploader = new Uploader(setup, () => this.wake())
    this.#stopped = this.#run()
  }

  wake(): void {
    this.#wakeup.notify()
  }

  async close(): Promise<void> {
    this.#closing.abort()
    this.wake()
    await Promise.all([this.#stopped, this.#uploader.close()])
    this.progress.notify()
  }

  async #run(): Promise<void> {
    await Promise.resolve() // Let the wiring finish.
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
    const { journal, mailboxes, limits } = this.#setup
    const carrier = this.#setup.carrier()
    if (!carrier) return Infinity
    const paceMs = this.#nextSendAt - performance.now()
    const direct = this.unjournaled.next()
    let waitMs = Math.max(direct?.waitMs ?? Infinity, paceMs)
    if (direct && waitMs === 0) return this.unjournaled.send(direct.slip, (sent) => this.#transmit(carrier, sent))
    if (journal.fault) return waitMs

    const now = Date.now()
    const all = mailboxes.all()
    // People take turns, so that one person's long answer does not hold up another's.
    const turn = this.#lastServed ? all.indexOf(this.#lastServed) + 1 : 0
    for (const mailbox of [...all.slice(turn), ...all.slice(0, turn)]) {
      if ((mailbox.items.size === 0 && !mailbox.pending) || !this.#setup.admits(mailbox.to)) continue
      const hold = holdOf(mailbox, carrier.bot, limits.sendBudget, now)
      const resendMs = (this.resends.get(mailbox)?.at ?? 0) - performance.now()
      const heldMs = Math.max((hold?.until ?? 0) - now, resendMs)
      const items = heldMs > 0 ? [] : this.#sendable(mailbox, now)
      this.#uploader.serve(items, carrier)
      if (heldMs > 0 || paceMs > 0) {
        waitMs = Math.min(waitMs, Math.max(heldMs, paceMs))
        continue
      }
      const bubble = mailbox.pending ?? this.#compose(mailbox, items, carrier)
      if (bubble) return this.#send(carrier, mailbox, bubble)
      const rationedMs = nextNotificationAt(mailbox.notified) - now
      if (rationedMs > 0 && [...mailbox.items.values()].some(isRationed)) waitMs = Math.min(waitMs, rationedMs)
    }
    return waitMs
  }

  #sendable(mailbox: Mailbox, now: number): Item[] {
    const canSpare = this.#setup.limits.sendBudget - mailbox.spent.length > RESERVED_SENDS
    return dueItems(mailbox, now).filter(
      ({ key, kind }) => !this.deferred.has(key) && (canSpare || kind !== 'progress'),
    )
  }

  #compose(mailbox: Mailbox, items: Item[], carrier: Carrier): Bubble | undefined {
    return composeBubble(items, {
      bubbleChars: this.#setup.limits.bubbleChars,
      lastNote: lastNoteFor(mailbox, this.#setup),
      uploadOf: (item) => this.#uploader.resultFor(item, carrier.bot),
      cutterOf: (item) => {
        const cutter = this.#cutters.get(item) ?? this.#setup.cutter(item.text ?? '')
        this.#cutters.set(item, cutter)
        return cutter
      },
    })
  }

  async #send(carrier: Carrier, mailbox: Mailbox, bubble: Bubble): Promise<void> {
    const { journal, log } = this.#setup
    const { to, clientId, parts, text, item } = bubble
    this.#lastServed = mailbox
    if (!mailbox.pending) journal.append({ type: 'bubble', ...bubble })
    // The bubble is on disk before it leaves, so that after a crash the same one goes again under the same id.
    if (!(await journal.trySync()) || this.#isClosing()) return
    const items = mailbox.itemsOf(bubble)
    // The budget's last bubble goes even when it is stale, or nothing would tell the user to write.
    const isStale = parts.length > 0 && items.length === 0 && !bubble.noteLength
    if (isStale) return this.#settle(mailbox, bubble, { outcome: 'dropped' })

    for (const each of items) if (!this.began.has(each)) this.began.set(each, Date.now())
    const { window } = mailbox
    const result = await this.#transmit(carrier, { to, clientId, text, item, contextToken: window?.contextToken })
    if (result.outcome === 'accepted' || result.outcome === 'unconfirmed') {
      this.#settle(mailbox, bubble, result)
    } else if (result.outcome === 'invalid' || (result.outcome === 'refused' && mailbox.window === window)) {
      for (const each of items) this.#uploader.forget(each)
      this.#settle(mailbox, bubble, { outcome: judgeRefusal(mailbox, items, result.outcome), code: result.code })
    } else if (result.outcome === 'refused') {
      // The user wrote meanwhile, which may have lifted the refusal.
      this.#settle(mailbox, bubble, { outcome: 'outdated', code: result.code })
    } else if (!this.#isClosing()) {
      const code = 'code' in result ? result.code : result.outcome
      const silences = (this.resends.get(mailbox)?.silences ?? 0) + 1
      const delayMs = resendDelayMs(silences)
      this.resends.set(mailbox, { at: performance.now() + delayMs, silences, code })
      log.warn('send outcome unknown', { id: parts[0]?.message, clientId, code, resendInMs: delayMs })
    }
    this.progress.notify()
  }

  async #transmit(carrier: Carrier, envelope: Envelope): Promise<SendResult> {
    const result = await carrier.send(envelope, this.#closing.signal)
    this.#nextSendAt = performance.now() + this.#setup.limits.sendIntervalMs
    return result
  }

  #settle(mailbox: Mailbox, bubble: Bubble, result: { outcome: BubbleOutcome; code?: string }): void {
    const { journal, wording } = this.#setup
    const { to, clientId, parts, file } = bubble
    const lost =
      result.outcome === 'aside' && mailbox.itemsOf(bubble).find((item) => item.day && item.kind !== 'aside-notice')
    const notice = file ? wording.fileNotSent(file.name, file.source) : wording.partSetAside
    this.resends.delete(mailbox)
    journal.append({
      type: 'sent',
      to,
      clientId,
      parts,
      ...result,
      out: lost ? [failureNotice(lost, notice)] : undefined,
    })
    if (file && mailbox.itemsOf(bubble).length === 0) removeSnapshot(this.#setup, file)
  }

  #isClosing(): boolean {
    return this.#closing.signal.aborted
  }
}

/**
 * WeChat refuses a closed window, a penalty and a text that is too long with the same code. Only the first send
 * after a message from the user tells them apart, and only if it is refused more than once.
 */
function judgeRefusal(mailbox: Mailbox, items: Item[], refusal: 'refused' | 'invalid'): BubbleOutcome {
  const [first] = items
  if (!first) return 'refused'
  if (refusal === 'invalid') return 'aside'
  // A notice is short and plain: if it is refused, the content is not to blame, and it shields what is behind it.
  if (!mailbox.isFresh || first.kind === 'aside-notice' || first.strikes === 0) return 'refused'
  return first.limit === undefined && !first.file ? 'halved' : 'aside'
}
