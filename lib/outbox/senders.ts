import { Wakeup } from '../store/wakeup.ts'
import type { OutboxSetup } from './ports.ts'
import { Sender, type SendingState } from './sender.ts'

/** A sender for each bot that has had something to send, so that one slow or dead login holds up no other. */
export class Senders implements SendingState {
  readonly busy = new Set<string>()
  readonly resends: SendingState['resends'] = new Map()
  /** Notified whenever the fate of an item may have changed. */
  readonly progress = new Wakeup()
  isClosed = false

  readonly #setup: OutboxSetup
  readonly #byBot = new Map<string, Sender>()

  constructor(setup: OutboxSetup) {
    this.#setup = setup
  }

  of(bot: string): Sender {
    const sender = this.#byBot.get(bot) ?? new Sender(bot, this.#setup, this)
    this.#byBot.set(bot, sender)
    return sender
  }

  changed(): void {
    if (this.isClosed) return
    for (const { to, items, pending } of this.#setup.mailboxes.all()) {
      const carrier = items.size + pending.length > 0 && this.#setup.carrier(to)
      if (carrier) this.of(carrier.bot)
    }
    for (const sender of this.#byBot.values()) sender.wake()
    this.progress.notify()
  }

  /** Ends the waits after failed sends and uploads. */
  retryNow(): void {
    for (const resend of this.resends.values()) resend.at = 0
    for (const sender of this.#byBot.values()) sender.uploader.retryNow()
    this.changed()
  }

  async close(): Promise<void> {
    this.isClosed = true
    await Promise.all(Array.from(this.#byBot.values(), (sender) => sender.close()))
    this.progress.notify()
  }
}
