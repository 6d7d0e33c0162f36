const LONGEST_TIMER_MS = 2 ** 31 - 1

/** Lets loops sleep until something changes. Check the condition and call `wait` with no `await` between them. */
export class Wakeup {
  readonly #sleepers = new Set<() => void>()

  wait(atMostMs = Infinity): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        this.#sleepers.delete(wake)
        resolve()
      }
      const timer = atMostMs === Infinity ? undefined : setTimeout(wake, Math.min(atMostMs, LONGEST_TIMER_MS))
      this.#sleepers.add(wake)
    })
  }

  notify(): void {
    for (const wake of this.#sleepers) wake()
  }
}
