import * as React from 'react'
import { joinTurns } from '../../report/describe.ts'
import type { Row } from '../../report/row.ts'
import type { Shared } from './controls.tsx'
import { isNarrowed, isSame, useHistory, type Filter } from './history.ts'
import { Message, nameOf } from './message.tsx'
import type { Links } from './timeline.tsx'
import { pageWords } from './words.ts'

export function Messages(props: Shared & Pick<Links, 'showLog'>): React.ReactNode {
  const { board, health, phase } = props.overview
  const { panel, report } = pageWords()
  const words = panel.messages
  const [filter, setFilter] = React.useState<Filter>({})
  const [opened, setOpened] = React.useState<string>()
  const history = useHistory(props, filter)
  const showMessage = (id: string): void => {
    setFilter({ words: id })
    setOpened(id)
  }

  const isSearch = isNarrowed(history.filter ?? {})
  const open = isSearch ? [] : joinTurns(board.open)
  const rest = joinTurns(history.rows.filter((row) => isSearch || !isUnfinished(row)))
  const unlisted = isSearch ? 0 : board.openCount - board.open.length
  const retried = new Set([...open, ...rest].map(({ retryOf }) => retryOf))
  const rowsOf = (rows: Row[]): React.ReactNode[] =>
    rows.map((row) => (
      <Message
        key={row.id}
        {...props}
        row={row}
        isUnfinished={isUnfinished(row)}
        wasRetried={retried.has(row.id)}
        isOpen={row.id === opened}
        toggle={() => setOpened(row.id === opened ? undefined : row.id)}
        showMessage={showMessage}
      />
    ))
  const heading = (key: string, text: string): React.ReactNode => (
    <li key={key} className="wq-heading">
      {text}
    </li>
  )
  const isBusy = !isSame(history.filter, filter) && history.error === undefined
  const nothing = isSearch ? report.noMatch : health[0]?.kind === 'connected' ? words.writeFirst : words.none

  return (
    <>
      <Filters {...props} filter={filter} setFilter={setFilter} />
      {history.error !== undefined && <p className="wq-bad">{history.error}</p>}
      {/* One list, so that a message that ends keeps its timeline and the keyboard's focus as it moves down. */}
      <ul className="wq-list" aria-label={panel.tabs.messages} aria-busy={isBusy}>
        {[
          open.length > 0 && heading('open', phase === 'running' || phase === 'locked' ? words.open : words.paused),
          ...rowsOf(open),
          unlisted > 0 && heading('more', report.more(unlisted)),
          rest.length > 0 && heading('rest', isBusy ? words.searching : isSearch ? words.found : words.recent),
          ...rowsOf(rest),
        ]}
      </ul>
      {open.length + rest.length === 0 && <p className="wq-empty">{isBusy ? panel.loading : nothing}</p>}
      {history.loadOlder && (
        <button className="wq-older" onClick={history.loadOlder}>
          {words.older}
        </button>
      )}
    </>
  )
}

function isUnfinished({ state }: Row): boolean {
  return ['received', 'queued', 'delivered', 'running'].includes(state)
}

function Filters({
  overview,
  filter,
  setFilter,
}: Shared & { filter: Filter; setFilter: (filter: Filter) => void }): React.ReactNode {
  const words = pageWords().panel.messages
  const count = overview.board.needAttention.length
  const toggle = (key: 'needsAttention' | 'withCommands'): React.ComponentProps<'button'> => ({
    'aria-pressed': filter[key] === true,
    onClick: () => setFilter({ ...filter, [key]: !filter[key] }),
  })
  return (
    <div className="wq-line wq-wrap wq-filters" role="search">
      <input
        type="search"
        aria-label={words.search}
        placeholder={words.search}
        maxLength={400}
        value={filter.words ?? ''}
        onChange={({ target }) => setFilter({ ...filter, words: target.value })}
      />
      {(overview.senders.length > 1 || filter.from) && (
        <select
          aria-label={words.person}
          value={filter.from ?? ''}
          onChange={({ target }) => setFilter({ ...filter, from: target.value })}
        >
          <option value="">{words.everyone}</option>
          {overview.senders.map(({ id }) => (
            <option key={id} value={id}>
              {nameOf(id, overview) ?? words.owner}
            </option>
          ))}
        </select>
      )}
      <button {...toggle('needsAttention')}>
        {words.needsAttention} {count > 0 && <span className="wq-count">{count}</span>}
      </button>
      <button {...toggle('withCommands')}>{words.withCommands}</button>
    </div>
  )
}
