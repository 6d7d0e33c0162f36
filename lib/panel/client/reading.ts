import { useCallback, useEffect, useRef, useState } from 'react'
import { messageOf } from './words.ts'

export interface Reading<Value> {
  /** The latest that came, kept while there is an error. */
  value?: Value
  error?: string
  /** Reads again now. Never rejects. */
  refresh: () => Promise<void>
}

/** Reads whenever `key` changes, and with `everyMs` also at that interval, while the page can be seen. */
export function useReading<Value>(read: () => Promise<Value>, key: string, everyMs?: number): Reading<Value> {
  const [state, setState] = useState<{ value?: Value; error?: string }>({})
  const order = useRef({ asked: 0, shown: 0 })
  // `key` stands for all that `read` depends on.
  const refresh = useCallback(async () => {
    const turn = ++order.current.asked
    const next = await read().then(
      (value) => ({ value, error: undefined }),
      (error: unknown) => ({ error: messageOf(error) }),
    )
    if (turn < order.current.shown) return
    order.current.shown = turn
    setState((before) => ({ ...before, ...next }))
  }, [key])

  useEffect(() => {
    let isBusy = false
    const tick = (): void => {
      if (isBusy) return
      isBusy = true
      void refresh().then(() => (isBusy = false))
    }
    tick()
    const timer = everyMs && setInterval(() => document.hidden || tick(), everyMs)
    return () => clearInterval(timer)
  }, [refresh, everyMs])
  return { ...state, refresh }
}
