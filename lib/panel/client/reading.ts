import { useCallback, useEffect, useRef, useState } from 'react'
import { messageOf } from './words.ts'

const RETRY_MS = 2000

export interface Reading<Value> {
  /** The latest that came, kept while there is an error or a newer one is on its way. */
  value?: Value
  error?: string
  /** Reads again, and resolves once that is shown. Never rejects. */
  refresh: () => Promise<void>
}

/**
 * Reads whenever `key` changes, again after an error, and with `everyMs` also at that interval, while the page can be
 * seen. One read runs at a time, so typing or a burst of messages cannot pile them up.
 */
export function useReading<Value>(
  read: (before?: Value) => Promise<Value>,
  key: string,
  everyMs?: number,
): Reading<Value> {
  const [state, setState] = useState<{ value?: Value; error?: string }>({})
  const reads = useRef({ read, last: Promise.resolve(), isQueued: false, value: state.value }).current
  reads.read = read
  const refresh = useCallback(() => {
    if (reads.isQueued) return reads.last
    reads.isQueued = true
    return (reads.last = reads.last.then(async () => {
      reads.isQueued = false
      const next = await reads.read(reads.value).then(
        (value) => ({ value: (reads.value = value), error: undefined }),
        (error: unknown) => ({ error: messageOf(error) }),
      )
      setState((before) => ({ ...before, ...next }))
    }))
  }, [])

  useEffect(() => void refresh(), [key])
  const intervalMs = everyMs ?? (state.error === undefined ? undefined : RETRY_MS)
  useEffect(() => {
    const timer = intervalMs && setInterval(() => void (document.hidden || refresh()), intervalMs)
    return () => clearInterval(timer)
  }, [intervalMs])
  return { ...state, refresh }
}
