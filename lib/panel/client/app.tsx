import * as React from 'react'
import type { Act, Call } from './calls.ts'
import type { Shared } from './controls.tsx'
import { Details } from './details.tsx'
import { Guests } from './guests.tsx'
import { Health } from './health.tsx'
import { LogTail } from './log-tail.tsx'
import { Login } from './login.tsx'
import { Messages } from './messages.tsx'
import { useReading } from './reading.ts'
import { messageOf, pageWords } from './words.ts'

const POLL_MS = 700
const TABS = ['messages', 'guests', 'log', 'settings'] as const

export function App({ call }: { call: Call }): React.ReactNode {
  const { language, panel } = pageWords()
  const {
    value: overview,
    error,
    refresh,
  } = useReading(() => call({ action: 'overview', language }), language, POLL_MS)
  const [refusal, setRefusal] = React.useState<string>()
  const act: Act = async (request) => {
    const refused = await call(request).then(() => undefined, messageOf)
    setRefusal(refused)
    await refresh()
    return refused === undefined
  }

  return (
    <>
      {error !== undefined && (
        <p className="wq-alert" role="alert">
          {error}
        </p>
      )}
      {refusal !== undefined && (
        <p className="wq-alert wq-line" role="alert">
          <span className="wq-grow">{refusal}</span>
          <button onClick={() => setRefusal(undefined)}>{panel.close}</button>
        </p>
      )}
      {overview ? (
        <div className="wq-stack" data-stale={error !== undefined}>
          <Health overview={overview} call={call} act={act} />
          <Login overview={overview} call={call} act={act} />
          <Tabs overview={overview} call={call} act={act} />
        </div>
      ) : (
        error === undefined && <p className="wq-faint">{panel.loading}</p>
      )}
    </>
  )
}

function Tabs(shared: Shared): React.ReactNode {
  const { panel } = pageWords()
  const [tab, setTab] = React.useState<(typeof TABS)[number]>('messages')
  const [filter, setFilter] = React.useState('')
  const buttons = React.useRef<HTMLDivElement>(null)
  const goTo = (index: number): void => {
    setTab(TABS[index] ?? tab)
    buttons.current?.querySelectorAll('button')[index]?.focus()
  }
  const onKeyDown = ({ key }: React.KeyboardEvent): void => {
    const move = { ArrowLeft: TABS.length - 1, ArrowRight: 1 }[key]
    if (move) goTo((TABS.indexOf(tab) + move) % TABS.length)
  }
  const showLog = (id: string): void => {
    setFilter(id)
    goTo(TABS.indexOf('log'))
  }

  return (
    <>
      <div role="tablist" ref={buttons} onKeyDown={onKeyDown}>
        {TABS.map((each) => (
          <button
            key={each}
            role="tab"
            aria-selected={each === tab}
            tabIndex={each === tab ? 0 : -1}
            onClick={() => setTab(each)}
          >
            {panel.tabs[each]}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={panel.tabs[tab]} className="wq-stack">
        {tab === 'messages' && <Messages {...shared} showLog={showLog} />}
        {tab === 'guests' && <Guests {...shared} />}
        {tab === 'log' && <LogTail call={shared.call} filter={filter} setFilter={setFilter} />}
        {tab === 'settings' && <Details {...shared} />}
      </div>
    </>
  )
}
