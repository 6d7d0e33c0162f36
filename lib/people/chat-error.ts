import type { Wording } from '../text/wording/index.ts'

/** Ends a message with the advice that the wording has for its code. */
export class ChatError extends Error {
  readonly code: keyof Wording['notice']['advice']

  constructor(code: ChatError['code'], message = '') {
    super(message)
    this.code = code
  }
}
