import type { Config } from '../config.ts'
import type { Journal } from '../journal/journal.ts'
import { removeExpired } from '../journal/retention.ts'
import type { Ledger } from '../queue/ledger.ts'
import type { Outcome } from '../journal/message-entries.ts'
import { isMessageEntry, type Entry, type MessageEntry } from '../journal/entries.ts'
import type { Log, LogFields } from '../store/log.ts'

interface Parts {
  config: Pick<Config, 'retentionDays'>
  journal: Journal
  ledger: Ledger
  log: Log
}

/** Logs what the journal does, and keeps its files within their age. */
export function watchJournal({ config, journal, ledger, log }: Parts): void {
  const expire = (): void => {
    removeExpired(journal, config.retentionDays).then(
      (files) => files > 0 && log.info('journal files expired', { files }),
      (error: unknown) => log.error('retention failed', error),
    )
  }
  if (journal.tornBytes > 0) log.warn('journal had a torn last write, now cut off', { bytes: journal.tornBytes })
  for (const n of journal.gaps.slice(0, 20)) log.warn('journal has a gap: a line is damaged or missing', { n })
  journal.on('entry', (entry) => logEntry(log, ledger, entry))
  journal.on('warning', (event, fields) => log.warn(event, fields))
  journal.on('day', expire)
  expire()
}

/** Writes the log's line for a line of the journal: the same event, without any text or secret. */
function logEntry(log: Log, ledger: Ledger, line: Entry): void {
  if (isMessageEntry(line)) return logStateChange(log, ledger, line)
  if (line.type === 'prompt') {
    log.info(`prompt ${line.event}`, { kind: line.kind })
  } else if (line.type === 'background') {
    log.info('background work', { session: line.session, count: line.work.length, lost: line.out && true })
  } else if (line.type === 'downtime' && line.ms > 0) {
    log.info('downtime', { ms: line.ms })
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
      return {
        from: line.from,
        kind: line.kind,
        origin: line.origin,
        retryOf: line.retryOf,
        chars: line.text.length,
        lagMs: line.lagMs,
      }
    case 'queued':
      return { files: line.extras?.files?.length }
    case 'delivered':
      return { session: line.session, attempt: line.attempt, with: line.with, joins: line.joins }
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
