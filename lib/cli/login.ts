import { mkdir } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { styleText } from 'node:util'
import { renderUnicodeCompact } from 'uqr'
import type { Account } from '../protocol/account.ts'
import { startLogin, type LoginResult, type LoginView } from '../protocol/login.ts'
import { isSafeBaseUrl } from '../protocol/origins.ts'
import { nameIn, readAccess } from '../report/people.ts'
import { FOLDER_MODE } from '../store/files.ts'
import { HandOver } from '../store/hand-over.ts'
import { loginWords } from '../text/wording/report.ts'
import { askBridge } from './health.ts'
import { folder, print, report, UsageError, words, type ExitCode } from './terminal.ts'

/** Gives nothing once the input has ended. */
type ReadLine = () => Promise<string | undefined>

export async function login(baseUrl: string, typedName?: string): Promise<ExitCode> {
  if (!isSafeBaseUrl(baseUrl)) throw new UsageError(words.badUrl)
  const guest = typedName === undefined ? undefined : checkedName(typedName)
  // Before the scan, which ends the old login: the new one needs a place to go.
  await mkdir(folder, { recursive: true, mode: FOLDER_MODE })
  const { removals } = await readAccess(folder)

  const input = createInterface({ input: process.stdin })
  const lines = input[Symbol.asyncIterator]()
  // One read may be waited for twice: for digits that were not needed after all, and then for a question.
  let reading: ReturnType<ReadLine> | undefined
  const readLine: ReadLine = () =>
    (reading ??= lines
      .next()
      .then(({ done, value }) => (done ? undefined : value))
      .finally(() => (reading = undefined)))
  try {
    const result = await scan(baseUrl, readLine)
    if (result.outcome === 'cancelled') throw new Error(words.login.noInput)
    if (result.outcome !== 'confirmed') return result.outcome === 'failed' ? 1 : 0
    return await keep(result.account, guest, readLine, removals)
  } finally {
    input.close()
  }
}

function checkedName(typed: string): string {
  const name = nameIn(typed)
  if (!name) throw new UsageError(words.login.badName)
  return name
}

function scan(baseUrl: string, readLine: ReadLine): Promise<LoginResult> {
  let drawn: string | undefined
  const show = (view: LoginView): void => {
    const { prompt, warning } = loginWords(view, report)
    if (view.link && view.link !== drawn) draw((drawn = view.link))
    print(...(warning ? [warning] : []), prompt)
  }
  const askForDigits = async (): Promise<void> => {
    while (attempt.view.step === 'digits') {
      const line = await readLine()
      if (line === undefined) return attempt.cancel()
      if (line.trim()) attempt.submitDigits(line)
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
  return attempt.result
}

/** Leaves the login for the bridge, which checks once more whose it may be. */
async function keep(
  account: Account,
  guest: string | undefined,
  readLine: ReadLine,
  removalsBefore: number | undefined,
): Promise<ExitCode> {
  const say = words.login
  const { userId } = account
  const { latestOwner: owner, names } = await readAccess(folder)
  if (guest && !userId) throw new Error(say.anonymous)
  const isOwner = userId === owner?.id
  const isForGuest = guest !== undefined && !isOwner
  let handOver: true | undefined
  if (!guest && owner && userId && !isOwner) {
    print(
      '',
      say.someoneElse(names[userId] ?? userId),
      owner.isConfigured ? say.ownerIsSet : say.askHandOver,
      say.askName,
    )
    const answer = (await readLine())?.normalize('NFKC').trim() ?? ''
    const wantsHandOver = /^(hand[ -]?over|移交)$/i.test(answer)
    if (wantsHandOver && !owner.isConfigured) handOver = true
    else guest = wantsHandOver ? undefined : nameIn(answer)
    // A guest's scan has ended their old login, so the new one is kept in any case.
    if (!handOver && !guest && !names[userId]) throw new Error(say.unchanged)
  }
  const file = HandOver.of(folder, isForGuest ? userId : undefined)
  const known = (await askBridge()).guests.find(({ id, connection }) => id === userId && connection)
  // Who was removed is not known, as they may have been erased too.
  if (isForGuest && !known && (await readAccess(folder)).removals !== removalsBefore)
    throw new Error(say.removedMeanwhile)
  await file.leave({ ...account, guest, handOver })
  const { health, guests } = await askBridge()
  const undecided = health.find(({ kind }) => kind === 'login-undecided')
  if (undecided && !isOwner && !guest) throw new Error(`${undecided.what}\n${undecided.next}`)
  const isWaiting = (await file.read()) !== undefined
  if (guest && isOwner) throw new Error(say.wasOwner)
  if (isWaiting) print(say.atNextStart)
  else if (!guest) print(say.inForce)
  else print(known ? say.wasGuest(known.name) : say.guestInForce(guests.find(({ id }) => id === userId)?.name ?? guest))
  return 0
}

/** The blocks stand for the light squares, so the colours are fixed: a light terminal would invert the code. */
function draw(link: string): void {
  const rows = renderUnicodeCompact(link, { border: 2 }).split('\n')
  console.log(`\n${rows.map((row) => styleText(['whiteBright', 'bgBlack'], row)).join('\n')}\n`)
  print(words.login.link, link, '')
}
