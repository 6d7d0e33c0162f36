import pRetry from 'p-retry'

/** What a virus scanner, an indexer, a backup or a busy system causes for a moment. */
const PASSING = /\b(EBUSY|EAGAIN|EMFILE|ENFILE|EINTR|ETIMEDOUT|SQLITE_BUSY)\b/
/** Windows reports a file that another program holds open under these codes too. */
const PASSING_ON_WINDOWS = /\b(EPERM|EACCES)\b/

/** Whether a failed file operation may work if it is tried again. DSH passes some codes on only in its messages. */
export function isPassing(error: unknown): boolean {
  if (!(error instanceof Error)) return false
  const text = `${String((error as NodeJS.ErrnoException).code)} ${error.message}`
  return PASSING.test(text) || (process.platform === 'win32' && PASSING_ON_WINDOWS.test(text)) || isPassing(error.cause)
}

/** Runs a file operation, and again for about ten seconds while it fails in a way that may pass. */
export function retrying<T>(operation: () => Promise<T>): Promise<T> {
  return pRetry(operation, {
    retries: 14,
    minTimeout: 20,
    maxTimeout: 1000,
    shouldRetry: ({ error }) => isPassing(error),
  })
}
