import type { Config } from '../config.ts'
import type { Step } from '../queue/agent.ts'
import type { MessageRecord } from '../queue/ledger.ts'
import type { Setback } from '../journal/message-entries.ts'
import type { Fault } from '../store/errors.ts'
import { clip, excerpt } from '../text/format.ts'
import type { Wording } from '../text/wording/index.ts'
import { parseSlash } from '../text/slash.ts'

/** Error codes that call for the same advice as another. */
const SAME_ADVICE: Record<string, keyof Wording['notice']['advice']> = {
  HTTP_402: 'QUOTA',
  INVALID_CREDENTIAL: 'AUTH',
  EMPTY_RESPONSE: 'SERVER',
  MALFORMED_RESPONSE: 'SERVER',
  STREAM_CLOSED: 'TRANSPORT',
  TIMEOUT: 'TRANSPORT',
  EDQUOT: 'ENOSPC',
}

/** Names a turn by the words that began it. */
export function nameOf(records: readonly MessageRecord[], { subject }: Wording): string {
  const texts = records.flatMap(({ arrival, attempt }) => attempt?.redo?.map(({ text }) => text) ?? arrival.text)
  const words = excerpt(texts.findLast((text) => text.trim()) ?? '')
  if (words) return subject.quoted(words)
  return records.length > 0 ? subject.attachment : subject.agentTurn
}

export function describeStep(step: Step, words: Wording['step']): string {
  if ('name' in step) return words.running(step.name)
  if (step.kind !== 'waiting' || !step.behind) return words[step.kind]
  return step.behind === 'desktop' ? words.behindDesktop : words.behindAgent
}

/** The one notice that stands in for an answer: what happened, and what to do next. */
export function noticeFor(
  records: readonly MessageRecord[],
  setback: Setback,
  config: Config,
  wording: Wording,
): string {
  const text = describeSetback(nameOf(records, wording), setback, config, wording.notice)
  const substitute = insteadOfRetry(records[0], wording)
  return substitute ? text.replaceAll('/retry', substitute) : text
}

/** After a turn of the agent's own, or a command of the bridge's, /retry would run some older message. */
function insteadOfRetry(lead: MessageRecord | undefined, wording: Wording): string | undefined {
  if (!lead) return wording.notice.goOn
  const { kind, text } = lead.arrival
  const command = kind === 'command' || kind === 'control' ? parseSlash(text) : undefined
  return command && `/${command.name}`
}

function describeSetback(subject: string, setback: Setback, config: Config, notice: Wording['notice']): string {
  if (setback.state === 'stopped') return notice.stoppedAtDesktop(subject)
  if (setback.state === 'failed') {
    return setback.error.code === 'UNSUPPORTED_MESSAGE'
      ? notice.unsupported
      : notice.failed(subject, adviceFor(setback.error, notice))
  }
  if (setback.stage === 'deliver') return notice.deliverTimeout(subject)
  return setback.stage === 'turn'
    ? notice.silenceTimeout(subject, config.turnTimeoutMs)
    : notice.turnTimeout(subject, config.turnMaxMs)
}

function adviceFor({ code, message }: Fault, notice: Wording['notice']): string {
  if (code === 'TOOL_OUTCOME_UNKNOWN') return notice.toolOutcomeUnknown(clip(message, 400))
  if (code === 'COMMAND_REFUSED') return notice.commandRefused(clip(message, 400))
  const advice: Record<string, string | undefined> = notice.advice
  return advice[SAME_ADVICE[code] ?? code] ?? notice.otherError(message ? `${code}: ${excerpt(message, 160)}` : code)
}
