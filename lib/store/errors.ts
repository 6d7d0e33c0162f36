/** An error, as plain data for the journal and the log. */
export interface Fault {
  code: string
  message: string
}

export function faultOf(error: unknown): Fault {
  if (!(error instanceof Error)) return { code: 'UNKNOWN', message: String(error) }
  const { code } = error as { code?: unknown }
  return { code: typeof code === 'string' ? code : error.name, message: error.message }
}

/** A stored file that this release cannot use. The file is left as it is. */
export class StoredDataError extends Error {
  readonly code: 'NEWER_FORMAT' | 'DAMAGED_FILE'
  readonly path: string

  constructor(code: StoredDataError['code'], path: string) {
    super(`${path} ${code === 'NEWER_FORMAT' ? 'was written by a newer release' : 'is damaged'}`)
    this.code = code
    this.path = path
  }
}
