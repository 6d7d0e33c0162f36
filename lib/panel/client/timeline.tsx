import * as React from 'react'
import type { Row } from '../../report/row.ts'
import type { Level } from '../../report/health.ts'
import { duration, stepNote, type BubbleFate } from '../../text/wording/report.ts'
import { Action, Dot, type Shared } from './controls.tsx'
import { useReading } from './reading.ts'
import { clock, pageWords } from './words.ts'

const STATE_LEVELS: Partial<Record<Row['state'], Level>> = { replied: 'good', failed: 'bad', timeout: 'bad' }
const FATE_LEVELS: Partial<Record<BubbleFate, Level>> = {
  accepted: 'good',
  sending: 'pending',
  refused: 'bad',
  aside: 'bad',
  'upload-failed': 'bad',
}

export interface Links {
  showLog: (id: string) => void
  showMessage: (id: string) => void
}

type Props = Shared & Links & { row: Row; /** Its last step is still going on. */ isLive: boolean }

export function Timeline({ row, isLive, overview, call, act, showLog, showMessage }: Props): React.ReactNode {
  const { panel, report } = pageWords()
  const { id } = row
  const { value: trace, error } = useReading(() => call({ action: 'trace', id }), `${id} ${overview.revision}`)
  const [wasResent, setResent] = React.useState(false)
  if (!trace) return <p className="wq-trace wq-faint">{error ?? panel.loading}</p>

  const { text, files, steps, answer, bubbles, mergedWith, retryOf, retriedAs } = trace
  // An answer that did not arrive has its button in the row, and an old error notice would read as a new error.
  const canRepeat = answer !== undefined && row.state === 'replied' && !overview.board.deliveries[row.lead]
  const session = steps.findLast((step) => step.session)?.session
  const origin = [`ID ${id}`, mergedWith && report.mergedWith(mergedWith), session && `${report.session} ${session}`]
  return (
    <div className="wq-trace wq-stack">
      {(!row.text.includes(text.trim()) || files.length > 0) && (
        <p className="wq-quote" tabIndex={0}>
          {[text, ...files.map((name) => `[${name}]`)].join('\n').trim()}
        </p>
      )}
      <ol className="wq-steps" aria-label={panel.messages.timeline}>
        {steps.map((step, index) => {
          const isCurrent = isLive && index === steps.length - 1
          const ms = isCurrent ? overview.now - Date.parse(step.at) : step.ms
          return (
            <li key={index}>
              <Dot level={isCurrent ? 'pending' : (STATE_LEVELS[step.state] ?? 'quiet')} />
              <span>{report.state[step.state]}</span>
              <span className="wq-faint">{ms !== undefined && duration(ms, report)}</span>
              <time className="wq-faint">{clock(step.at)}</time>
              <span className="wq-why">{stepNote(step, report)}</span>
            </li>
          )
        })}
      </ol>
      {answer !== undefined && (
        <div>
          <h3>{report.answer}</h3>
          <p className="wq-quote" tabIndex={0}>
            {answer}
          </p>
        </div>
      )}
      {bubbles.length > 0 && (
        <ol className="wq-steps" aria-label={report.answer}>
          {bubbles.map(({ text, fate, at, code }, index) => (
            <li key={index}>
              <Dot level={FATE_LEVELS[fate] ?? 'warning'} />
              <span>{report.fate[fate]}</span>
              <span className="wq-faint wq-text">{text}</span>
              <time className="wq-faint">{at && clock(at)}</time>
              <span className="wq-why">{code}</span>
            </li>
          ))}
        </ol>
      )}
      <p className="wq-faint">{origin.filter(Boolean).join(' · ')}</p>
      <div className="wq-line wq-wrap">
        <button onClick={() => showLog(id)}>{panel.messages.showLog}</button>
        {retryOf && <button onClick={() => showMessage(retryOf)}>{panel.messages.showOriginal}</button>}
        {retriedAs && <button onClick={() => showMessage(retriedAs)}>{panel.messages.showRetry}</button>}
        {canRepeat && overview.phase === 'running' && (
          <Action act={act} request={{ action: 'resend', id }} onDone={() => setResent(true)}>
            {panel.messages.resend}
          </Action>
        )}
        <span className="wq-faint" aria-live="polite">
          {wasResent && panel.messages.resent}
        </span>
      </div>
    </div>
  )
}
