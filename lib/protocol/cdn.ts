// What downloads and uploads have in common.
import { rm } from 'node:fs/promises'
import pRetry from 'p-retry'
import { errorCode, isLoggedOut, RefusalError } from './errors.ts'
import type { Log } from './health.ts'
import { MediaError } from './media-error.ts'
import { isTrusted } from './origins.ts'
import type { Timings } from './timings.ts'

export const CIPHER = 'aes-128-ecb'
export const BLOCK_BYTES = 16

const ATTEMPTS = 3

export interface Cdn {
  baseUrl: string
  timings: Timings
  log: Log
}

/** The address that the server named, if it may have our secrets; else the one built on the configured CDN. */
export function chooseUrl(cdn: Cdn, named: string | undefined, built: string | undefined): string {
  if (named && isTrusted(named, cdn.baseUrl)) return named
  if (built) return built
  throw new MediaError('untrusted-host', 'WeChat named an address outside its own domain and the configured CDN')
}

export function httpFailure(status: number, headers?: Headers): MediaError {
  const passing = status >= 500 || status === 408 || status === 429
  // The message is logged, so only what looks like a code is taken from the header.
  const code = /^-?\w{1,16}$/.exec(headers?.get('x-error-code') ?? '')?.[0]
  const detail = code ? `, x-error-code ${code}` : ''
  return new MediaError(passing ? 'network' : 'refused', `the CDN answered HTTP ${status}${detail}`)
}

export function toMediaError(error: unknown): MediaError {
  if (error instanceof MediaError) return error
  if (isLoggedOut(error)) return new MediaError('logged-out', 'the WeChat login has expired')
  const code = errorCode(error)
  if (error instanceof RefusalError) return new MediaError('refused', `WeChat refused the transfer (${code})`)
  if (code === 'TIMEOUT') return new MediaError('stalled', 'the transfer stalled')
  return new MediaError('network', `the transfer broke off (${code})`)
}

export async function onDisk<Result>(operation: Promise<Result>): Promise<Result> {
  try {
    return await operation
  } catch (error) {
    throw new MediaError('disk', `the file could not be read or written (${errorCode(error)})`)
  }
}

/** Tries again after the failures that may pass. A stall has used up its time, so it gets no more than three tries. */
export function withRetries<Result>(
  cdn: Cdn,
  signal: AbortSignal,
  attempt: () => Promise<Result>,
  attempts = ATTEMPTS,
): Promise<Result> {
  const classified = (): Promise<Result> => attempt().catch((error: unknown) => Promise.reject(toMediaError(error)))
  let stalls = 0
  return pRetry(classified, {
    retries: attempts - 1,
    minTimeout: cdn.timings.retry,
    maxTimeout: cdn.timings.longestTransferRetry,
    signal,
    shouldRetry: ({ error, attemptNumber }) => {
      const code = errorCode(error)
      const passing = !signal.aborted && (code === 'network' || (code === 'stalled' && ++stalls < ATTEMPTS))
      if (passing) cdn.log('transfer-retry', { attempt: attemptNumber, reason: error.message })
      return passing
    },
  })
}

/** Clears up after a transfer, whose own outcome matters more than a failure here. */
export async function discard(cdn: Cdn, path: string): Promise<void> {
  // Windows refuses while a virus scanner has the file open, and Node only tries again with `recursive`.
  await rm(path, { force: true, recursive: true, maxRetries: 3 }).catch((error: unknown) => {
    cdn.log('transfer-file-left', { code: errorCode(error) })
  })
}
