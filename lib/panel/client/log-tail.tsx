import * as React from 'react'
import type { Call } from './calls.ts'
import { useReading } from './reading.ts'
import { pageWords } from './words.ts'

const POLL_MS = 2000

interface Props {
  call: Call
  filter: string
  setFilter: (filter: string) => void
}

export function LogTail({ call, filter, setFilter }: Props): React.ReactNode {
  const { panel } = pageWords()
  const { value: lines, error } = useReading(() => call({ action: 'log', id: filter }), filter, POLL_MS)
  return (
    <>
      <input
        type="search"
        aria-label={panel.log.filter}
        placeholder={panel.log.filter}
        value={filter}
        onChange={(event) => setFilter(event.target.value)}
      />
      {error !== undefined && <p className="wq-bad">{error}</p>}
      {lines?.length === 0 ? (
        <p className="wq-empty">{panel.log.none}</p>
      ) : (
        <div className="wq-log" role="log" aria-live="off" aria-label={panel.tabs.log} tabIndex={0}>
          <div>
            {lines?.map((line, index) => (
              <p key={index} data-level={/ (WARN|ERROR) /.exec(line)?.[1]}>
                {line}
              </p>
            ))}
          </div>
        </div>
      )}
    </>
  )
}
