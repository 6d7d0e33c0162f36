import { isAbsolute, join } from 'node:path'
import pTimeout from 'p-timeout'
import type { Caller } from '../dsh/tools.ts'
import type { Journal } from '../journal/journal.ts'
import type { Fate, Outbox } from '../outbox/outbox.ts'
import type { Access } from '../people/access.ts'
import { packParcel, type AnswerSetup } from '../replies/answers.ts'
import { lines } from '../text/format.ts'

/** How long a tool waits for a send before it reports the send as still waiting. */
const SEND_WAIT_MS = 20_000
const MOST_HELD = 500

const FATES: Record<Fate, string> = {
  sent: 'sent',
  unconfirmed: 'handed to WeChat, which gave no receipt, so it may not show on the phone',
  failed: 'not sent: WeChat refused it, and the owner is being told',
  waiting: 'not sent yet: it is in the outbox and goes out in its turn',
  rationed: 'held: the limit of 6 notifications an hour and 50 a day is reached. It is kept and sent later',
  budget: 'held: WeChat allows only so many sends after each message from the owner. It goes out when they write',
  refused: 'held: WeChat refuses sends, as it does 24 hours after the owner last wrote. It goes out when they write',
  'not-written': 'held: the owner has not written to this bot yet. It goes out when they do',
  'logged-out': 'held: the WeChat login has ended. It goes out after the owner scans again',
  network: 'held: WeChat cannot be reached. It is kept and tried again',
  disk: 'held in memory only: the disk cannot be written',
}

export interface NotifierSetup {
  answers: AnswerSetup
  access: Access
  journal: Journal
  outbox: Outbox
}

/** Sends what an agent has to tell the owner outside an answer. */
export class Notifier {
  readonly #setup: NotifierSetup

  constructor(setup: NotifierSetup) {
    this.#setup = setup
  }

  /** Gives what became of it, in words for the agent. */
  async notify(
    notification: { message: string; files: string[] },
    { session, cwd, signal }: Caller & { cwd: string },
  ): Promise<string> {
    const {
      answers,
      access: { owner: to },
      journal,
      outbox,
    } = this.#setup
    if (!to) throw new Error('Not sent: nobody is logged in to WeChat, or no owner is set.')
    if (outbox.status(to).held >= MOST_HELD)
      throw new Error(`Not sent: ${MOST_HELD} messages are already waiting for the owner.`)

    const named = notification.files.map((path) =>
      isAbsolute(path) || /^(\.[\\/])?deliverables[\\/]/.test(path) ? path : join('deliverables', path),
    )
    const { text, files, skipped } = await packParcel(answers, notification.message, named, {
      to,
      cwd,
      since: Date.now(),
    })
    const items = outbox.post({ to, kind: 'notification', session, text, files })
    await journal.trySync()
    const settled = outbox.until(() => items.every((item) => outbox.fateOf(item) !== 'waiting'), SEND_WAIT_MS)
    // A stopped turn that sat out a slow upload would be taken for one that hangs.
    await pTimeout(settled, { milliseconds: Infinity, signal })
    return lines(
      ...items.map((item) => `${item.file?.name ?? 'The message'}: ${FATES[outbox.fateOf(item)]}.`),
      ...skipped,
    )
  }

  /** Resolves when all that waits for someone has gone, or has got as far as it can. */
  drained(to: string): Promise<void> {
    const { outbox } = this.#setup
    return outbox.until(() => {
      const { held, obstacle } = outbox.status(to)
      return held === 0 || (obstacle !== undefined && obstacle !== 'network')
    }, SEND_WAIT_MS)
  }
}
