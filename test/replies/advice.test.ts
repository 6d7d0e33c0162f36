import { expect, it } from 'vitest'
import { adviceFor } from '../../lib/replies/advice.ts'
import { WORDING } from '../../lib/text/wording/index.ts'

it.each([
  ['ACCOUNT_QUOTA', /balance is empty/],
  ['ACCOUNT_SIGN_IN_REQUIRED', /signed out/],
  ['ACCOUNT_TOKEN_INVALID', /signed out/],
  ['CONTENT_REFUSED', /content/],
])('has the next step for %s of newer hosts', (code, advice) => {
  expect(adviceFor({ code, message: '' }, '/retry', WORDING.en)).toMatch(advice)
})
