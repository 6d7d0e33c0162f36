import * as React from 'react'
import { caption, causeOf, describeDelivery } from '../../report/describe.ts'
import type { Row } from '../../report/row.ts'
import { duration } from '../../text/wording/report.ts'
import type { Overview } from '../api.ts'
import { Action, type Shared } from './controls.tsx'
import { Timeline, type Links } from './timeline.tsx'
import { clock, pageWords } from './words.ts'

interface Props extends Shared, Links {
  row: Row
  isUnfinished: boolean
  wasRetried: boolean
  isOpen: boolean
  toggle: () => void
}

/** One turn in the list, with what can be done to it. */
export function Message({ isUnfinished, wasRetried, isOpen, toggle, ...props }: Props): React.ReactNode {
  const { row, overview, act } = props
  const { language, panel, report } = pageWords()
  const words = panel.messages
  const { id, state } = row
  const isRunning = overview.phase === 'running'
  const isLive = isUnfinished && (isRunning || overview.phase === 'locked')
  const delivery = overview.board.deliveries[row.lead]
  const lacking = delivery && describeDelivery(delivery, report)

  let badge: [look: string, label: string] = [state, report.state[state]]
  if (isUnfinished && !isLive) badge = ['paused', words.pausedState]
  if (state === 'replied' && lacking) badge = ['undelivered', lacking.label]
  const notes = [
    clock(row.receivedAt),
    isLive && duration(overview.now - Date.parse(row.since), report),
    !isUnfinished && duration(Date.parse(row.since) - Date.parse(row.receivedAt), report),
    overview.activities.find(({ message }) => message === id)?.step,
    nameOf(row.from, overview),
    row.retryOf && words.isRetry,
    wasRetried && words.wasRetried,
    row.stoppedBy && report.stoppedBy[row.stoppedBy],
  ]
  const cause = !wasRetried && causeOf(row, language)

  return (
    <li>
      <div className="wq-line wq-row">
        <button className="wq-summary" aria-expanded={isOpen} onClick={toggle}>
          <span className="wq-state" data-state={badge[0]}>
            {badge[1]}
          </span>
          <span className="wq-text">{caption(row, report)}</span>
          <span className="wq-note">{notes.filter(Boolean).join(' · ')}</span>
          {cause && <span className="wq-note wq-bad">{cause}</span>}
          {lacking && <span className="wq-note wq-warning">{lacking.notes.join(' · ')}</span>}
        </button>
        {isUnfinished && isRunning && (
          <Action act={act} request={{ action: 'stop-message', id }} look={state === 'running' ? 'danger' : undefined}>
            {state === 'running' ? panel.stop : panel.cancel}
          </Action>
        )}
        {overview.retriable.includes(id) && (
          <Action act={act} request={{ action: 'retry', id }}>
            {words.retry}
          </Action>
        )}
        {state === 'replied' && delivery && !delivery.waiting && isRunning && (
          <Action act={act} request={{ action: 'resend', id }}>
            {words.resend}
          </Action>
        )}
      </div>
      {isOpen && <Timeline {...props} isLive={isLive} />}
    </li>
  )
}

/** Nothing for the owner, whose messages are the usual ones. */
export function nameOf(id: string, { senders }: Overview): string | undefined {
  const sender = senders.find((each) => each.id === id)
  if (sender) return sender.isOwner ? undefined : (sender.name ?? id)
  // While the bridge is off nobody is known, and otherwise this is someone who was removed.
  return senders.length > 0 ? id : undefined
}
