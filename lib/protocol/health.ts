import { errorCode, isLoggedOut } from './errors.ts'

/** What the latest answer, or the lack of one, says about the link. */
export type Finding =
  | { state: 'connected' }
  | { state: 'offline'; code: string }
  | { state: 'logged-out' }
  /** Another program seems to be polling for the same bot. */
  | { state: 'conflict' }

export type Health = { state: 'connecting' } | (Finding & { since: number })

export type Log = (event: string, fields?: Record<string, string | number | boolean | undefined>) => void

export function diagnose(pollError: unknown): Finding {
  if (isLoggedOut(pollError)) return { state: 'logged-out' }
  const code = errorCode(pollError)
  return code === 'HTTP_403' ? { state: 'conflict' } : { state: 'offline', code }
}

/** Returns `health` itself if nothing changed. An outage keeps its `since` when only its cause changes. */
export function nextHealth(health: Health, finding: Finding): Health {
  if (health.state !== finding.state) return { ...finding, since: Date.now() }
  const newCause = health.state === 'offline' && finding.state === 'offline' && health.code !== finding.code
  return newCause ? { ...finding, since: health.since } : health
}
