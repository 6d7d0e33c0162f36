import pLimit, { type LimitFunction } from 'p-limit'

type KeyedLimit = <Result>(key: string, task: () => Promise<Result>) => Promise<Result>

/** A concurrency limit for each key. A key is forgotten when its last task ends. */
export function keyedLimit(concurrency: number): KeyedLimit {
  const byKey = new Map<string, { limit: LimitFunction; tasks: number }>()
  return (key, task) => {
    const entry = byKey.get(key) ?? { limit: pLimit(concurrency), tasks: 0 }
    byKey.set(key, entry)
    entry.tasks++
    return entry.limit(task).finally(() => {
      if (--entry.tasks === 0) byKey.delete(key)
    })
  }
}
