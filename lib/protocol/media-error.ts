export type MediaErrorCode =
  | 'no-reference'
  | 'too-large'
  | 'not-found'
  | 'corrupt'
  | 'stalled'
  | 'network'
  | 'refused'
  | 'untrusted-host'
  | 'logged-out'
  | 'disk'

/** Why a download or an upload failed. The message holds no URL, key or file name, so it may be logged. */
export class MediaError extends Error {
  override readonly name = 'MediaError'
  readonly code: MediaErrorCode

  constructor(code: MediaErrorCode, message: string) {
    super(message)
    this.code = code
  }
}
