import pTimeout from 'p-timeout'

/** Lets a few tasks with the same key run at a time, in the order in which they came. */
export class Turnstile {
  readonly #width: number
  /** For each key, what admits each of its tasks; the first few are running. */
  readonly #lines = new Map<string, Set<() => void>>()

  constructor(width: number) {
    this.#width = width
  }

  /** `signal` ends the wait. A task that has begun keeps its place until it settles. */
  async pass<Result>(key: string, task: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const line = this.#lines.get(key) ?? new Set()
    const { promise: admitted, resolve } = Promise.withResolvers<undefined>()
    const admit = (): void => resolve(undefined)
    this.#lines.set(key, line.add(admit))
    this.#admitFirst(line)
    try {
      await pTimeout(admitted, { milliseconds: Infinity, signal })
      return await task()
    } finally {
      line.delete(admit)
      if (line.size === 0) this.#lines.delete(key)
      this.#admitFirst(line)
    }
  }

  #admitFirst(line: Set<() => void>): void {
    const admissions = line.values()
    for (let place = 0; place < this.#width; place++) admissions.next().value?.()
  }
}
