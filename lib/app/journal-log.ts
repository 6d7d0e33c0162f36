import type { Ledger } from '../queue/ledger.ts'
import type { Outcome } from '../journal/message-entries.ts'
import { isMessageEntry, type Entry, type MessageEntry } from '../journal/entries.ts'
import type { Log, LogFields } from '../store/log.ts'

/** Writes the log's line for a line of the journal: the same event, without any text or secret. */
export function logEntry(log: Log, ledger: Ledger, line: Entry): void {
  if (isMessageEntry(line)) return logStateChange(log, ledger, line)
  if (line.type === 'agent-turn') {
    log.info(`agent turn ${line.outcome.state}`, { session: line.session, ...causeOf(line.outcome) })
  } else if (line.type === 'sent') {
    const id = [...new Set(line.parts.flatMap(({ message }) => message ?? []))].join(',') || undefined
    log[line.outcome === 'accepted' ? 'info' : 'warn'](`send ${line.outcome}`, {
      id,
      clientId: line.clientId,
      code: line.code,
    })
  }
}

function logStateChange(log: Log, ledger: Ledger, line: MessageEntry): void {
  const { id, state } = line
  const arrival = (ledger.open.get(id) ?? ledger.recent.at(-1))?.arrival
  const ms = arrival && state !== 'received' ? Date.parse(line.at) - Date.parse(arrival.at) : undefined
  log[state === 'failed' || state === 'timeout' ? 'warn' : 'info'](`message ${state}`, { id, ms, ...detailsOf(line) })
}

function detailsOf(line: MessageEntry): LogFields {
  switch (line.state) {
    case 'received':
      return { from: line.from, kind: line.kind, chars: line.text.length, lagMs: line.lagMs }
    case 'queued':
      return { files: line.extras?.files?.length }
    case 'delivered':
      return { session: line.session, attempt: line.attempt, with: line.with, retryOf: line.retryOf }
    case 'running':
      return { turn: line.turn }
    default:
      return causeOf(line)
  }
}

/** An error's message stays out: a model or a tool may have put the user's words into it. */
function causeOf(outcome: Outcome): LogFields {
  if (outcome.state === 'failed') return { stage: outcome.stage, code: outcome.error.code }
  if (outcome.state === 'timeout') return { stage: outcome.stage }
  return outcome.state === 'stopped' ? { reason: outcome.reason } : {}
}
