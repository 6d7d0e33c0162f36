import { errorCode, isLoggedOut } from './errors.ts'

/** What the latest answer, or the lack of one, says about the connection. */
export type Diagnosis =
  | { state: 'connected' }
  | { state: 'offline'; code: string }
  | { state: 'logged-out' }
  /** Another program seems to be polling for the same bot. */
  | { state: 'conflict' }

export type Health = { state: 'connecting' } | (Diagnosis & { since: number })

export type Log = (event: string, fields?: Record<string, string | number | boolean | undefined>) => void

export function diagnose(pollError: unknown): Diagnosis {
  if (isLoggedOut(pollError)) return { state: 'logged-out' }
  const code = errorCode(pollError)
  return code === 'HTTP_403' ? { state: 'conflict' } : { state: 'offline', code }
}

/** Returns `health` itself if nothing changed. An outage keeps its `since` when only its cause changes. */
export function nextHealth(health: Health, diagnosis: Diagnosis): Health {
  if (health.state !== diagnosis.state) return { ...diagnosis, since: Date.now() }
  const newCause = health.state === 'offline' && diagnosis.state === 'offline' && health.code !== diagnosis.code
  return newCause ? { ...diagnosis, since: health.since } : health
}
