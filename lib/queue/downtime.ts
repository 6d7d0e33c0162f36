import type { Journal } from '../journal/journal.ts'
import { clock } from '../store/clock.ts'
import type { Ledger } from './ledger.ts'

const CHECK_MS = 5000
/** Shorter downtime, such as a reload's, is not worth an entry. */
const SHORTEST_MS = 2000
/** After a crash, the time since the last entry counts as downtime, so a quiet turn leaves one this often. */
const LONGEST_SILENCE_MS = 600_000

/** Journals the time that open records spend waiting while the bridge is off, asleep or logged out. */
export class Downtime {
  readonly #journal: Journal
  readonly #ledger: Ledger
  #checkedAt: number
  #awakeAt = clock.now()
  #timer: NodeJS.Timeout | undefined

  /** Make it before anything is appended, while the last entry is still that of the run before. */
  constructor(journal: Journal, ledger: Ledger) {
    this.#journal = journal
    this.#ledger = ledger
    this.#checkedAt = Date.parse(ledger.lastEntryAt ?? '') || Date.now()
    this.check()
  }

  /** Journals the downtime since the last check, and gives whether there was any. */
  check(): boolean {
    const [now, awake] = [Date.now(), clock.now()]
    const ms = Math.round(now - this.#checkedAt - (awake - this.#awakeAt))
    this.#checkedAt = now
    this.#awakeAt = awake
    if (ms < SHORTEST_MS || this.#ledger.open.size === 0) return false
    this.#journal.append({ type: 'downtime', ms })
    return true
  }

  /** Keeps checking, as long as a turn runs, and calls `onWake` after each sleep. */
  watch(onWake: () => void): void {
    this.#timer ??= setInterval(() => {
      if (this.check()) onWake()
      else if (Date.now() - Date.parse(this.#ledger.lastEntryAt ?? '') > LONGEST_SILENCE_MS) {
        this.#journal.append({ type: 'downtime', ms: 0 })
      }
    }, CHECK_MS)
  }

  stopWatching(): void {
    clearInterval(this.#timer)
    this.#timer = undefined
  }
}
