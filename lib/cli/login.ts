import { mkdir } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { styleText } from 'node:util'
import { renderUnicodeCompact } from 'uqr'
import { startLogin, type LoginView } from '../protocol/login.ts'
import { isSafeBaseUrl } from '../protocol/origins.ts'
import { FOLDER_MODE } from '../store/files.ts'
import { HandOver } from '../store/hand-over.ts'
import { loginWords } from '../text/wording/report.ts'
import { askHealth } from './health.ts'
import { folder, print, report, UsageError, words, type ExitCode } from './terminal.ts'

export async function login(baseUrl: string): Promise<ExitCode> {
  if (!isSafeBaseUrl(baseUrl)) throw new UsageError(words.badUrl)
  // Before the scan, which ends the old login: the new one needs a place to go.
  await mkdir(folder, { recursive: true, mode: FOLDER_MODE })

  const input = createInterface({ input: process.stdin })
  const typed = input[Symbol.asyncIterator]()
  let drawn: string | undefined
  const show = (view: LoginView): void => {
    const { prompt, warning } = loginWords(view, report)
    if (view.link && view.link !== drawn) draw((drawn = view.link))
    print(...(warning ? [warning] : []), prompt)
  }
  const askForDigits = async (): Promise<void> => {
    while (attempt.view.step === 'digits') {
      const line = await typed.next()
      if (line.done) return attempt.cancel()
      if (line.value.trim()) attempt.submitDigits(line.value)
    }
  }
  let asking: Promise<void> | undefined
  const attempt = startLogin({
    baseUrl,
    knownTokens: [],
    onChange(view) {
      if (view.step === 'cancelled') return
      show(view)
      if (view.step !== 'digits') return
      // Reading fails only when the input is gone.
      asking ??= askForDigits()
        .catch(() => attempt.cancel())
        .finally(() => (asking = undefined))
    },
  })
  const result = await attempt.result
  input.close()

  if (result.outcome === 'cancelled') throw new Error(words.login.noInput)
  if (result.outcome !== 'confirmed') return result.outcome === 'failed' ? 1 : 0
  const handOver = new HandOver(folder)
  await handOver.leave(result.account)
  await askHealth()
  print((await handOver.read()) === undefined ? words.login.inForce : words.login.atNextStart)
  return 0
}

/** The blocks stand for the light squares, so the colours are fixed: a light terminal would invert the code. */
function draw(link: string): void {
  const rows = renderUnicodeCompact(link, { border: 2 }).split('\n')
  console.log(`\n${rows.map((row) => styleText(['whiteBright', 'bgBlack'], row)).join('\n')}\n`)
  print(words.login.link, link, '')
}
