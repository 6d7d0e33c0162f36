import * as React from 'react'
import type { Row } from '../../report/row.ts'
import { caption } from '../../report/describe.ts'
import { duration, shortId } from '../../text/wording/report.ts'
import { Action, type Shared } from './controls.tsx'
import { Timeline } from './timeline.tsx'
import { clock, pageWords } from './words.ts'

type Props = Shared & { showLog: (id: string) => void }

export function Messages(props: Props): React.ReactNode {
  const { overview } = props
  const { board } = overview
  const { panel, report } = pageWords()
  const words = panel.messages
  const [opened, setOpened] = React.useState<string>()
  const rowsOf = (rows: Row[]): React.ReactNode[] =>
    rows.map((row) => (
      <Message
        key={row.id}
        {...props}
        row={row}
        isOpen={row.id === opened}
        toggle={() => setOpened(row.id === opened ? undefined : row.id)}
      />
    ))
  const hasWork = board.openCount > 0
  if (overview.phase === 'starting') return <p className="wq-empty">{panel.loading}</p>
  if (!hasWork && board.recent.length === 0)
    return <p className="wq-empty">{overview.health[0]?.kind === 'connected' ? words.writeFirst : words.none}</p>

  // One list, so that a message that ends keeps its timeline and the keyboard's focus as it moves down.
  return (
    <ul className="wq-list">
      {[
        hasWork && (
          <li key="open" className="wq-heading">
            {overview.phase === 'running' || overview.phase === 'locked' ? words.open : words.paused}
          </li>
        ),
        ...rowsOf(board.open),
        board.openCount > board.open.length && (
          <li key="more" className="wq-faint">
            {report.more(board.openCount - board.open.length)}
          </li>
        ),
        board.recent.length > 0 && (
          <li key="recent" className="wq-heading">
            {words.recent}
          </li>
        ),
        ...rowsOf(board.recent),
      ]}
    </ul>
  )
}

function Message({
  row,
  isOpen,
  toggle,
  ...props
}: Props & { row: Row; isOpen: boolean; toggle: () => void }): React.ReactNode {
  const { overview, act } = props
  const { panel, report } = pageWords()
  const { id, state } = row
  const isUnfinished = overview.board.open.includes(row)
  const msInState = overview.now - Date.parse(row.since)
  const msInAll = Date.parse(row.since) - Date.parse(row.receivedAt)
  const notes = [
    clock(row.receivedAt),
    duration(isUnfinished ? msInState : msInAll, report),
    overview.activities.find(({ message }) => message === id)?.step,
    overview.guests?.trusted.includes(row.from) && `${panel.messages.guest} ${row.from}`,
    row.retryOf && report.retryOf(shortId(row.retryOf)),
    row.cause,
  ]
  return (
    <li>
      <div className="wq-line">
        <button className="wq-summary" aria-expanded={isOpen} onClick={toggle}>
          <span className="wq-state" data-state={state}>
            {report.state[state]}
          </span>
          <span className="wq-text">{caption(row, report)}</span>
          <span className="wq-note">{notes.filter(Boolean).join(' · ')}</span>
        </button>
        {isUnfinished && overview.phase === 'running' && (
          <Action act={act} request={{ action: 'stop-message', id }} look={state === 'running' ? 'danger' : undefined}>
            {state === 'running' ? panel.stop : panel.cancel}
          </Action>
        )}
        {overview.retriable.includes(id) && (
          <Action act={act} request={{ action: 'retry', id }}>
            {panel.messages.retry}
          </Action>
        )}
      </div>
      {isOpen && <Timeline {...props} row={row} isUnfinished={isUnfinished} />}
    </li>
  )
}
