import type { Config } from '../config.ts'
import type { Failure } from '../journal/message-entries.ts'
import type { MessageRecord } from '../journal/records.ts'
import { localTime } from '../store/files.ts'
import { parseSlash } from '../text/slash.ts'
import type { Wording } from '../text/wording/index.ts'
import { adviceFor } from './advice.ts'
import { nameInNotice } from './naming.ts'

/** A reminder that begins no later than this counts as punctual. */
const LATE_MS = 5 * 60_000

/** The one notice that stands in for an answer: what happened, and what to do next. */
export function noticeFor(
  records: readonly MessageRecord[],
  failure: Failure,
  limits: Pick<Config, 'turnTimeoutMs' | 'turnMaxMs'>,
  wording: Wording,
  isGuest = false,
): string {
  const { notice } = wording
  const subject = nameInNotice(records, wording)
  const again = againFor(records[0], wording)
  switch (failure.state) {
    case 'stopped':
      return notice.stoppedAtDesktop(subject, again === '/retry' ? again : undefined)
    case 'failed':
      if (failure.error.code === 'UNSUPPORTED_MESSAGE') return notice.unsupported
      if (failure.error.code === 'GOAL_UNREPORTED') return notice.unreportedWork([subject], false)
      return notice.failed(subject, adviceFor(failure.error, again, wording, isGuest))
    case 'timeout':
      if (failure.stage === 'deliver') return notice.deliverTimeout(subject, again)
      if (failure.stage === 'turn') return notice.silenceTimeout(subject, limits.turnTimeoutMs, again)
      return notice.turnTimeout(subject, limits.turnMaxMs)
  }
}

/** Says when a reminder was due, if its turn began much later, as after the computer was off. */
export function lateNote({ arrival: { at, dueAt = at } }: MessageRecord, { notice }: Wording): string | false {
  const lateMs = Date.parse(at) - Date.parse(dueAt)
  return lateMs > LATE_MS && notice.late(localTime(Date.parse(dueAt)).slice(5, 16), lateMs)
}

/** After a turn that no message began, or a command of the bridge's, /retry would run some older message. */
function againFor(lead: MessageRecord | undefined, { notice }: Wording): string {
  const { kind, origin, text = '' } = lead?.arrival ?? {}
  if (kind === 'turn') return origin === 'goal' ? '/goal resume' : notice.goOn
  return kind === 'command' || kind === 'control' ? `/${parseSlash(text)?.name ?? text}` : '/retry'
}
